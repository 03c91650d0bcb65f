"""The rows of a saved query, of SQL or of a custom analytic, as one table to export."""

import re
from collections.abc import Generator
from itertools import chain

import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.export.layout import TEXT
from hubbub.query.users_sql import column_types, with_times
from hubbub.store import Store
from hubbub.table import Table, to_json
from hubbub.table_forms import flat


class Result:
    """To be closed, since its rows may still be streaming."""

    def __init__(self, name: str, pieces: Generator[pa.Table, None, None]) -> None:
        """There is at least one piece. `name` is made fit for a file or a table."""
        first = next(pieces)
        self.name, self.schema = re.sub(r"\W+", "_", name.lower())[:40], first.schema
        self.pieces, self.close = chain([first], pieces), pieces.close
        names = [column.lower() for column in first.column_names]
        if twice := next((column for column in names if names.count(column) > 1), None):
            self.close()
            raise UsageError(f"{name} has two columns named {twice}. Rename one with AS.")

    @classmethod
    def of(cls, name: str, rows: pa.Table) -> "Result":
        return cls(name, (piece for piece in [rows]))

    @classmethod
    def of_sql(cls, name: str, store: Store, sql: str, *, sandboxed: bool = True) -> "Result":
        statement = sql.strip().rstrip(";")
        pieces = store.stream(statement, sandboxed=sandboxed)
        if (first := next(pieces, None)) is None:
            first = store.sandboxed(statement)  # an empty stream has no columns
        types = column_types(store, statement, first.schema)
        return cls(name, (with_times(piece, types, store.zone) for piece in chain([first], pieces)))

    def refuse_text(self) -> None:
        """Nothing tells which of a free query's columns hold authors."""
        for field in self.schema:
            if field.name not in ("clause", "place") and not pa.types.is_primitive(field.type):
                raise UsageError(
                    f"The column {field.name} of {self.name} may name authors, and cannot be pseudonymised. "
                    "Export a search, or a result with numbers and times alone."
                )


def plain(rows: pa.Table) -> pa.Table:
    """One plain value in each cell. Maps become JSON, since later rows may bring other keys."""
    columns = [_plain(column) for column in rows.columns]
    return flat(Table(pa.table(columns, rows.column_names))).arrow


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    kind = column.type
    if pa.types.is_map(kind) or pa.types.is_struct(kind):
        values = column.to_pylist(maps_as_pydicts="lossy")
        return pa.array([None if value is None else to_json(value) for value in values], TEXT)
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_nested(kind) or kind == TEXT:
        return column
    return pa.array([_spelt(value) for value in column.to_pylist()], TEXT)


def _spelt(value: object) -> str | None:
    return value.hex() if isinstance(value, bytes) else None if value is None else str(value)
