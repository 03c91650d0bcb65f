"""CSV and its relatives. Regular stretches go through Arrow; the rest is read row by row."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hubbub.errors import InputError, LimitError, UsageError
from hubbub.sources.tables.batches import MAX_RECORD_CHARACTERS, until_failure
from hubbub.sources.tables.grids import Grid, block_of, with_places
from hubbub.sources.tables.margins import HEAD_ROWS, Row, find_header, is_value
from hubbub.sources.tables.names import field_name, is_known, text_rank

SEPARATORS = "\t;,|"
# For a file of one column: no text holds it.
NO_SEPARATOR = "\x1e"
CHUNK_CHARACTERS = 2 * 2**20
DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*\n', re.IGNORECASE)
DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
UNFINISHED = "The row goes on in the next chunk."

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))


class Text:
    """Whole lines of a file, with a way to put some back."""

    def __init__(self, stream: BinaryIO, name: str, encoding: str | None) -> None:
        self.name = name
        self.line = 1
        self.pending = ""
        self.has_ended = False
        self.failures: list[InputError] = []
        buffered = stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(stream)  # type: ignore[type-var]
        self.encoding = encoding or json.detect_encoding(buffered.peek(4)[:4])
        try:
            self.reader = io.TextIOWrapper(buffered, self.encoding)
        except LookupError:
            raise UsageError(f"Unknown encoding {encoding!r}. Try --encoding windows-1252.") from None

    def take(self) -> str:
        try:
            chunk = "".join(until_failure(self._pieces(), self.failures))
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not {self.encoding} text ({error}). Name its encoding: "
                "for a file from Excel on Windows, that is usually --encoding windows-1252."
            ) from None
        if self.failures:
            chunk, self.has_ended = chunk[: chunk.rfind("\n") + 1], True
        chunk, self.pending = self.pending + chunk, ""
        if self.failures and not chunk:
            raise self.failures[0]
        return chunk if not chunk or chunk.endswith("\n") else chunk + "\n"

    def _pieces(self) -> Iterator[str]:
        """Small ones, so that damage to a compressed file costs few of the lines before it."""
        if self.failures:
            return
        size = min(CHUNK_CHARACTERS, 4096)
        yield from islice(iter(lambda: self.reader.read(size), ""), CHUNK_CHARACTERS // size)
        ending = self.reader.readline(MAX_RECORD_CHARACTERS)
        if len(ending) == MAX_RECORD_CHARACTERS:
            raise LimitError(f"{self.name} has a line of over {MAX_RECORD_CHARACTERS:,} characters.")
        self.has_ended = not ending
        yield ending


def delimited_grid(stream: BinaryIO, name: str, encoding: str | None) -> Grid:
    text = Text(stream, name, encoding)
    chunk = text.take().removeprefix("\ufeff")
    if declared := DECLARED_SEPARATOR.match(chunk):
        chunk, text.line = chunk[declared.end() :], 2
    lines = chunk.split("\n", 20 * HEAD_ROWS)
    separator = declared[1] if declared else find_separator(lines[:HEAD_ROWS])
    head = _head(lines[:-1], separator)
    headings, start = find_header(head[: HEAD_ROWS - 2])
    skipped = head[start].number if start < len(head) else len(lines) - 1
    text.line += skipped
    text.pending = "\n".join(lines[skipped:])
    blocks = _blocks(text, separator, headings) if headings else iter(())
    return Grid(headings, blocks, f"{name} line ", point_is_decimal=separator in (",", NO_SEPARATOR))


def _head(lines: list[str], separator: str) -> list[Row]:
    return list(islice(_rows(lines, 0, separator, 0, more_follows=False), HEAD_ROWS))


def find_separator(lines: list[str]) -> str:
    def regularity(separator: str) -> tuple[float, int]:
        rows = [row.cells for row in _head(lines, separator) if any(cell.strip() for cell in row.cells)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        width, count = max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))
        named = max((sum(map(is_known, cells)) for cells in rows[:10] if len(cells) > 1), default=0)
        return count / max(len(rows), 1) + (named > 0), width if separator != "," else min(width, 2)

    scores = {separator: regularity(separator) for separator in SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator])
    first = next((line for line in lines if line.strip()), "")
    is_one_heading = best not in first and text_rank(field_name(first)) is not None and len(first) < 30
    if best not in first and all(DECIMAL_COMMA.fullmatch(line) for line in lines if best in line):
        return NO_SEPARATOR
    return NO_SEPARATOR if scores[best][0] < (1.5 if is_one_heading else 0.3) else best


def looks_like_table(sample: bytes, name: str) -> bool:
    """Whether the start of a text file is rows of separated values, as opposed to prose."""
    if PurePath(name).suffix.lower() in (".csv", ".tsv", ".tab", ".psv"):
        return True
    content = sample.decode(json.detect_encoding(sample), errors="replace")
    lines = re.split(r"\r\n?|\n", content)[:HEAD_ROWS]
    rows = _head(lines[:-1] if len(lines) > 2 else lines, find_separator(lines))
    headings, start = find_header(rows)
    data = [row.cells for row in rows[start:] if any(row.cells)]
    regular = [cells for cells in data if len(cells) == len(headings)]
    if len(headings) < 2 or not regular or len(regular) < 0.7 * len(data):
        return False
    if any(len(heading.split()) > 5 or heading.endswith(".") for heading in headings):
        return sum(map(is_known, headings)) > 1
    has_values = any(all(map(is_value, column)) for column in zip(*regular[:10], strict=True))
    is_tight = not any(cell.startswith(" ") for cell in headings) and ", " not in lines[rows[start - 1].number]
    return any(map(is_known, headings)) or (has_values and len(regular) > 1) or (is_tight and len(regular) > 2)


def _blocks(text: Text, separator: str, headings: list[str]) -> Iterator[pa.Table]:
    while chunk := text.take():
        block = _regular_block(chunk, text.line, separator, len(headings))
        if block is not None:
            text.line += len(block)
            yield block
            continue
        lines = chunk.split("\n")[:-1]
        more_follows = not text.has_ended and len(chunk) < MAX_RECORD_CHARACTERS
        rows = list(_rows(lines, text.line, separator, len(headings), more_follows))
        used = len(lines)
        if rows and rows[-1].fault == UNFINISHED:
            used = rows.pop().number - text.line
            text.pending = "\n".join(lines[used:]) + "\n"
        text.line += used
        yield block_of(rows, headings)


def _regular_block(chunk: str, first_line: int, separator: str, width: int) -> pa.Table | None:
    """None unless each line is one row of the right width."""
    if not separator.isascii():
        return None
    if '"' in chunk:
        stop = f"\\x{ord(separator):02x}\\n"
        well_quoted = rf'\A(?:(?:"(?:[^"\n]|"")*"|[^"{stop}]*)[{stop}])*\z'
        if not pc.match_substring_regex(chunk, well_quoted).as_py():
            return None
    names = [str(number) for number in range(width)]
    content = chunk.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    nothing = pa.nulls(len(table), pa.string())
    return with_places(table.columns, pa.array(np.arange(len(table)) + first_line), nothing, nothing)


def _rows(lines: list[str], first_line: int, separator: str, width: int, more_follows: bool) -> Iterator[Row]:
    """A stray quote costs its own line and no other. With `more_follows`, an open quote ends the rows."""
    start = 0
    while start < len(lines):
        line = lines[start]
        if '"' not in line:
            yield Row(first_line + start, line.split(separator) if line else (), "", line)
            start += 1
            continue
        rest = (lines[index] + "\n" for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            cells = next(reader)
        except csv.Error as error:
            if more_follows and "end of data" in str(error):
                yield Row(first_line + start, (), UNFINISHED)
                return
        else:
            spanned = lines[start : start + reader.line_num]
            if len(spanned) == 1 or not _are_whole_rows(spanned, separator, len(cells), width):
                yield Row(first_line + start, cells, "", "\n".join(spanned))
                start += len(spanned)
                continue
        yield _loosely_quoted(first_line + start, line, separator, width)
        start += 1


def _are_whole_rows(lines: list[str], separator: str, found: int, width: int) -> bool:
    """Whether what reads as one quoted cell is several rows between two stray quotes."""
    if width and found != width:
        return True
    if found < 2 or any(line.count(separator) != found - 1 for line in lines):
        return False
    starts = [is_value(line.partition(separator)[0]) for line in lines]
    return all(starts) or (separator == "\t" and found > 2 and not any(starts))


def _loosely_quoted(number: int, line: str, separator: str, width: int) -> Row:
    literal = line.split(separator)
    is_balanced = line.replace('\\"', "").count('"') % 2 == 0
    if '\\"' in line and is_balanced:
        with suppress(csv.Error):
            return Row(number, next(csv.reader([line], delimiter=separator, escapechar="\\")), "", line)
    if separator in ("\t", NO_SEPARATOR):
        return Row(number, literal, "", line)
    if not is_balanced:
        return Row(number, (), "A quote is opened and never closed.", line)
    if width in (0, len(literal)):
        cells = [cell.strip() for cell in literal]
        return Row(number, [cell[1:-1] if cell[:1] == cell[-1:] == '"' else cell for cell in cells], "", line)
    # Quotes inside a quoted cell that were not doubled.
    cell = rf'\s*"(.*?)"\s*(?:{re.escape(separator)}|$)|([^{re.escape(separator)}]*)(?:{re.escape(separator)}|$)'
    return Row(number, [quoted or bare for quoted, bare in re.findall(cell, line)], "", line)
