"""Rows of cells, from CSV or a sheet: finds the table between its titles and its footers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain, pairwise

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import LimitError
from hubbub.signal import Reject
from hubbub.sources.tables.batches import (
    MAX_COLUMNS,
    MAX_ROWS,
    Batch,
    cleaned,
    each_distinct,
    may_contain,
)
from hubbub.sources.tables.names import field_names, is_known, unique_name
from hubbub.sources.tables.numbers import MISSING, read_number
from hubbub.sources.times import optional_time

# The header is looked for in this many rows.
HEAD_ROWS = 100
FOOTER_ROWS = 12
YEAR = re.compile(r"(?:19|20)\d\d")
UNIT = re.compile(
    r"(?i)\(.*\)|\[.*\]|-|[%$€£°]\w?|[kcm]?[gmls]|[a-z]+/[a-z]+|usd|eur|gbp|utc|pcs|units?|[ymdhs:/ -]{5,}"
)
TOTAL = re.compile(
    r"(?i)(?:grand |sub-?)?(?:total[se]?|totais|sum|suma|summe|gesamt|average|mean)(?: general| geral| rows)?"
    r"(?: ?\(.*\))?:?"
)
NOTE = re.compile(
    r"(?i)[#*©]|(?:sources?|notes?|file creation time|generated|exported|printed|fuente|fonte)\b[^.!?]{0,12}:"
    r"|(?:report )?(?:generated|exported|downloaded|printed) (?:on|at|by|from)\b|copyright\b"
    r"|end of (?:report|file)|\(?\d+ (?:rows?|records?)\b|total\b[\w ]{0,12}: ?\d|```"
)
JSON_ESCAPED = b'"\\' + bytes(range(32))


class Row(msgspec.Struct):
    number: int
    cells: Sequence[str]
    # Why it could not be split into cells.
    fault: str = ""
    text: str = ""


@dataclass
class Grid:
    headings: list[str]
    # One column per heading, then `number`, `fault` and `text` as in Row.
    blocks: Iterator[pa.Table]
    prefix: str
    point_is_decimal: bool = True
    sheet: str = ""


def is_value(cell: str) -> bool:
    """A number or a time, which a column's name is not."""
    if len(cell) > 60 or not any(character.isdigit() for character in cell):
        return False
    return (
        read_number(cell.strip("$€£% "), ".", "") is not None
        or optional_time(cell, "UTC", "dmy") is not None
        or (optional_time(cell, "UTC", "mdy") is not None)
    )


def find_header(rows: Sequence[Row]) -> tuple[list[str], int]:
    """The headings, empty where the table has none, and the index of the first row of data."""
    filled = [[] if row.fault else [cell.strip() for cell in row.cells if cell.strip()] for row in rows]
    counts = Counter(len(cells) for cells in filled if cells)
    if not counts:
        return [], len(rows)
    usual = max(counts, key=lambda count: (count * counts[count], count))
    wide = [index for index, cells in enumerate(filled) if len(cells) * 2 >= usual]
    data = next((index for index in wide if _is_data(filled[index], usual)), None)
    candidates = [index for index in wide if data is None or index < data]
    if usual > 1:
        candidates = [index for index in candidates if len(rows[index].cells) > 1]

    def likelihood(index: int) -> tuple[object, ...]:
        cells = filled[index]
        known = sum(map(is_known, cells))
        leads_data = data is not None and index + 1 == data and index > 0 and not filled[index - 1]
        is_caption = cells[0].endswith(":") or cells[0].startswith("```") or any(map(_is_dated, cells))
        fullness = min(len(cells) + (known > 1), usual)
        return not is_caption, fullness, known if data is not None else known > 0, leads_data, -index

    header = max(candidates[:30], key=likelihood, default=None)
    if data is not None and _names_columns(filled[data]) and (header is None or not is_known(filled[header][0])):
        header = data
    if header is None or (usual > 1 and len(filled[header]) == 1 and rows[header].cells[0].strip()):
        start = data or 0
        return [""] * max(len(row.cells) for row in rows[start : start + 5]), start
    headings = [cell.strip() for cell in rows[header].cells]
    if len(headings) > MAX_COLUMNS:
        raise LimitError(f"A table can have {MAX_COLUMNS:,} columns, and this one has {len(headings):,}.")
    below = filled[header + 1] if header + 1 < len(rows) else []
    has_units = data is not None and data > header + 1 and below and all(map(UNIT.fullmatch, below))
    return headings, header + (2 if has_units else 1)


def _is_dated(cell: str) -> bool:
    return is_value(cell) and not YEAR.fullmatch(cell)


def _is_data(cells: list[str], usual: int) -> bool:
    is_caption = len(cells) <= 2 and (cells[0].endswith(":") or NOTE.match(cells[0] + ":") is not None)
    return not is_caption and (len(cells) > 2 or len(cells) >= usual) and any(map(is_value, cells))


def _names_columns(cells: list[str]) -> bool:
    """A header with numbers in it, such as `country, 2019, 2020` or `date, 1, 2, 3`."""
    values = [cell for cell in cells if is_value(cell)]
    if is_value(cells[0]):
        return False
    in_order = all(earlier < later for earlier, later in pairwise(values))
    return sum(map(is_known, cells)) > (len(values) == 1) or (
        len(values) > 1 and in_order and all(map(YEAR.fullmatch, values))
    )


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
    labels: list[str] = []
    blocks: Iterable[pa.Table | None] = chain((block for block in grid.blocks if len(block)), [None])
    for block, following in pairwise(blocks):
        assert block is not None
        labels = labels or [cell.strip() for cell in block[0][:50].to_pylist() if cell.strip()]
        kept = _without_fillers(block, grid.headings)
        if following is None:
            kept = kept[: len(kept) - _footer_length(kept, len(grid.headings), labels)]
        if len(kept):
            yield kept


def _without_fillers(block: pa.Table, headings: list[str]) -> pa.Table:
    first = pc.utf8_trim(block[0], " \t\ufeff\x1a")
    if not pc.any(pc.is_in(first, pa.array(["", headings[0]]))).as_py():
        return block
    cells = [first, *(pc.utf8_trim_whitespace(column) for column in block.columns[1 : len(headings)])]
    empty = reduce(pc.and_, (pc.equal(column, "") for column in cells), block["fault"].is_null())
    repeats = reduce(pc.and_, map(pc.equal, cells, headings), block["fault"].is_null())
    return block.filter(pc.invert(pc.or_(empty, repeats) if len(headings) > 1 else empty))


def _footer_length(block: pa.Table, width: int, labels: list[str]) -> int:
    starts_with_values = sum(map(is_value, labels)) * 2 >= len(labels) > 1
    rows = block[-FOOTER_ROWS:].to_pylist()
    length = 0
    for index in reversed(range(len(rows))):
        cells = [rows[index][str(column)].strip() for column in range(width)]
        label, *others = [cell for cell in cells if cell] or [""]
        is_worded = not is_value(label) and any(letter.isalpha() for letter in label)
        is_apart = index > 0 and rows[index]["number"] > rows[index - 1]["number"] + 1
        is_short = rows[index]["fault"] is not None
        is_total = TOTAL.fullmatch(label) and all(
            MISSING.fullmatch(cell) or (is_value(cell) and not re.search(r"\d[-/:]\d", cell)) for cell in others
        )
        is_note = (
            NOTE.match(label) is not None
            and (is_short or starts_with_values or (not others and not label.startswith(("#", "*"))))
            and len(others) <= (1 if width > 2 or is_short else 0)
        )
        is_remark = is_worded and not others and cells[0] and (starts_with_values or (is_short and is_apart))
        if label == "```" or (width > 1 and (is_total or is_note or is_remark)):
            length += 1
        else:
            break
    return length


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
