"""Remembers the files that were stored whole, so that loading one again costs only a hash of it."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import msgspec
from xxhash import xxh3_128

from hubbub.pipeline.loader import Counts
from hubbub.settings import Settings
from hubbub.signal import LATEST, Amendment, Deletion, Record, Reject, Signal
from hubbub.sources.options import ReadOptions
from hubbub.sources.stamps import file_stamp
from hubbub.store import Store

_KIND = "receipt"


class Receipts:
    """The ledger never forgets an id, so a file that gave these records once can only give known ones again."""

    def __init__(self, store: Callable[[], Store], options: ReadOptions, settings: Settings) -> None:
        """`store` is first called when a file is read, so that a wrong path creates no workspace."""
        self._store = store
        # A mapping can change, and so can the files that it joins.
        self._usable = not options.mapping
        self._basis = msgspec.json.encode((version("hubbub"), options, settings.model_dump_json(exclude={"analysis"})))
        self._earned: dict[str, int] = {}
        self._known = self._unreadable = 0

    @cached_property
    def _kept(self) -> dict[str, int]:
        return self._store().state.all(_KIND, int)

    def unless_stored(self, path: Path, records: Iterator[Record]) -> Iterator[Record]:
        """`records` reads the file, and is not started if the file has a receipt."""
        if not (self._usable and path.is_file()):
            yield from records
            return
        stamp, name = file_stamp(path), self._name(path)
        if name in self._kept:
            self._known += self._kept[name]
            return
        count, settled = 0, True
        for record in records:
            count += not isinstance(record, Amendment)
            settled = settled and _is_settled(record)
            self._unreadable += isinstance(record, Reject)
            yield record
        if count and settled and stamp == file_stamp(path):
            self._earned[name] = count

    def close(self, counts: Counts) -> None:
        """Takes the counts of the finished load, and adds the records of the files that were passed over."""
        counts.known += self._known
        # A record that was refused after it was read could be any file's.
        if self._earned and counts.rejected == self._unreadable:
            self._store().state.put_many(_KIND, self._earned)

    def _name(self, path: Path) -> str:
        with path.open("rb") as file:
            start = self._basis + path.name.encode(errors="replace") + b"/"
            return hashlib.file_digest(file, lambda: xxh3_128(start)).hexdigest()


def _is_settled(record: Record) -> bool:
    """Whether reading it again can neither change nor report anything. Of a table's rows, the last read wins."""
    if isinstance(record, Signal):
        return record.version != LATEST
    return isinstance(record, Amendment) or (isinstance(record, Deletion) and not record.prefix)
