"""Tells two exports of one series from two series, where rows are bare numbers and only a file's name labels them.

Two thermometers often agree at one moment. They do not agree at every moment that both cover.
"""

import logging
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hubbub.store import Store

log = logging.getLogger(__name__)

_FILE = "tags['file'][1]"
_TICKS = "FROM signal_rows FINAL WHERE type = 'tick' AND startsWith(id, 'row:')"
_IN_SPAN = f"""{_TICKS}
    AND time BETWEEN fromUnixTimestamp64Micro({{first:Int64}}) AND fromUnixTimestamp64Micro({{last:Int64}})"""
_SHARING = f"SELECT DISTINCT {_FILE} AS file {_IN_SPAN} AND digest IN wanted AND file != ''"
_ALIKE = f"""
SELECT {_FILE} AS file, time, digest {_IN_SPAN} AND file IN (
    SELECT {_FILE} AS other {_IN_SPAN} AND has({{files:Array(String)}}, other)
    GROUP BY other HAVING 2 * countIf(digest IN wanted) > count())
"""
_TWO_ROWS = f"SELECT count() = 2 FROM (SELECT 1 {_TICKS} AND {_FILE} = {{file:String}} LIMIT 2)"


class _Series(NamedTuple):
    """One file's rows, in the order of time. A digest covers a row's time and numbers, and not its file."""

    file: str
    times: NDArray[np.int64]
    digests: NDArray[np.uint64]
    rows: NDArray[np.int64]

    def within(self, other: "_Series", margin: int = 0) -> NDArray[np.uint64]:
        """Its digests in the time that `other` covers."""
        start, stop = np.searchsorted(self.times, [other.times[0] + margin, other.times[-1] + 1 - margin])
        return self.digests[start:stop]


class Overlaps:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._twins: set[tuple[str, str]] = set()

    def without_repeats(self, table: pa.Table) -> pa.Table:
        """Leaves out the rows that another export of the same series has given."""
        ticks = _ticks_of_files(table)
        if not len(ticks):
            return table
        files, earlier = pc.unique(ticks["file"]).to_pylist(), self._stored_alike(ticks)
        if not earlier and (len(files) == 1 or pc.count_distinct(ticks["digest"]).as_py() == len(ticks)):
            return table
        wanted = np.ones(len(table), bool)
        for series in _by_file(ticks):
            own = set(series.digests.tolist())
            found = [(other, _repeats(series, own, other)) for other in earlier if other.file != series.file]
            if any(self._is_twin(table, series, other, rows) for other, rows in found if rows):
                wanted[[row for _, rows in found for row in rows]] = False
            kept = wanted[series.rows]
            earlier.append(_Series(series.file, series.times[kept], series.digests[kept], series.rows[kept]))
        return table.filter(wanted)

    def _stored_alike(self, ticks: pa.Table) -> list[_Series]:
        span = pc.min_max(ticks["time"].cast(pa.int64())).as_py()
        values, tables = {"first": span["min"], "last": span["max"]}, {"wanted": ticks.select(["digest"])}
        sharing = self._store.query(_SHARING, values, tables=tables)["file"].to_pylist()
        if not sharing or len({*sharing, *pc.unique(ticks["file"]).to_pylist()}) == 1:
            return []
        rows = self._store.query(_ALIKE, values | {"files": sharing}, tables=tables)
        return _by_file(rows.append_column("row", pa.array(np.arange(len(rows)))))

    def _is_twin(self, table: pa.Table, series: _Series, other: _Series, rows: list[int]) -> bool:
        """Whether these repeated rows are more than chance: they vary, or are where the two files meet."""
        if (series.file, other.file) not in self._twins:
            varies = len(set(map(str, table["metrics"].take(rows[:1000]).to_pylist()))) > 1
            meets = rows in ([series.rows[0]], [series.rows[-1]]) and len(other.within(series)) == 1
            if not (varies or (meets and self._goes_on(series) and self._goes_on(other))):
                return False
            self._twins.add((series.file, other.file))
            log.warning("%s repeats %s where their times overlap, so those rows count once.", series.file, other.file)
        return True

    def _goes_on(self, series: _Series) -> bool:
        return len(series.rows) > 1 or bool(self._store.value(_TWO_ROWS, {"file": series.file}))


def _repeats(series: _Series, own: set[int], other: _Series) -> list[int]:
    """The rows of `series` that `other` has, if it has no others in that time. `own` holds the digests of `series`."""
    # At either end, a batch may hold only some of one moment's rows.
    if not all(int(digest) in own for digest in other.within(series, margin=1)):
        return []
    left, rows = Counter(other.within(series).tolist()), []
    for row, digest in zip(series.rows.tolist(), series.digests.tolist(), strict=True) if left else ():
        if left[digest]:
            left[digest] -= 1
            rows.append(row)
    return rows


def _ticks_of_files(table: pa.Table) -> pa.Table:
    names = pc.map_lookup(table["tags"], "file", "first")
    is_tick = pc.and_(pc.equal(table["type"], "tick"), pc.starts_with(table["id"], "row:"))
    rows = pc.indices_nonzero(pc.and_(pc.and_(is_tick, names.is_valid()), table["time"].is_valid()))
    ticks = table.select(["time", "digest"]).take(rows).append_column("row", rows.cast(pa.int64()))
    return ticks.append_column("file", pc.list_element(names.take(rows), 0))


def _by_file(ticks: pa.Table) -> list[_Series]:
    """In the order in which the files came."""
    files = ticks["file"].combine_chunks().dictionary_encode()
    codes, times = files.indices.to_numpy(), ticks["time"].cast(pa.int64()).to_numpy()
    order = np.lexsort((times, codes))
    parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(order) else []
    digests, rows = ticks["digest"].to_numpy(), ticks["row"].to_numpy()
    return [
        _Series(name, times[part], digests[part], rows[part])
        for name, part in zip(files.dictionary.to_pylist(), parts, strict=True)
    ]
