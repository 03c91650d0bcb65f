"""Excel workbooks. What is past Excel's limits goes on in further sheets."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

from hubbub.export.files.forms import Writer
from hubbub.export.results import plain
from hubbub.table import Table

ROWS_IN_A_SHEET = 1_048_576
# In UTF-16 units, of which an emoji takes two.
_LONGEST_CELL = 32_767
# Excel keeps 15 digits of a number, and has no days before 1900.
_LARGEST_EXACT, _FIRST_YEAR = 10**15 - 1, 1901
_LONG_TEXTS = "long texts"


class _Sheets:
    """One table, in as many sheets as it takes."""

    def __init__(self, book: Any, name: str, header: Sequence[str]) -> None:
        self._book, self._name, self._header = book, name[:26], header
        self._formats = {
            datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            date: book.add_format({"num_format": "yyyy-mm-dd"}),
        }
        self.count = 0
        self._start()

    def _start(self) -> None:
        self.count += 1
        self.sheet = self._book.add_worksheet(self._name + (f" {self.count}" if self.count > 1 else ""))
        self.sheet.freeze_panes(1, 0)
        self.sheet.set_column(0, len(self._header), 20)
        self.rows = 0
        self.add(self._header)

    def add(self, values: Iterable[Any]) -> None:
        if self.rows == ROWS_IN_A_SHEET:
            self._start()
        for column, value in enumerate(values):
            if value is not None:
                self._put(column, value)
        self.rows += 1

    def _put(self, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self.sheet.write_boolean(self.rows, column, value)
        elif isinstance(value, int | Decimal) and -_LARGEST_EXACT <= value <= _LARGEST_EXACT:
            self.sheet.write_number(self.rows, column, value)
        elif isinstance(value, float) and math.isfinite(value):
            self.sheet.write_number(self.rows, column, float(value))
        elif isinstance(value, date) and value.year >= _FIRST_YEAR:
            self.sheet.write_datetime(self.rows, column, value, self._formats[type(value)])
        elif (text := str(value)).startswith("<r>") and text.endswith("</r>"):
            # The library would take this for its own markup, and write it unescaped.
            self.sheet.write_rich_string(self.rows, column, text[0], text[1], text[2:])
        else:
            self.sheet.write_string(self.rows, column, text)


class Workbook(Writer):
    def __init__(self, path: Path, name: str, schema: pa.Schema) -> None:
        import xlsxwriter

        self._book = xlsxwriter.Workbook(path, {"constant_memory": True, "remove_timezone": True, "use_zip64": True})
        self._sheets = _Sheets(self._book, name, schema.names)
        self._long_texts: _Sheets | None = None

    def write(self, rows: pa.Table) -> None:
        for row in Table(plain(rows)):
            long = {
                name: parts
                for name, value in row.items()
                if isinstance(value, str) and len(value) > _LONGEST_CELL // 2 and len(parts := _parts(value)) > 1
            }
            self._sheets.add((row | {name: parts[0] for name, parts in long.items()}).values())
            for name, parts in long.items():
                self._go_on(name, parts)

    def _go_on(self, column: str, parts: list[str]) -> None:
        if self._long_texts is None:
            self._long_texts = _Sheets(self._book, _LONG_TEXTS, ("sheet", "row", "column", "part", "text"))
        for number, part in enumerate(parts[1:], 2):
            self._long_texts.add((self._sheets.sheet.name, self._sheets.rows, column, number, part))

    def close(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None

    def notes(self) -> list[str]:
        said = {
            f"its rows are in {self._sheets.count} sheets, since Excel limits one.": self._sheets.count > 1,
            f"texts that are too long for a cell go on in the sheet `{_LONG_TEXTS}`.": self._long_texts,
        }
        return [note for note, applies in said.items() if applies]


def _parts(text: str) -> list[str]:
    if len(text.encode("utf-16-le")) <= 2 * _LONGEST_CELL:
        return [text]
    return [text[start : start + _LONGEST_CELL // 2] for start in range(0, len(text), _LONGEST_CELL // 2)]
