"""Excel and OpenDocument workbooks: each sheet is a table."""

from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain, islice
from typing import BinaryIO

import pyarrow as pa

from hubbub.errors import InputError
from hubbub.sources.tables.batches import MAX_ROWS
from hubbub.sources.tables.grids import HEAD_ROWS, Grid, Row, block_of, find_header


def workbook_grids(stream: BinaryIO, name: str) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        workbook = CalamineWorkbook.from_filelike(stream)
        titles = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for title in titles:
            sheet = workbook.get_sheet_by_name(title)
            if sheet.start is None:
                continue
            rows = (Row(number, list(map(_cell_text, row))) for number, row in enumerate(sheet.iter_rows(), 1))
            head = list(islice(rows, HEAD_ROWS))
            headings, start = find_header(head)
            if headings:
                blocks = _blocks(chain(head[start:], rows), headings)
                yield Grid(headings, blocks, f"{name} sheet {title} row ", sheet=title)
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook ({error}). Save it again, without a password.") from None


def _blocks(rows: Iterator[Row], headings: list[str]) -> Iterator[pa.Table]:
    while some := list(islice(rows, min(MAX_ROWS, 500_000 // len(headings)))):
        yield block_of(some, headings)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # Fifteen digits are what a spreadsheet shows, and what it writes to CSV.
        return f"{cell:.15g}"
    if isinstance(cell, datetime | time):
        return cell.isoformat()
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
