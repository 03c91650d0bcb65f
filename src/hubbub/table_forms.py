"""A table as BI and GIS tools read it: one plain value in each cell, as JSON, XML or GeoJSON."""

import re
from collections.abc import Collection, Iterator
from datetime import date
from typing import Any
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import UsageError
from hubbub.table import Row, Table, to_json

_SIDES = ("west", "south", "east", "north")
_SEPARATOR = "; "
# A map with more keys than this stays one column of JSON, since no tool wants thousands of columns.
_MOST_KEYS = 200
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Any other letter is spelt as _xHHHH_, since parsers disagree about which ones a name may hold.
_UNUSUAL_LETTER = re.compile("[^A-Za-z0-9_.À-ÖØ-öø-ıΣ-ώА-яぁ-ゔァ-ヺ一-龥가-힣-]")


def flat(table: Table) -> Table:
    """Maps become a column for each key, such as `tags.line`, and lists of words become one text."""
    columns: dict[str, Any] = {}
    for name, column in zip(table.columns, table.arrow.columns, strict=True):
        columns.update(_flat_columns(name, column.combine_chunks()))
    return Table(pa.table(columns), table.about)


def _flat_columns(name: str, column: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    kind = column.type
    if pa.types.is_map(kind) and len(keys := column.keys.unique()) <= _MOST_KEYS:
        for key in keys.sort():
            yield from _flat_columns(f"{name}.{key.as_py()}", pc.map_lookup(column, key, "first"))
    elif pa.types.is_struct(kind):
        for field, values in zip(kind, column.flatten(), strict=True):
            yield from _flat_columns(f"{name}.{field.name}", values)
    elif pa.types.is_list(kind) and pa.types.is_string(kind.value_type):
        yield name, pc.binary_join(column.cast(pa.list_(pa.string())), _SEPARATOR)
    elif pa.types.is_nested(kind):
        values = column.to_pylist(maps_as_pydicts="lossy")
        yield name, pa.array([None if value is None else to_json(value) for value in values], pa.string())
    else:
        yield name, column


def json_array(rows: Iterator[Any]) -> Iterator[str]:
    yield "["
    for number, row in enumerate(rows):
        yield ("," if number else "") + to_json(row)
    yield "]"


def xml_lines(table: Table) -> Iterator[str]:
    """Takes a flat table. A missing value is an empty element."""
    names: list[str] = []
    for column in table.columns:
        name = re.sub(r"[^\w.-]+", "_", column).rstrip("_")
        name = _UNUSUAL_LETTER.sub(lambda letter: f"_x{ord(letter[0]):04X}_", name)
        name = name if name[:1].isalpha() else f"_{name}"
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<rows>\n'
    for row in table:
        cells = (f"<{name}>{_xml_text(value)}</{name}>" for name, value in zip(names, row.values(), strict=True))
        yield f"<row>{''.join(cells)}</row>\n"
    yield "</rows>\n"


def _xml_text(value: Any) -> str:
    if isinstance(value, str):
        return escape(_NOT_XML.sub("\ufffd", value), {"\r": "&#13;"})
    if isinstance(value, date):
        return value.isoformat()
    return "" if (text := to_json(value)) == "null" else text.strip('"')


def geojson_lines(table: Table) -> Iterator[str]:
    """Takes a flat table."""
    if len(table):
        check_located(table.columns)
    yield '{"type":"FeatureCollection","features":'
    yield from json_array(map(feature, table))
    yield "}"


def check_located(columns: Collection[str]) -> None:
    if not any(set(names) <= set(columns) for names in (("lat", "lon"), _SIDES)):
        raise UsageError("GeoJSON needs the columns lat and lon, or south, west, north and east.")


def feature(row: Row) -> dict[str, Any]:
    """A row with the four sides of a cell is a square, one with coordinates a point, and any other has no geometry."""
    return {"type": "Feature", "geometry": _geometry(row), "properties": row}


def _geometry(row: Row) -> dict[str, Any] | None:
    west, south, east, north = sides = [row.get(side) for side in _SIDES]
    if None not in sides:
        ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
        return {"type": "Polygon", "coordinates": [ring]}
    point = [row.get("lon"), row.get("lat")]
    return None if None in point else {"type": "Point", "coordinates": point}
