"""Makes a database's tables equal to a selection, in one transaction.

It compares checksums, first of days and then of the signals in the days that differ. So it needs no memory of earlier
runs, and follows what leaves no trace in the store: expired signals, merged names, a filter that has moved on.
"""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import UsageError
from hubbub.export import star
from hubbub.export.databases.dialects import Database
from hubbub.export.dimensions import Dimensions
from hubbub.export.layout import DAY, FLAG, KEY, NUMBER, TEXT, TIME, WHOLE, Layout
from hubbub.export.results import Result, plain
from hubbub.export.selection import Frames, Selection
from hubbub.table import Table

T = TypeVar("T")
_COMPARED_AT_ONCE = 500_000
_KEYS_IN_A_QUERY = 100_000
_CHECKSUMS = pa.schema({"signal_key": KEY, "checksum": WHOLE})


class Mirror:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._dimensions: Dimensions | None = None
        self._written, self._removed = Counter[str](), Counter[str]()
        # For each dimension, the keys that removed rows held.
        self._released: dict[str, set[int | None]] = {dimension.name: set() for dimension in star.DIMENSIONS}

    def of_selection(self, selection: Selection, replace: bool) -> Table:
        database = self._database
        database.provide(star.TABLES, replace)
        totals = f"SELECT date_key, count(*), sum(checksum) FROM {database.table('signals')} GROUP BY date_key"
        if held := {day: (count, int(total)) for day, count, total in database.rows(totals)}:
            self._catch_up(selection, held)
        else:
            self._write(selection.frames(), replacing=False)
        return self._commit(star.TABLES)

    def of_result(self, result: Result, replace: bool) -> Table:
        if result.name in (layout.name for layout in star.TABLES):
            raise UsageError(f"{result.name} is the name of a table of the star schema. Give the query another.")
        layout = Layout.of(result.name, "The rows of a query.", _storable(result.schema.empty_table()).schema)
        self._database.provide([layout], replace)
        self._delete(layout, [f"DELETE FROM {self._database.table(layout.name)}"])
        for piece in filter(len, result.pieces):
            self._database.insert(layout, self._database.encoded(_storable(piece)))
            self._written[layout.name] += len(piece)
        return self._commit([layout])

    def _commit(self, layouts: Sequence[Layout]) -> Table:
        self._database.commit()
        names = [layout.name for layout in layouts]
        return Table.of(
            {"table": name, "written": self._written[name], "removed": self._removed[name]} for name in names
        )

    def _catch_up(self, selection: Selection, held: Mapping[int, tuple[int, int]]) -> None:
        wanted = selection.days()
        sizes = {day: total[0] + wanted.get(day, (0, 0))[0] for day, total in held.items() if total != wanted.get(day)}
        for days in _groups(sizes):
            theirs, ours = self._held_checksums(days), selection.checksums(days)
            stale, missing = (
                one.join(other, _CHECKSUMS.names, join_type="left anti")["signal_key"].to_pylist()
                for one, other in ((theirs, ours), (ours, theirs))
            )
            self._remove(stale)
            for start in range(0, len(missing), _KEYS_IN_A_QUERY):
                self._write(selection.frames(days, missing[start : start + _KEYS_IN_A_QUERY]))
        if new_days := sorted(wanted.keys() - held.keys()):
            self._write(selection.frames(new_days))
        if self._removed["signals"]:
            self._remove_unused()

    def _held_checksums(self, days: Sequence[int]) -> pa.Table:
        rows = self._select("signal_key, checksum", "date_key", days)
        return pa.table([[row[0] for row in rows], [row[1] for row in rows]], schema=_CHECKSUMS)

    def _select(self, columns: str, key: str, values: Sequence[int], table: str = "signals") -> list[tuple[Any, ...]]:
        statements = self._database.with_keys(f"SELECT {columns} FROM {self._database.table(table)}", key, values)
        return [row for sql in statements for row in self._database.rows(sql)]

    def _write(self, all_frames: Generator[Frames, None, None], replacing: bool = True) -> None:
        database = self._database
        if self._dimensions is None:
            keys = {
                one.name: f"SELECT {one.key[0]} FROM {database.table(one.name)}"
                for one in (star.DATES, *star.DIMENSIONS)
            }
            self._dimensions = Dimensions({name: (row[0] for row in database.rows(sql)) for name, sql in keys.items()})
        tables = self._dimensions.tables
        prepared = (
            (
                frames["signals"]["signal_key"],
                [(one, len(rows), database.encoded(rows)) for one, rows in tables(frames)],
            )
            for frames in all_frames
        )
        with closing(all_frames), closing(_one_ahead(prepared)) as ahead:
            for signal_keys, encoded in ahead:
                if replacing:  # an edit can move a signal here from another day
                    self._remove([row[0] for row in self._select("signal_key", "signal_key", signal_keys.to_pylist())])
                for layout, count, rows in encoded:
                    database.insert(layout, rows)
                    self._written[layout.name] += count

    def _remove(self, keys: Sequence[int]) -> None:
        for dimension in star.DIMENSIONS:
            held = self._select(dimension.key[0], "signal_key", keys, dimension.found_in)
            self._released[dimension.name].update(row[0] for row in held)
        for layout in (*reversed(star.PARTS), star.SIGNALS):
            everything = f"DELETE FROM {self._database.table(layout.name)}"
            self._delete(layout, self._database.with_keys(everything, "signal_key", keys))

    def _remove_unused(self) -> None:
        """A name must not outlive the last text that held it."""
        table = self._database.table
        for dimension in star.DIMENSIONS:
            own, key = table(dimension.name), dimension.key[0]
            used = f"SELECT 1 FROM {table(dimension.found_in)} AS used WHERE used.{key} = {own}.{key}"
            released = [one for one in self._released[dimension.name] if one is not None]
            statements = self._database.with_keys(f"DELETE FROM {own}", key, released)
            self._delete(dimension, (f"{sql} AND NOT EXISTS ({used})" for sql in statements))
        first, last = self._database.rows(f"SELECT min(date_key), max(date_key) FROM {table('signals')}")[0]
        self._delete(
            star.DATES, [f"DELETE FROM {table('dates')} WHERE date_key NOT BETWEEN {first or 0} AND {last or 0}"]
        )

    def _delete(self, layout: Layout, statements: Iterable[str]) -> None:
        self._removed[layout.name] += sum(map(self._database.run, statements))


def _groups(sizes: Mapping[int, int]) -> Iterator[list[int]]:
    days, rows = [], 0
    for day in sorted(sizes):
        days.append(day)
        if (rows := rows + sizes[day]) >= _COMPARED_AT_ONCE:
            yield days
            days, rows = [], 0
    if days:
        yield days


def _one_ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """Prepares the next item while the database takes this one."""
    with ThreadPoolExecutor(1) as helper:
        coming = helper.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = helper.submit(next, items, None)
            yield item


def _storable(rows: pa.Table) -> pa.Table:
    """In the few types that every database has."""
    rows = plain(rows)
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if column.type == pa.uint64() and (pc.max(column).as_py() or 0) >= 2**63:
            raise UsageError(f"The column {name} has a number too large for a database. Select it with toString().")
    return pa.table([column.cast(_stored_type(column.type), safe=False) for column in rows.columns], rows.column_names)


def _stored_type(kind: pa.DataType) -> pa.DataType:
    tests = {
        KEY: pa.types.is_integer(kind),
        NUMBER: pa.types.is_floating(kind) or pa.types.is_decimal(kind),
        FLAG: pa.types.is_boolean(kind),
        TIME: pa.types.is_timestamp(kind),
        DAY: pa.types.is_date(kind),
    }
    return next((stored for stored, fits in tests.items() if fits), TEXT)
