"""Rows of cells, from CSV or a sheet, made into batches."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain, pairwise

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import InputError
from hubbub.signal import Reject
from hubbub.sources.tables.batches import (
    MAX_ROWS,
    Batch,
    cleaned,
    each_distinct,
    may_contain,
    until_failure,
)
from hubbub.sources.tables.margins import FOOTER_ROWS, Row, footer_length
from hubbub.sources.tables.names import field_names, unique_name

log = logging.getLogger(__name__)

JSON_ESCAPED = b'"\\' + bytes(range(32))


@dataclass
class Grid:
    headings: list[str]
    # One column per heading, then `number`, `fault` and `text` as in Row.
    blocks: Iterator[pa.Table]
    prefix: str
    point_is_decimal: bool = True
    sheet: str = ""


def block_of(rows: Sequence[Row], headings: Sequence[str]) -> pa.Table:
    width = len(headings)
    needed = max((number for number, heading in enumerate(headings, 1) if heading), default=width)
    for row in rows:
        found = len(row.cells)
        if found == width:
            continue
        if not row.fault and any(cell.strip() for cell in row.cells[width if found >= needed else 0 :]):
            row.fault = f"The row has {found} {'cell' if found == 1 else 'cells'}, and the header has {needed}."
            row.text = row.text or ",".join(row.cells)
        row.cells = [*row.cells[:width], *[""] * (width - found)]
    cells = list(zip(*(row.cells for row in rows), strict=True)) or [()] * width
    return with_places(
        [pa.array(column, pa.string()) for column in cells],
        pa.array([row.number for row in rows], pa.int64()),
        pa.array([row.fault or None for row in rows], pa.string()),
        pa.array([row.text if row.fault else None for row in rows], pa.string()),
    )


def with_places(cells: list[pa.Array], numbers: pa.Array, faults: pa.Array, texts: pa.Array) -> pa.Table:
    names = [*map(str, range(len(cells))), "number", "fault", "text"]
    return pa.table([*cells, numbers, faults, texts], names=names)


def body(grid: Grid) -> Iterator[pa.Table]:
    """The blocks without footers, empty rows and repeats of the header."""
    first_cells: list[str] = []
    failures: list[InputError] = []
    blocks = (block for block in until_failure(grid.blocks, failures) if len(block))
    for block, following in pairwise(chain(blocks, [None])):
        assert block is not None
        first_cells = first_cells or [cell.strip() for cell in block[0][:50].to_pylist() if cell.strip()]
        kept = _without_fillers(block, grid.headings)
        if following is None:
            kept = _without_footer(kept, grid, first_cells)
        if len(kept):
            yield kept
    if failures:
        raise failures[0]


def _without_fillers(block: pa.Table, headings: list[str]) -> pa.Table:
    first = pc.utf8_trim(block[0], " \t\ufeff\x1a")
    if not pc.any(pc.is_in(first, pa.array(["", headings[0]]))).as_py():
        return block
    cells = [first, *(pc.utf8_trim_whitespace(column) for column in block.columns[1 : len(headings)])]
    empty = reduce(pc.and_, (pc.equal(column, "") for column in cells), block["fault"].is_null())
    repeats = reduce(pc.and_, map(pc.equal, cells, headings), block["fault"].is_null())
    return block.filter(pc.invert(pc.or_(empty, repeats) if len(headings) > 1 else empty))


def _without_footer(block: pa.Table, grid: Grid, first_cells: list[str]) -> pa.Table:
    ending = zip(*block[-FOOTER_ROWS:].to_pydict().values(), strict=True)
    rows = [Row(number, cells, fault or "") for *cells, number, fault, _ in ending]
    length = footer_length(rows, first_cells)
    for row in rows[len(rows) - length :]:
        log.warning("%s%d is left out as a footer: %r", grid.prefix, row.number, " ".join(row.cells).strip()[:80])
    return block[: len(block) - length]


def block_batches(grid: Grid, blocks: Iterator[pa.Table], source: str) -> Iterator[Batch]:
    names = field_names(grid.headings)
    keys: list[str] = []
    for heading, name in zip(grid.headings, names, strict=True):
        keys.append(unique_name(heading or name, keys))
    for whole in blocks:
        for start in range(0, len(whole), MAX_ROWS):
            block = whole[start : start + MAX_ROWS]
            rejects = []
            if block["fault"].null_count < len(block):
                for row in block.filter(block["fault"].is_valid()).to_pylist():
                    rejects.append(Reject(source, f"{grid.prefix}{row['number']}", row["fault"], row["text"]))
                block = block.filter(block["fault"].is_null())
            cells = [column.combine_chunks() for column in block.columns[: len(names)]]
            columns = dict(zip(names, map(cleaned, cells), strict=True))
            raw = _as_json(keys, cells)
            numbers = block["number"].combine_chunks()
            yield Batch(columns, raw, grid.prefix, numbers, rejects, grid.point_is_decimal)


def _as_json(keys: list[str], cells: list[pa.Array]) -> pa.Array:
    pieces: list[object] = []
    for key, column in zip(keys, cells, strict=True):
        if may_contain(column, JSON_ESCAPED):
            column = each_distinct(column, lambda text: msgspec.json.encode(text).decode()[1:-1])
        pieces += [('",' if pieces else "{") + msgspec.json.encode(key).decode() + ':"', column]
    return pc.binary_join_element_wise(*pieces, '"}', "")
