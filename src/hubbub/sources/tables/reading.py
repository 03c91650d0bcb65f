"""The ways in: a file of a known kind, decoded JSON values, or a file wanted as plain rows."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, Literal

from hubbub.errors import InputError
from hubbub.signal import Record, Reject
from hubbub.sources.options import ReadOptions
from hubbub.sources.tables.batches import Batch
from hubbub.sources.tables.delimited import delimited_grid
from hubbub.sources.tables.elements import xml_objects
from hubbub.sources.tables.grids import block_batches, body
from hubbub.sources.tables.identity import Occurrences
from hubbub.sources.tables.layout import Layout, Memory
from hubbub.sources.tables.objects import object_batches, unwrapped
from hubbub.sources.tables.parquet import parquet_batches
from hubbub.sources.tables.signals import Table, file_tag
from hubbub.sources.tables.workbooks import workbook_grids

TableKind = Literal["csv", "excel", "parquet", "xml"]
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(stream: BinaryIO, kind: TableKind, name: str, options: ReadOptions) -> Iterator[Record]:
    source = options.source or name
    if kind == "excel":
        yield from _read_workbook(stream, name, options)
    elif kind == "csv":
        grid = delimited_grid(stream, name, options.encoding)
        yield from _read_batches(block_batches(grid, body(grid), source), name, options)
    elif kind == "parquet":
        yield from _read_batches(parquet_batches(stream, name, source), name, options)
    else:
        yield from _read_batches(object_batches(xml_objects(stream, name), source), name, options)


def read_objects(objects: Iterable[tuple[str, Any]], name: str, options: ReadOptions) -> Iterator[Record]:
    """Takes each decoded JSON value with its position. A value may wrap a list of records."""
    return _read_batches(object_batches(unwrapped(objects), options.source or name), name, options)


def _table(name: str, options: ReadOptions, occurrences: Occurrences) -> Table:
    origin = {"file": stem} if (stem := file_tag(name)) else {}
    return Table(Layout(name, options, Memory()), options.source or name, occurrences, origin)


def _read_batches(batches: Iterable[Batch], name: str, options: ReadOptions) -> Iterator[Record]:
    with closing(Occurrences()) as occurrences:
        yield from _table(name, options, occurrences).read(batches)


def _read_workbook(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Record]:
    grids = workbook_grids(stream, name)
    head = list(islice(grids, 2))
    with closing(Occurrences()) as occurrences:
        for number, grid in enumerate(chain(head, grids)):
            table = _table(name, options, occurrences)
            if len(head) > 1:
                table.tags["sheet"] = grid.sheet
                table.layout.name = f"{name} sheet {grid.sheet}"
            if number:
                table.origin["sheet"] = table.part = grid.sheet
            try:
                yield from table.read(block_batches(grid, body(grid), table.source))
            except InputError as error:
                if len(head) == 1:
                    raise
                yield Reject(table.source, table.layout.name, str(error))


def read_rows(path: str | Path, encoding: str | None = None) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of a CSV file or a workbook's first table, without titles and footers."""
    path = Path(path)
    try:
        with path.open("rb") as stream:
            if stream.peek(4).startswith(WORKBOOK_STARTS):
                grid = next(workbook_grids(stream, path.name), None)
            else:
                grid = delimited_grid(stream, path.name, encoding)
            if grid is None:
                return [], []
            rows = [row for block in body(grid) for row in zip(*block.to_pydict().values(), strict=True)]
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    for *cells, number, fault, text in rows:
        # A short row has merely left out its last cells.
        if fault and (cells[-1] or not any(cells)):
            raise InputError(f"{grid.prefix}{number}: {fault} It reads: {text[:80]}")
    return grid.headings, [[cell.strip() for cell in row[:-3]] for row in rows]
