"""Arrow columns in the binary form of PostgreSQL's COPY, which the server reads faster than text."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hubbub.export.layout import DAY, FLAG, KEY, NUMBER, TEXT, TIME, WHOLE

_HEADER, _TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
_DAYS_TO_2000 = 10_957
# Each type's plain Arrow twin, its bytes, and what PostgreSQL counts from.
_FIXED: dict[pa.DataType, tuple[pa.DataType, str, int]] = {
    WHOLE: (WHOLE, ">i4", 0),
    KEY: (KEY, ">i8", 0),
    NUMBER: (NUMBER, ">f8", 0),
    FLAG: (pa.uint8(), "u1", 0),
    DAY: (WHOLE, ">i4", _DAYS_TO_2000),
    TIME: (KEY, ">i8", _DAYS_TO_2000 * 86_400_000_000),
}


def copy_data(rows: pa.Table) -> list[bytes | memoryview]:
    """A row is its number of fields, and then each field's length (-1 for null) and bytes."""
    pieces: list[pa.Array] = []
    # What has one width in every row is gathered into one piece.
    even: list[NDArray[Any]] = [np.full(len(rows), rows.num_columns, ">i2")]
    for chunks in rows.columns:
        column = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
        if column.null_count == len(column):
            even.append(np.full(len(rows), -1, ">i4"))
            continue
        if column.type == TEXT:
            values = _without_nul(column).view(pa.binary())
        else:
            twin, form, epoch = _FIXED[column.type]
            numbers = (column.cast(twin).fill_null(0).to_numpy() - epoch).astype(form)
            if not column.null_count:
                even += [np.full(len(rows), numbers.itemsize, ">i4"), numbers]
                continue
            values = pc.if_else(column.is_valid(), _side_by_side([numbers]), None)
        even.append(pc.binary_length(values).fill_null(-1).to_numpy().astype(">i4"))
        pieces += [_side_by_side(even), values]
        even = []
    if even:
        pieces.append(_side_by_side(even))
    joined = pc.binary_join_element_wise(*pieces, b"", null_handling="replace")
    return [_HEADER, _bytes(joined).data, _TRAILER]


def _side_by_side(columns: list[NDArray[Any]]) -> pa.Array:
    rows = np.empty(len(columns[0]), [(str(number), column.dtype) for number, column in enumerate(columns)])
    for number, column in enumerate(columns):
        rows[str(number)] = column
    offsets = np.arange(len(rows) + 1, dtype=np.int32) * rows.itemsize
    return pa.Array.from_buffers(pa.binary(), len(rows), [None, pa.py_buffer(offsets), pa.py_buffer(rows.view("u1"))])


def _bytes(values: pa.Array) -> NDArray[np.uint8]:
    _, offsets, data = values.buffers()
    ends = np.frombuffer(offsets, np.int32, len(values) + 1, 4 * values.offset)
    return np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]]


def _without_nul(texts: pa.Array) -> pa.Array:
    """PostgreSQL's text cannot hold it. One character takes its place, so offsets stay right."""
    return texts if _bytes(texts).min(initial=1) else pc.replace_substring(texts, "\0", "\ufffd")
