"""Erasure on request, and by age."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from hubbub.signal import Deletion
from hubbub.store import Store
from hubbub.store.ledger import author_mark, reject_mark
from hubbub.store.writer import erase, writing

_BY_AUTHOR = """
hasAny({authors:Array(String)}, arrayMap(name -> lowerUTF8(name),
    arrayConcat([author], tags['author_id'], tags['original_author'])))
"""
# As a whole word, so that forgetting `ann` leaves `anna`, and id 12 leaves id 123.
_REJECTS_NAMING = """
arrayExists(word -> match(lowerUTF8(concat(position, ' ', raw)),
    concat('(^|[^\\\\pL\\\\pN_])', regexpQuoteMeta(lowerUTF8(word)), '($|[^\\\\pL\\\\pN_])')), {words:Array(String)})
"""
_SYNC = "SETTINGS mutations_sync = 2"
# A shorter id could be any number in an unreadable record.
_TELLING_ID = 6


@dataclass(frozen=True)
class Erasure:
    """Signals that meet `condition`, have one of the `ids` or are by one of the `authors`; rejects that name them."""

    authors: Sequence[str]
    ids: Sequence[str]
    condition: str
    parameters: Mapping[str, Any]
    words: Sequence[str]

    @property
    def _values(self) -> dict[str, Any]:
        own_ids = [own for name in self.ids if len(own := name.partition(":")[2]) >= _TELLING_ID]
        words = [*self.authors, *self.ids, *own_ids, *self.words]
        return {**self.parameters, "authors": list(self.authors), "ids": list(self.ids), "words": words}

    @property
    def _signals(self) -> str:
        named = "has({ids:Array(String)}, id) OR hasAny({ids:Array(String)}, erased_with)"
        return f"FROM signal_rows FINAL WHERE ({self.condition}) OR {named} OR {_BY_AUTHOR}"

    def preview(self, store: Store, limit: int) -> tuple[pa.Table, int, int]:
        """The newest signals, their number, and the number of rejects."""
        newest = f"SELECT id, time, source, author, title, text {self._signals} ORDER BY time DESC LIMIT {limit:d}"
        return (
            store.query(newest, self._values),
            store.value(f"SELECT count() {self._signals}", self._values),
            store.value(f"SELECT count() FROM reject_rows FINAL WHERE {_REJECTS_NAMING}", self._values),
        )

    def carry_out(self, store: Store) -> None:
        """Leaves marks in the ledger, which hold only hashes of authors and rejects, so that replays stay out."""
        raws = store.query(f"SELECT raw FROM reject_rows WHERE {_REJECTS_NAMING}", self._values)["raw"].to_pylist()
        marks = [*map(author_mark, self.authors), *map(reject_mark, filter(None, raws))]
        erase(store, [Deletion(mark) for mark in marks])
        for piece in store.stream(f"SELECT id {self._signals}", self._values):
            erase(store, [Deletion(name) for name in piece["id"].to_pylist()])
        erase(store, [Deletion(name) for name in self.ids])
        if raws:
            store.define(f"ALTER TABLE reject_rows DELETE WHERE {_REJECTS_NAMING} {_SYNC}", self._values)


def expire(store: Store, days: Mapping[str, float]) -> None:
    """Removes signals and rejects that are past their source's days. The ledger keeps them from coming back."""
    for source, kept in days.items():
        whose = "NOT has({named:Array(String)}, source)" if source == "*" else "source = {source:String}"
        values = {"source": source, "named": list(days)}
        values["before"] = store.value(f"SELECT toInt64(now()) - {round(kept * 86_400)}")
        # A tombstone has no source, and must stay for as long as the row under it does.
        for table, old in (("signal_rows", "NOT deleted AND time"), ("reject_rows", "received_at")):
            condition = f"{whose} AND {old} < fromUnixTimestamp64Second({{before:Int64}})"
            if store.value(f"SELECT 1 FROM {table} WHERE {condition} LIMIT 1", values):
                with writing(store):
                    store.state.put("store", "purge_due", True)
                    store.define(f"ALTER TABLE {table} DELETE WHERE {condition} {_SYNC}", values)
