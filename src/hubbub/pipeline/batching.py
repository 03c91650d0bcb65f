"""Gathers a stream of records into batches of bounded size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.signal import (
    OUTSIDE_YEARS,
    YEARS,
    Amendment,
    Deletion,
    Record,
    Reject,
    Signal,
    signal_table,
    with_all_columns,
)

# A batch is full at this much work: a few seconds of analysis, or one efficient insert.
_TEXTS = 3_000
_TEXT_BYTES = 1_000_000
# In a long load, the batches of texts grow to this many times that, since each write has a fixed cost.
_MOST_GROWTH, _GROWTH_STEP = 2.5, 0.3
_ROWS = 100_000
_BYTES = 48_000_000
# Of posts' own records. A write takes many times this much memory.
_RAW_BYTES = 12_000_000
# Signals take several times less memory in a table, so no more than these stay loose.
_LOOSE = 1_000
_EARLIEST, _LATEST = datetime(YEARS.start, 1, 1, tzinfo=UTC), datetime(YEARS.stop, 1, 1, tzinfo=UTC)


@dataclass
class Batch:
    tables: list[pa.Table] = field(default_factory=list)
    loose: list[Signal] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)
    amendments: list[Amendment] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    fullness: float = 0.0
    growth: float = 1.0

    def add(self, record: Record) -> None:
        if isinstance(record, Signal):
            self.loose.append(record)
            words = len(record.title) + len(record.text)
            work = max(1 / _TEXTS, words / _TEXT_BYTES) if words else 0
            self.fullness += max(work / self.growth, len(record.raw) / _RAW_BYTES, 4 / _ROWS)
        elif isinstance(record, Deletion):
            self.deletions.append(record)
            self.fullness += 4 / _ROWS
        elif isinstance(record, Amendment):
            self.amendments.append(record)
            self.fullness += 4 / _ROWS
        elif isinstance(record, Reject):
            self.rejects.append(record)
            self.fullness += max(len(record.raw) / _BYTES, 4 / _ROWS)
        else:
            self.gather_loose()
            self.tables.append(record)
            self.fullness += _fullness(record, self.growth)

    def signals(self) -> pa.Table | None:
        """All of them, in order. Those that the store cannot hold move to `rejects`."""
        self.gather_loose()
        if not self.tables:
            return None
        table = pa.concat_tables(map(with_all_columns, self.tables))
        self.tables = []
        outside = pc.or_(pc.less(table["time"], _EARLIEST), pc.greater(table["time"], _LATEST)).fill_null(False)
        if not pc.any(outside).as_py():
            return table
        for row in table.select(["source", "id", "raw"]).filter(outside).to_pylist():
            self.rejects.append(Reject(row["source"], row["id"], OUTSIDE_YEARS, row["raw"]))
        return table.filter(pc.invert(outside))

    def gather_loose(self) -> None:
        if self.loose:
            self.tables.append(self._as_table(self.loose))
            self.loose = []

    def _as_table(self, signals: list[Signal]) -> pa.Table:
        try:
            return signal_table(signals)
        except (ValueError, TypeError, OverflowError, pa.ArrowException) as error:
            if len(signals) > 1:
                half = len(signals) // 2
                return pa.concat_tables([self._as_table(signals[:half]), self._as_table(signals[half:])])
            bad = signals[0]
            self.rejects.append(
                Reject(str(bad.source), str(bad.id), f"It cannot be stored: {error}", bad.raw or repr(bad))
            )
            return signal_table([])


def _fullness(table: pa.Table, growth: float = 1.0) -> float:
    words = sum(
        pc.sum(pc.binary_length(table[name])).as_py() or 0 for name in {"title", "text"} & {*table.column_names}
    )
    work = max(len(table) / _TEXTS, words / _TEXT_BYTES) if words else 0
    return float(max(work / growth, len(table) / _ROWS, table.nbytes / _BYTES))


def _pieces(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        if isinstance(record, pa.Table):
            rows = max(1, int(len(record) / max(1.0, _fullness(record))))
            yield from (record.slice(start, rows) for start in range(0, len(record), rows))
        else:
            yield record


def batches(records: Iterable[Record]) -> Iterator[Batch]:
    batch = Batch()
    for record in _pieces(records):
        batch.add(record)
        if len(batch.loose) == _LOOSE:
            batch.gather_loose()
        if batch.fullness > 0.9:
            yield batch
            batch = Batch(growth=min(batch.growth + _GROWTH_STEP, _MOST_GROWTH))
    if batch.fullness:
        yield batch
