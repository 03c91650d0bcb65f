"""What every format is read into: rows as named columns of strings."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import InputError
from hubbub.signal import Reject

Item = TypeVar("Item")

MAX_ROWS = 50_000
MAX_COLUMNS = 2_000
MAX_RECORD_CHARACTERS = 16 * 2**20
MAX_NESTING = 64
# Ends each value of a cell that holds a list.
LIST_MARK = "\x1f"
POINT_NAME = re.compile(r"(?:coords?|coordinates|lat_?lo?ng?|location|geo|geom|geometry|gps|point|position)$")
DEGREES = r"-?\d{1,3}\.\d+"
WELL_KNOWN_POINT = rf"^POINT ?\((?P<lon>{DEGREES}) (?P<lat>{DEGREES})\)$"
PAIR = rf"^[(\[]?(?P<lat>{DEGREES}), ?(?P<lon>{DEGREES})[)\]]?$"
BLANKS = pa.array(["", "null", "NULL", "\\N", "NaN", "#N/A"])


@dataclass
class Batch:
    # Trimmed, with null for an empty cell.
    columns: dict[str, pa.Array]
    raw: pa.Array
    # A row's position is the prefix and its place, such as `a.csv line ` and 12.
    prefix: str
    places: Sequence[object] | pa.Array
    rejects: list[Reject] = field(default_factory=list)
    # Whether the format rules out a point between thousands, as JSON does.
    point_is_decimal: bool = True
    # Columns of the signals that are settled already, such as the ids of rows that are mapped again.
    given: dict[str, pa.Array] = field(default_factory=dict)
    kept_tags: dict[str, pa.Array] = field(default_factory=dict)
    # The columns that a mapping has used, which are no part of the rest.
    mapped: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        """A point written in one cell becomes two columns."""
        for name in filter(POINT_NAME.search, list(self.columns)):
            # Under this name, brackets mean GeoJSON's order about as often as not.
            is_unclear = name.endswith("coordinates") and may_contain(self.columns[name], b"[")
            for pattern in (WELL_KNOWN_POINT,) if is_unclear else (WELL_KNOWN_POINT, PAIR):
                points = pc.extract_regex(self.columns[name], pattern)
                if points.null_count < len(points) and f"{name}.lat" not in self.columns:
                    self.columns |= {f"{name}.{part}": pc.struct_field(points, part) for part in ("lat", "lon")}
                    self.columns[name] = pc.if_else(points.is_null(), self.columns[name], None)

    def __len__(self) -> int:
        return len(self.raw)

    def position(self, row: int) -> str:
        return f"{self.prefix}{self.places[row]}"


def until_failure(items: Iterable[Item], failures: list[InputError]) -> Iterator[Item]:
    """Damage ends the items like any other end, so that those before it can load before it is raised."""
    try:
        yield from items
    except InputError as error:
        failures.append(error)


def _content(values: pa.Array) -> bytes:
    data = values.buffers()[2]
    return b"" if data is None else bytes(data)


def may_contain(values: pa.Array, characters: bytes) -> bool:
    """A quick look at a whole column, which spares most columns a pass over each value."""
    content = _content(values)
    return any(character in content for character in characters)


def each_distinct(values: pa.Array, function: Callable[[str], str | None]) -> pa.Array:
    encoded = values.dictionary_encode()
    results = [function(value) for value in encoded.dictionary.to_pylist()]
    return pa.array(results, pa.string()).take(encoded.indices)


def cleaned(values: pa.Array) -> pa.Array:
    """The same cell, whichever system saved it."""
    content = _content(values)
    if not content.isascii():
        values = each_distinct(values, lambda text: unicodedata.normalize("NFC", text).replace("\xa0", " "))
    if b"\r" in content:
        values = pc.replace_substring_regex(values, r"\r\n?", "\n")
    values = pc.ascii_trim(values, " \t\n\0")
    blank = pc.is_in(values, BLANKS)
    return pc.if_else(blank, None, values) if blank.true_count else values


def map_column(columns: dict[str, pa.Array], rows: int, lists: bool = False) -> pa.Array:
    """One map per row, from each column's name to its value, without the nulls."""
    names = sorted(columns)
    present = np.empty((rows, len(names)), dtype=bool)
    for index, name in enumerate(names):
        present[:, index] = columns[name].is_valid().to_numpy(zero_copy_only=False)
    row, column = np.nonzero(present)
    values = pa.concat_arrays([columns[name] for name in names]).take(column * rows + row)
    if lists:
        values = pc.split_pattern(pc.ascii_rtrim(values, LIST_MARK), LIST_MARK)
    offsets = np.concatenate(([0], np.cumsum(present.sum(axis=1)))).astype(np.int32)
    return pa.MapArray.from_arrays(offsets, pa.array(names, pa.string()).take(column), values)
