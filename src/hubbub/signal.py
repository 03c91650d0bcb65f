"""The one record that everything becomes, and what else a reader can hand to the pipeline."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import Any

import msgspec
import pyarrow as pa
from xxhash import xxh3_64_intdigest

# As a version: the service gives no edit time, so the record that arrives last wins.
LATEST = -1
# The times that the store can hold, and what is said of any other.
YEARS = range(1900, 2262)
OUTSIDE_YEARS = f"Its time is not between {YEARS[0]} and {YEARS[-1]}."


class Location(msgspec.Struct, frozen=True):
    lat: float
    lon: float
    # coordinates, place, text or profile
    origin: str = "coordinates"
    # point, town, region or country
    precision: str = "point"
    name: str = ""
    country: str = ""


class Stated(msgspec.Struct, frozen=True):
    """Entities (type, text) and facts (type, roles) that a record gives in fields of their own."""

    entities: list[tuple[str, str]] = []
    facts: list[tuple[str, dict[str, str]]] = []


class Signal(msgspec.Struct, kw_only=True):
    """`id` is a namespace and the service's own id, such as `twitter:20`."""

    id: str
    source: str
    # post, article, document, or any name for rows and ticks
    type: str
    # With its zone. None means when it was first received.
    time: datetime | None = None
    title: str = ""
    text: str = ""
    url: str = ""
    author: str = ""
    lang: str = ""
    tags: dict[str, list[str]] = {}
    metrics: dict[str, float] = {}
    location: Location | None = None
    raw: str = ""
    # When it was edited, in Unix microseconds; 0 if never; or LATEST.
    version: int = 0
    # Ids whose deletion erases this signal too: the original of a repost, the ids of its edits.
    erased_with: list[str] = []
    stated: Stated | None = None

    def digest(self) -> int:
        """Tells one content from another under the same id and version. The higher one wins."""
        if self.version == LATEST:
            content = (self.time, self.title, self.text, self.url, self.author, self.tags, self.metrics)
            return xxh3_64_intdigest(msgspec.json.encode((content, self.location), order="sorted"))
        # Counts of likes and followers drift between fetches, and are no edit. A full text beats a cut one.
        words = f"{self.title}\n{self.text}".encode()
        return min(len(words), 0xFFFF) << 48 | xxh3_64_intdigest(words) >> 16


class Deletion(msgspec.Struct, frozen=True):
    """Erases an id for good, even before it arrives. A `prefix` erases the stored ids that start so."""

    id: str
    prefix: bool = False


class Amendment(msgspec.Struct, frozen=True):
    """A network's notice about one post, or about all of an author's. It also holds for those that arrive later."""

    network: str
    id: str = ""
    author_id: str = ""
    # Posts lose their location, up to the one with this number.
    unlocated_up_to: int = 0
    withheld_in: tuple[str, ...] = ()


class Reject(msgspec.Struct, frozen=True):
    source: str
    # Where to look, such as `tweets.jsonl line 12`.
    position: str
    cause: str
    raw: str = ""


LOCATION_FIELDS = {
    "lat": pa.float64(),
    "lon": pa.float64(),
    "location_origin": pa.string(),
    "location_precision": pa.string(),
    "place": pa.string(),
    "country": pa.string(),
}

# Signals in bulk. A table may leave out any column but id, source and type; only time, lat and lon hold nulls.
SIGNAL_SCHEMA = pa.schema(
    {
        **dict.fromkeys(("id", "source", "type", "title", "text", "url", "author", "lang", "raw"), pa.string()),
        "time": pa.timestamp("us", "UTC"),
        "tags": pa.map_(pa.string(), pa.list_(pa.string())),
        "metrics": pa.map_(pa.string(), pa.float64()),
        "version": pa.int64(),
        "erased_with": pa.list_(pa.string()),
        "digest": pa.uint64(),
        "stated": pa.string(),  # as JSON
        **LOCATION_FIELDS,
    }
)

# What readers yield: single records, or a table of signals where speed matters.
Record = Signal | Deletion | Amendment | Reject | pa.Table


def location_row(location: Location | None) -> tuple[float | str | None, ...]:
    return (None, None, "", "", "", "") if location is None else msgspec.structs.astuple(location)


def signal_table(signals: Sequence[Signal]) -> pa.Table:
    columns = {name: [getattr(signal, name) for signal in signals] for name in Signal.__struct_fields__}
    columns["digest"] = [signal.digest() for signal in signals]
    columns["stated"] = [msgspec.json.encode(stated) if stated else "" for stated in columns["stated"]]
    locations = [location_row(location) for location in columns.pop("location")]
    for index, name in enumerate(LOCATION_FIELDS):
        columns[name] = [location[index] for location in locations]
    return pa.table(columns, schema=SIGNAL_SCHEMA)


def table_signals(table: pa.Table) -> list[Signal]:
    columns = {name: _values(table[name]) for name in table.column_names if name in Signal.__struct_fields__}
    if "stated" in columns:
        columns["stated"] = [msgspec.json.decode(text, type=Stated) if text else None for text in columns["stated"]]
    signals = [Signal(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]
    if "lat" in table.column_names and table["lat"].null_count < len(table):
        places = with_all_columns(table).select(LOCATION_FIELDS)
        for signal, (lat, lon, *rest) in zip(signals, zip(*map(_values, places.columns), strict=True), strict=True):
            if lat is not None:
                signal.location = Location(lat, lon, *(part or "" for part in rest))
    return signals


def _values(column: pa.ChunkedArray) -> list[Any]:
    if not pa.types.is_map(column.type):
        return list(column.to_pylist())
    # Arrow's own conversion of maps is ten times slower than this.
    rows = column.cast(pa.list_(column.type.field(0))).combine_chunks()
    keys, items = (field.to_pylist() for field in rows.flatten().flatten())
    entries = zip(keys, items, strict=True)
    return [dict(islice(entries, length or 0)) for length in rows.value_lengths().to_pylist()]


def with_all_columns(table: pa.Table) -> pa.Table:
    """Fills in what a reader left out. Columns that are not the schema's stay."""
    for field in SIGNAL_SCHEMA:
        if field.name not in table.column_names:
            empty = None if field.name in ("time", "lat", "lon") else _empty_value(field.type)
            table = table.append_column(field, pa.repeat(pa.scalar(empty, field.type), len(table)))
    extra = [field for field in table.schema if field.name not in SIGNAL_SCHEMA.names]
    schema = pa.schema([*SIGNAL_SCHEMA, *extra])
    return table.select(schema.names).cast(schema)


def _empty_value(kind: pa.DataType) -> object:
    return "" if pa.types.is_string(kind) else 0 if pa.types.is_integer(kind) else []
