"""Keeps the maps of names, topic groups and stories up to date with what is written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from hubbub.packs import active_packs
from hubbub.resolve.names.directory import Directory
from hubbub.resolve.names.master import index_lists
from hubbub.resolve.stories import add_texts
from hubbub.resolve.tables import drop, tuples
from hubbub.resolve.topics import TopicGroups
from hubbub.settings import Settings
from hubbub.store import Store
from hubbub.store.writer import writing

# Raise this when keys are to resolve differently, and each workspace resolves them again at its next write.
_RULES = 1
_UNMENTIONED = """
SELECT block, key FROM {table} FINAL
WHERE key NOT IN (SELECT arrayJoin({column}.key) FROM signal_rows FINAL WHERE has_text)
"""


class Maps:
    def __init__(self, store: Store, folder: Path, settings: Settings) -> None:
        packs = active_packs(folder, settings)
        files = [path for pack in packs for path in sorted(pack.glob("*.toml"))]
        stamp = xxh3_64_hexdigest(b"".join(path.read_bytes() for path in files))
        self._store, self._exchanges = store, settings.names.exchanges
        self._basis = [str(_RULES), ",".join(self._exchanges), stamp]
        self.names, self.topics = Directory(store, self._exchanges), TopicGroups(store, packs, stamp)

    def rebuild_names(self) -> None:
        index_lists(self._store, self._exchanges)
        self.names.rebuild()

    @contextmanager
    def changing(self) -> Iterator["Maps"]:
        """First catches up with a change that was cut short, or with new settings or packs."""
        with self._store.lock("resolve") as interrupted:
            basis = self._store.state.get("store", "resolved_with", list[str])
            if interrupted or (basis and basis[:2] != self._basis[:2]):
                self.rebuild_names()
            if interrupted or (basis and basis != self._basis):
                self.topics.rebuild()
            if basis != self._basis:
                self._store.state.put("store", "resolved_with", self._basis)
            yield self


def refresh(store: Store, folder: Path, settings: Settings, rows: pa.Table) -> None:
    """Takes analysed rows just before they are written. Repeating it changes nothing."""
    if "entities.key" not in rows.column_names:
        return
    with Maps(store, folder, settings).changing() as maps:
        maps.names.add(pc.unique(pc.list_flatten(rows["entities.key"])).to_pylist())
        maps.topics.add(pc.unique(pc.list_flatten(rows["topics.key"])).to_pylist())
        add_texts(store, rows)


def forget(store: Store, folder: Path, settings: Settings) -> None:
    """Drops what only deleted signals mentioned."""
    with writing(store), Maps(store, folder, settings).changing() as maps:
        for table, column, keeper in (("name_keys", "entities", maps.names), ("topic_keys", "topics", maps.topics)):
            unmentioned = _UNMENTIONED.format(table=table, column=column)
            if rows := list(tuples(store.query(unmentioned))):
                drop(store, table, rows)
                keeper.review([key for _, key in rows])
                # Older versions of the other keys may hold a name that came from one of these.
                store.define(f"OPTIMIZE TABLE {table} FINAL CLEANUP")
