"""Putting files and signals in."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from hubbub.errors import UsageError
from hubbub.sources.options import ReadOptions
from hubbub.workspace.operation import operation
from hubbub.workspace.periodic import periodic
from hubbub.workspace.sourcing import Sourcing

if TYPE_CHECKING:
    from hubbub.pipeline.loader import Counts
    from hubbub.signal import Record

PathLike = str | os.PathLike[str]


class Ingesting(Sourcing):
    @operation("owner")
    def ingest(
        self,
        paths: PathLike | Sequence[PathLike],
        *,
        fast: bool | None = None,
        on_read: Callable[[int, int], None] = lambda done, total: None,
        on_stored: "Callable[[Counts], None] | None" = None,
        **options: Any,
    ) -> "Counts":
        """Reads, analyses and stores files, folders, archives or `-`. `options` are those of ReadOptions."""
        from hubbub.pipeline.receipts import Receipts
        from hubbub.sources.files import read_paths

        names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        if unknown := options.keys() - set(ReadOptions.__struct_fields__):
            raise UsageError(f"There is no option {unknown.pop()!r}.")
        try:
            reading = msgspec.convert({"zone": self.settings.timezone} | options, ReadOptions)
        except msgspec.ValidationError as error:
            raise UsageError(str(error)) from None
        receipts = Receipts(lambda: self.store, reading, self.settings)
        records = read_paths(names, reading, on_read, receipts.unless_stored)
        counts = self.loader(fast=fast).load(self.enrichers(records), on_stored=on_stored)
        receipts.close(counts)
        self.purge()
        return counts

    @operation("owner")
    def put(self, records: "Iterable[Record]", *, fast: bool | None = None) -> "Counts":
        """Analyses and stores Signals, and applies Deletions. Returns once they are synced."""
        return self.loader(fast=fast).load(self.enrichers(records))

    @operation("admin", "POST /api/purge")
    def purge(self, wait: bool = False) -> None:
        """Applies retention, and takes the text of deleted signals off the disk."""
        from hubbub.pipeline.amendments import apply_amendments
        from hubbub.resolve.refresh import forget
        from hubbub.store.forgetting import expire
        from hubbub.store.purge import purge

        apply_amendments(self.store, self.loader)
        expire(self.store, self.settings.data.retention_days)
        purge(self.store, lambda: forget(self.store, self.folder, self.settings), wait=wait)

    @periodic("purge", every=3_600)
    def _purge_hourly(self) -> None:
        self.purge()
