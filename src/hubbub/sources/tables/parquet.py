"""Parquet files. Flat ones stay in Arrow."""

from collections.abc import Iterator
from itertools import count
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import InputError
from hubbub.sources.tables.batches import Batch
from hubbub.sources.tables.grids import Grid, block_batches, with_places
from hubbub.sources.tables.objects import object_batches

BATCH_CELLS = 300_000


def parquet_batches(stream: BinaryIO, name: str, source: str) -> Iterator[Batch]:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=2**20)
        schema = file.schema_arrow
        row_bytes = (
            file.metadata.row_group(0).total_byte_size / max(file.metadata.row_group(0).num_rows, 1)
            if file.num_row_groups
            else 1
        )
        rows = max(1, min(BATCH_CELLS // max(len(schema), 1), int(8 * 2**20 / max(row_bytes, 1))))
        parts = file.iter_batches(rows, use_threads=False)
        if any(
            pa.types.is_nested(field.type)
            or "binary" in str(field.type)
            or isinstance(field.type, pa.BaseExtensionType)
            for field in schema
        ):
            records = (record for part in parts for record in part.to_pylist(maps_as_pydicts="lossy"))
            yield from object_batches(zip((f"{name} row {n}" for n in count(1)), records, strict=False), source)
        else:
            grid = Grid(schema.names, _blocks(parts), f"{name} row ")
            yield from block_batches(grid, grid.blocks, source)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({error}). Export or copy it again.") from None


def _blocks(parts: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    first = 1
    for part in parts:
        nothing = pa.nulls(len(part), pa.string())
        numbers = pa.array(np.arange(first, first + len(part)))
        yield with_places([_as_text(column) for column in part.columns], numbers, nothing, nothing)
        first += len(part)


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type):
        text = column.cast(pa.timestamp("us"), safe=False).cast(pa.string())
        column = pc.binary_join_element_wise(text, "Z", "") if column.type.tz else text
    return column.cast(pa.string()).fill_null("")
