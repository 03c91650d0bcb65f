"""Tells a table from what people put around it: titles, units, totals and notes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import msgspec

from hubbub.errors import LimitError
from hubbub.sources.tables.batches import MAX_COLUMNS
from hubbub.sources.tables.names import is_known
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
    r"(?i)(?:grand |sub-?)?(?:total[se]?|totais|sum|suma|summe|gesamt)(?: general| geral| rows)?(?: ?\(.*\))?:?"
)
# These could also be a name or a whole review.
STATISTIC = re.compile(r"(?i)(?:average|avg|mean|median|count|max(?:imum)?|min(?:imum)?|promedio|m[eé]dia):?")
NOTE = re.compile(
    r"(?i)[#*©]|(?:sources?|notes?|file creation time|generated|exported|printed|fuente|fonte)\b[^.!?]{0,12}:"
    r"|(?:report )?(?:generated|exported|downloaded|printed) (?:on|at|by|from)\b|copyright\b"
    r"|end of (?:report|file|data)|\(?\d+ (?:rows?|records?)\b|total\b[\w ]{0,12}: ?\d|```"
)


class Row(msgspec.Struct):
    number: int
    cells: Sequence[str]
    # Why it could not be split into cells.
    fault: str = ""
    text: str = ""


def is_value(cell: str) -> bool:
    """A number or a time, which a column's name is not."""
    if len(cell) > 60 or not any(map(str.isdigit, cell)):
        return False
    is_number = read_number(cell.strip("$€£% "), ".", "") is not None
    return is_number or bool(optional_time(cell, "UTC", "dmy") or optional_time(cell, "UTC", "mdy"))


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row.cells if cell.strip()]


def find_header(rows: Sequence[Row]) -> tuple[list[str], int]:
    """The headings, empty where the table has none, and the index of the first row of data."""
    filled = [[] if row.fault else _filled(row) for row in rows]
    counts = Counter(len(cells) for cells in filled if cells)
    if not counts:
        return [], len(rows)
    usual = max(counts, key=lambda count: (count * counts[count], count))
    wide = [i for i, cells in enumerate(filled) if len(cells) * 2 >= usual and len(rows[i].cells) >= min(usual, 2)]
    data = next((index for index in wide if _is_data(filled[index], usual)), None)

    def likelihood(index: int) -> tuple[object, ...]:
        cells = filled[index]
        known = sum(map(is_known, cells))
        is_caption = cells[0].endswith(":") or cells[0].startswith("```") or any(map(_is_dated, cells))
        # An index column has no heading.
        fullness = min(len(cells) + (known > 0 or not rows[index].cells[0].strip()), usual)
        leads_data = index + 1 == data and index > 0 and not filled[index - 1]
        return not is_caption, fullness, known if data is not None else known > 0, leads_data, -index

    header = max([index for index in wide if data is None or index < data][:30], key=likelihood, default=None)
    if data is not None and (header is None or len(filled[header]) < usual - 1 or _is_title(rows[header], usual)):
        # What looked like data may be a title with a date in it, or a header with numbers.
        later = (index for index in wide if data <= index < data + 8 and len(filled[index]) >= usual)
        header = next((index for index in later if _names_columns(filled[index], index == data)), header)
    if header is None or _is_title(rows[header], usual):
        start = data if data is not None and usual > 1 else wide[0]
        return [""] * max(len(row.cells) for row in rows[start : start + 5]), start
    headings = [cell.strip() for cell in rows[header].cells]
    if len(headings) > MAX_COLUMNS:
        raise LimitError(f"A table can have {MAX_COLUMNS:,} columns, and this one has {len(headings):,}.")
    start = header + 1
    while data is not None and start < data and _is_subheading(rows[start], rows[data]):
        if len(filled[start]) == 1 and is_known(rows[start].cells[0]):
            headings[0] = filled[start][0]
        start += 1
    return headings, start


def _is_subheading(row: Row, data: Row) -> bool:
    """A row of units, or a further level of names, as in `Ticker, KO, KO` above dated rows."""
    cells = _filled(row)
    is_level = bool(cells) and is_known(row.cells[0]) and is_value(data.cells[0].strip())
    return not row.fault and (is_level or all(map(UNIT.fullmatch, cells)))


def _is_title(row: Row, usual: int) -> bool:
    """One cell over a wider table, or the first of a plain list of texts."""
    cells = _filled(row)
    if usual > 1:
        return len(cells) == 1 and bool(row.cells[0].strip())
    return len(cells[0].split()) > 3 and not cells[0].endswith("?")


def _is_dated(cell: str) -> bool:
    return is_value(cell) and not YEAR.fullmatch(cell)


def _is_data(cells: list[str], usual: int) -> bool:
    is_caption = len(cells) <= 2 and (cells[0].endswith(":") or NOTE.match(cells[0] + ":") is not None)
    return not is_caption and (len(cells) > 2 or len(cells) >= usual) and any(map(is_value, cells))


def _names_columns(cells: list[str], may_hold_numbers: bool) -> bool:
    """Also `country, 2019, 2020` and `date, 1, 2, 3`."""
    values = [cell for cell in cells if is_value(cell)]
    if is_value(cells[0]) or (values and not may_hold_numbers):
        return False
    are_years = all(map(YEAR.fullmatch, values)) and all(a < b for a, b in pairwise(values))
    return sum(map(is_known, cells)) > (len(values) == 1) or (len(values) > 1 and are_years)


def footer_length(rows: Sequence[Row], first_cells: Sequence[str]) -> int:
    """How many of a table's last rows are totals and notes. `first_cells` are those of its body."""
    starts_with_values = sum(map(is_value, first_cells)) * 2 >= len(first_cells) > 1
    for length, index in enumerate(reversed(range(len(rows)))):
        is_apart = index > 0 and rows[index].number > rows[index - 1].number + 1
        if not _is_footer(rows[index], is_apart, starts_with_values):
            return length
    return len(rows)


def _is_footer(row: Row, is_apart: bool, starts_with_values: bool) -> bool:
    label, *others = _filled(row) or [""]
    if len(row.cells) == 1 or label == "```":
        return label == "```"
    if TOTAL.fullmatch(label) or (starts_with_values and STATISTIC.fullmatch(row.cells[0].strip())):
        return all(MISSING.fullmatch(c) or (is_value(c) and not re.search(r"\d[-/:]\d", c)) for c in others)
    if not row.cells[0].strip():
        return False
    is_short = bool(row.fault)
    if NOTE.match(label) and len(others) <= (len(row.cells) > 2 or is_short):
        return is_short or starts_with_values or not (others or label.startswith(("#", "*")))
    is_remark = not others and label[0].isupper() and not is_value(label)
    return is_remark and (starts_with_values or (is_short and is_apart))
