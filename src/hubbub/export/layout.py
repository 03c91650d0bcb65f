"""The shape of an exported table."""

from dataclasses import dataclass

import pyarrow as pa

TEXT, WHOLE, KEY, NUMBER, FLAG, DAY = pa.string(), pa.int32(), pa.int64(), pa.float64(), pa.bool_(), pa.date32()
TIME = pa.timestamp("us", "UTC")


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    # Over `signal_rows`. An array, in a table that has many rows for each signal.
    sql: str = ""
    about: str = ""
    # The table whose key it holds.
    refers: str = ""
    # A word from a short list, and so of a known greatest length.
    short: bool = False


@dataclass(frozen=True)
class Layout:
    name: str
    about: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    indexes: tuple[tuple[str, ...], ...] = ()
    # For a dimension: the table in whose rows its own are found.
    found_in: str = ""

    @classmethod
    def of(cls, name: str, about: str, schema: pa.Schema) -> "Layout":
        return cls(name, about, tuple(Column(field.name, field.type) for field in schema))

    @property
    def schema(self) -> pa.Schema:
        return pa.schema((column.name, column.type) for column in self.columns)
