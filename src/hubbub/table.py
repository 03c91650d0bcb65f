"""The rows of an answer, and their plain text forms."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from types import SimpleNamespace
from typing import Any

import msgspec
import pyarrow as pa

Row = dict[str, Any]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ROWS_AT_ONCE = 5_000
_JSON = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


@dataclass(frozen=True)
class Table:
    """Iterates as dictionaries. `about` describes the answer as a whole, such as its `total`."""

    arrow: pa.Table
    about: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Any]], **about: Any) -> "Table":
        return cls(pa.Table.from_pylist(list(rows)), about)

    @property
    def columns(self) -> list[str]:
        return list(self.arrow.column_names)

    def to_arrow(self) -> pa.Table:
        return self.arrow

    def to_pandas(self) -> Any:
        return self.arrow.to_pandas(maps_as_pydicts="lossy")

    def __len__(self) -> int:
        return len(self.arrow)

    def __iter__(self) -> Iterator[Row]:
        for batch in self.arrow.to_batches(_ROWS_AT_ONCE):
            names = batch.column_names
            yield from (dict(zip(names, row, strict=True)) for row in zip(*map(_values, batch.columns), strict=True))

    def __getitem__(self, index: int) -> Row:
        return next(iter(Table(self.arrow.slice(range(len(self))[index], 1))))

    def column(self, name: str) -> list[Any]:
        return _values(self.arrow[name])

    def json_lines(self) -> Iterator[str]:
        return (to_json(row) + "\n" for row in self)

    def csv_lines(self, *, header: bool = True) -> Iterator[str]:
        line = csv.writer(SimpleNamespace(write=str)).writerow  # which returns what `write` does
        if header:
            yield line(map(spreadsheet_cell, self.columns))
        yield from (line(map(spreadsheet_cell, row.values())) for row in self)


def _values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    # Asking for dictionaries turns off Arrow's quick way with plain values.
    return list(column.to_pylist(maps_as_pydicts="lossy") if pa.types.is_nested(column.type) else column.to_pylist())


def to_json(value: Any) -> str:
    return _JSON.encode(value).decode()


def spreadsheet_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list | dict):
        return to_json(value)
    return "'" + value if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value
