"""Excel and OpenDocument workbooks: each sheet is a table."""

import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from functools import reduce
from itertools import chain, islice
from typing import BinaryIO

import pyarrow as pa

from hubbub.errors import InputError, LimitError
from hubbub.sources.tables.batches import MAX_ROWS
from hubbub.sources.tables.grids import Grid, block_of
from hubbub.sources.tables.margins import HEAD_ROWS, Row, find_header
from hubbub.sources.tables.names import is_known

log = logging.getLogger(__name__)

# A sheet is held in memory whole, with every empty cell inside its corners.
MAX_CELLS = 50_000_000
NOTE_ROWS = 30
DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d+)"')


def workbook_grids(stream: BinaryIO, name: str) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    _check_size(stream, name)
    notes: list[Grid] = []
    has_table = False
    try:
        workbook = CalamineWorkbook.from_filelike(stream)
        titles = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for title in titles:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            if sheet.start is None:
                continue
            rows = (Row(number, list(map(_cell_text, row))) for number, row in enumerate(sheet.iter_rows(), 1))
            head = list(islice(rows, HEAD_ROWS))
            headings, start = find_header(head)
            if not headings:
                continue
            grid = Grid(
                headings, _blocks(chain(head[start:], rows), headings), f"{name} sheet {title} row ", sheet=title
            )
            if len(headings) == 1 and len(head) < NOTE_ROWS and not is_known(headings[0]):
                notes.append(grid)
            else:
                has_table = True
                yield grid
        for grid in notes:
            if has_table:
                log.warning("%s: left out the sheet %s, which holds notes and no table.", name, grid.sheet)
            else:
                yield grid
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook ({error}). Save it again, without a password.") from None


def _check_size(stream: BinaryIO, name: str) -> None:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(stream) as archive:
        for member in (part for part in archive.namelist() if part.startswith("xl/worksheets/")):
            with archive.open(member) as sheet:
                corner = DIMENSION.search(sheet.read(4096))
            columns = reduce(lambda count, letter: count * 26 + letter - 64, corner[1], 0) if corner else 0
            if corner and columns * int(corner[2]) > MAX_CELLS:
                raise LimitError(
                    f"A sheet of {name} reaches to cell {(corner[1] + corner[2]).decode()}, past the limit of "
                    f"{MAX_CELLS:,} cells. Delete its unused rows and columns, or save it as CSV."
                )
    stream.seek(0)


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
