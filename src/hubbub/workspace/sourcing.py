"""Live sources, enrichers and the collector."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

from hubbub.errors import HubbubError, UsageError
from hubbub.table import Table
from hubbub.workspace.analysing import Analysing
from hubbub.workspace.operation import operation
from hubbub.workspace.periodic import PROVIDERS

if TYPE_CHECKING:
    from hubbub.pipeline.collecting.collector import Collector
    from hubbub.pipeline.enriching import Enrichers
    from hubbub.pipeline.group_commit import GroupCommit
    from hubbub.sources.context import Context


class Sourcing(Analysing):
    _group_commit: "GroupCommit | None" = None
    _enrichers: "tuple[object, Enrichers] | None" = None

    @operation("owner")
    def add_source(self, kind: str, target: str, name: str | None = None, **settings: Any) -> list[str]:
        """Saves a source and returns its name; a list of feeds gives many. `settings` are those of its kind."""
        return self._add_source(kind, settings | {"target": str(target)}, name, trusted=True)

    @operation("admin", "POST /api/sources")
    def add_public_source(
        self, kind: str, target: str, name: str | None = None, settings: dict[str, Any] | None = None
    ) -> list[str]:
        """Adds a source that names no path, database, secret's variable or private address. Returns its name."""
        return self._add_source(kind, (settings or {}) | {"target": target}, name, trusted=False)

    def _add_source(self, kind: str, values: Mapping[str, Any], name: str | None, trusted: bool) -> list[str]:
        from hubbub.pipeline.collecting import registry

        context = self._context(name=name or kind, trusted=trusted)
        with closing(context.network):
            found = registry.prepared(kind, values, name, context)
        return registry.save(self.create().store, kind, found, name, trusted)

    @operation("admin", "GET /api/source-kinds")
    def source_kinds(self) -> list[dict[str, Any]]:
        """Each kind of source, with its settings. Those marked `owner_only` cannot be given over HTTP."""
        import msgspec

        from hubbub.sources import plugins

        kinds = []
        for kind in plugins.reader_kinds():
            try:
                kinds.append(msgspec.to_builtins(plugins.describe(kind)))
            except HubbubError as error:
                kinds.append({"kind": kind, "description": str(error), "owner_only": True, "settings": []})
        return kinds

    @operation("owner")
    def sources(self) -> Table:
        """The sources, with the settings that they were given."""
        from hubbub.pipeline.collecting.saved import SOURCES, Source
        from hubbub.sources.secrets import without_url_secrets
        from hubbub.table import to_json

        return Table.of(
            {
                "name": name,
                "kind": source.kind,
                "target": without_url_secrets(source.settings["target"]),
                "paused": source.paused,
                "settings": to_json({key: value for key, value in source.settings.items() if key != "target"}),
            }
            for name, source in self.store.state.all(SOURCES, Source).items()
        )

    @operation("read", "GET /api/sources")
    def status(self) -> Table:
        """Each source's state, last success, lag in seconds, counts, and last error with its remedy."""
        from hubbub.pipeline.collecting.status import source_status

        return source_status(self.store)

    @operation("admin", "POST /api/sources/{name}/pause")
    def pause_source(self, name: str) -> None:
        """Stops collecting a source, and keeps its cursor."""
        from hubbub.pipeline.collecting import registry

        registry.change(self.store, name, paused=True)

    @operation("admin", "POST /api/sources/{name}/resume")
    def resume_source(self, name: str) -> None:
        """Collects a paused source again, from where it stopped."""
        from hubbub.pipeline.collecting import registry

        registry.change(self.store, name, paused=False, touched=time.time())

    @operation("admin", "DELETE /api/sources/{name}")
    def remove_source(self, name: str) -> None:
        """Forgets a source and its cursor. Its signals stay."""
        from hubbub.pipeline.collecting import registry

        context = self._context(name=name)
        with closing(context.network):
            registry.remove(self.store, name, context)

    @operation("owner")
    def collect(self, once: bool = False, names: Sequence[str] = ()) -> Table:
        """Runs the sources and periodic jobs until interrupted. `once` polls each source and gives the counts."""
        from hubbub.pipeline.collecting import registry
        from hubbub.pipeline.collecting.status import source_status

        for name in names:
            if registry.find(self.store, name).paused:
                raise UsageError(f"{name} is paused. Resume it with `hubbub source resume {name}`.")
        if not once:
            with self.collector(names):
                threading.Event().wait()
        return source_status(self.store, self.collector(names, once=True).run_once())

    def collector(self, names: Sequence[str] = (), *, once: bool = False) -> "Collector":
        """In a `with` block, or from `start()` to `stop()`, it runs sources and jobs in the background."""
        from hubbub.pipeline.collecting.collector import Collector
        from hubbub.pipeline.collecting.saved import ProgressWriter
        from hubbub.pipeline.collecting.tasks import Tools
        from hubbub.pipeline.enriching import Enrichers

        store, commit, context = self.store, self.group_commit, self._context(once=once)
        enrich = Enrichers(self.settings.sources.enrichers, context)
        tools = Tools(store, context, lambda records: commit.write(enrich(records)), ProgressWriter(store))
        return Collector(tools, {name: partial(jobs, self) for name, jobs in PROVIDERS.items()}, names)

    @property
    def group_commit(self) -> "GroupCommit":
        """For small writes from many threads."""
        from hubbub.pipeline.group_commit import GroupCommit

        with self._opening:
            store = self.create().store
            if self._group_commit is None or self._group_commit.store is not store:
                self._group_commit = GroupCommit(store, self.loader)
            return self._group_commit

    @property
    def enrichers(self) -> "Enrichers":
        """Those that are switched on."""
        from hubbub.pipeline.enriching import Enrichers

        with self._opening:
            context = (self.create().store, self.settings)
            if self._enrichers is None or self._enrichers[0] != context:
                self._enrichers = (context, Enrichers(self.settings.sources.enrichers, self._context()))
            return self._enrichers[1]

    def _context(self, **fields: Any) -> "Context":
        from hubbub.sources.context import Context
        from hubbub.sources.network import Network

        return Context(
            folder=self.folder,
            zone=self.settings.timezone,
            network=Network(self.settings.sources),
            store=self.store if self.exists else None,
            analyse=lambda texts: list(self.analyze_many(texts)),
            **fields,
        )
