"""The columns of answers. They keep their types when there are no rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from hubbub.query.fields import TONES
from hubbub.table import Table

TEXT, WHOLE, NUMBER = pa.string(), pa.int64(), pa.float64()
SENTIMENT = {"count": WHOLE, **dict.fromkeys(TONES, WHOLE), "sentiment": NUMBER}


def time_type(zone: str) -> pa.DataType:
    return pa.timestamp("us", zone)


def table_of(rows: Iterable[Mapping[str, Any]], columns: Mapping[str, Any], about: dict[str, Any]) -> Table:
    return Table(pa.Table.from_pylist(list(rows), pa.schema(columns)), about)


def in_zone(rows: pa.Table, zone: str) -> pa.Table:
    types = [time_type(zone) if pa.types.is_timestamp(kind) else kind for kind in rows.schema.types]
    return pa.table([column.cast(kind) for column, kind in zip(rows.columns, types, strict=True)], rows.column_names)
