"""Reads the chosen signals as rows of the star schema, in columns throughout."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.export import star
from hubbub.export.hiding import hide_authors
from hubbub.export.layout import TEXT, WHOLE, Column, Layout
from hubbub.resolve.pseudonyms import Pseudonyms
from hubbub.store import Store
from hubbub.store.writer import writing

# The rows of some signals, by table. A dimension's columns are still in the table in which it is found.
Frames = dict[str, pa.Table]


def _columns(layout: Layout) -> list[Column]:
    dimensions = [dimension for dimension in star.DIMENSIONS if dimension.found_in == layout.name]
    return list({column.name: column for one in (layout, *dimensions) for column in one.columns if column.sql}.values())


_WANTED = {layout.name: _columns(layout) for layout in (star.SIGNALS, *star.PARTS)}
_EXPRESSIONS = list(dict.fromkeys(column.sql for columns in _WANTED.values() for column in columns))


def snapshot(store: Store, sql: str, parameters: Mapping[str, Any]) -> Iterator[pa.Table]:
    """Starts between two writes, so that it cannot see an edited signal both at its old time and at its new one."""
    with closing(store.stream(sql, parameters)) as pieces:
        with writing(store):
            first = list(islice(pieces, 1))
        yield from filter(len, chain(first, pieces))


@dataclass(frozen=True)
class Selection:
    store: Store
    condition: str
    parameters: Mapping[str, Any]
    pseudonyms: Pseudonyms | None = None

    def _select(self, columns: str, narrowing: str = "1") -> tuple[str, dict[str, Any]]:
        # Without a secret, anyone could hash a post's id and find its row.
        salt = self.pseudonyms.link("the keys of an export") if self.pseudonyms else ""
        sql = f"WITH {star.LOOKUPS} SELECT {columns} FROM signal_rows FINAL WHERE ({self.condition}) AND {narrowing}"
        return sql, {**self.parameters, "salt": salt, "zone": self.store.zone}

    def days(self) -> dict[int, tuple[int, int]]:
        """For each date key, the number of signals and the sum of their checksums."""
        sql, parameters = self._select(f"{star.DATE_KEY} AS export_day, count(), sum({star.CHECKSUM})")
        days, counts, sums = self.store.query(f"{sql} GROUP BY export_day", parameters).to_pydict().values()
        return dict(zip(days, zip(counts, sums, strict=True), strict=True))

    def checksums(self, days: Sequence[int]) -> pa.Table:
        columns = f"{star.SIGNAL_KEY} AS signal_key, {star.CHECKSUM} AS checksum"
        return self.store.query(*self._select(columns, _among(star.DATE_KEY, days)))

    def frames(
        self, days: Sequence[int] | None = None, keys: Sequence[int] | None = None
    ) -> Generator[Frames, None, None]:
        columns = ", ".join(f"{sql} AS export_{number}" for number, sql in enumerate(_EXPRESSIONS))
        narrowing = f"{_among(star.DATE_KEY, days)} AND {_among(star.SIGNAL_KEY, keys)}"
        for piece in snapshot(self.store, *self._select(columns, narrowing)):
            frames = _frames({sql: piece[number].combine_chunks() for number, sql in enumerate(_EXPRESSIONS)})
            yield hide_authors(frames, self.pseudonyms) if self.pseudonyms else frames


def _among(sql: str, numbers: Sequence[int] | None) -> str:
    return "1" if numbers is None else f"{sql} IN ({','.join(map(str, numbers))})"


def _frames(values: dict[str, pa.Array]) -> Frames:
    signals = pa.table({column.name: _typed(values[column.sql], column) for column in _WANTED["signals"]})
    frames = {"signals": signals}
    for part in star.PARTS:
        columns = _WANTED[part.name]
        lists = values[columns[0].sql]
        owners = pc.list_parent_indices(lists)
        starts = lists.offsets.to_numpy()
        frames[part.name] = pa.table(
            {
                "signal_key": signals["signal_key"].take(owners),
                "signal_id": signals["id"].take(owners),
                "number": pa.array(np.arange(starts[0], starts[-1]) - starts[owners.to_numpy()] + 1, WHOLE),
                **{column.name: _typed(values[column.sql].flatten(), column) for column in columns},
            }
        )
    return frames


def _typed(values: pa.Array, column: Column) -> pa.Array:
    """Empty text becomes null, as BI tools expect."""
    values = values.cast(column.type)
    if column.type != TEXT or not len(values):
        return values
    values = pa.concat_arrays([values]) if values.offset else values
    filled = pc.greater(pc.binary_length(values), 0)
    return pa.Array.from_buffers(TEXT, len(values), [filled.buffers()[1], *values.buffers()[1:]])
