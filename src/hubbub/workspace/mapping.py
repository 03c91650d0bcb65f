"""Inspecting records and applying mappings."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hubbub.errors import NotFoundError, UsageError
from hubbub.sources.options import ReadOptions
from hubbub.workspace.base import WorkspaceBase
from hubbub.workspace.operation import operation

if TYPE_CHECKING:
    from hubbub.pipeline.loader import Counts
    from hubbub.sources.tables.proposal import Proposal


class Mapping(WorkspaceBase):
    @operation("owner")
    def inspect(self, target: str | os.PathLike[str], **settings: Any) -> "Proposal":
        """The fields of a file, an API or a database, and a mapping for them. Stores nothing.

        `settings` are `encoding`, or those of an `http` or `sql` source.
        """
        from hubbub.sources.context import Context
        from hubbub.sources.inspection import inspect
        from hubbub.sources.network import Network

        context = Context(zone=self.settings.timezone, network=Network(self.settings.sources))
        return inspect(os.fspath(target), context, **settings)

    @operation("owner")
    def remap(
        self,
        source: str,
        mapping: str | os.PathLike[str] | None = None,
        *,
        on_stored: "Callable[[Counts], None] | None" = None,
    ) -> "Counts":
        """Applies a mapping to the stored rows of a source, without fetching them. They keep their ids."""
        from hubbub.sources.tables.stored import COUNT_ROWS, SELECT_ROWS, remapped

        if not self.store.value(COUNT_ROWS, {"source": source}):
            raise NotFoundError(f"No rows have the source {source!r}. `hubbub top source` lists the sources.")
        options = self._source_options(source, str(Path(mapping).resolve()) if mapping else None)
        if not options.mapping:
            raise UsageError(f"{source} has no mapping of its own. Name one with --mapping.")
        stored = self.store.stream(SELECT_ROWS, {"source": source})
        return self.loader().load(remapped(stored, source, options), on_stored=on_stored)

    def _source_options(self, name: str, mapping: str | None) -> ReadOptions:
        """A live source's rows are read as its next poll will read them."""
        from hubbub.pipeline.collecting.saved import SOURCES, Source
        from hubbub.sources.context import Context
        from hubbub.sources.live.rows import RowSettings, read_options

        if (source := self.store.state.get(SOURCES, name, Source)) is None:
            return ReadOptions(mapping=mapping, zone=self.settings.timezone)
        settings = {key: value for key, value in source.settings.items() if key in RowSettings.model_fields}
        settings["mapping"] = mapping or settings.get("mapping", "")
        context = Context(name=name, folder=self.folder, zone=self.settings.timezone)
        return read_options(RowSettings.model_validate(settings), context)
