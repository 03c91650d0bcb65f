"""What an operation returns, as an HTTP reply."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, Literal

import msgspec
import pyarrow as pa
from fastapi import Response
from fastapi.responses import StreamingResponse

from hubbub.errors import UsageError
from hubbub.table import Table
from hubbub.table_forms import flat, geojson_lines, json_array, xml_lines

Form = Literal["json", "jsonl", "csv", "xml", "geojson"]
MEDIA_TYPES: dict[Form, str] = {
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "csv": "text/csv",
    "xml": "application/xml",
    "geojson": "application/geo+json",
}
_LINES_AT_ONCE = 2000


def _plain(value: Any) -> Any:
    if isinstance(value, Table):
        return value.about | {"rows": list(value)}
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _shown(value: Any) -> Any:
    """The encoder would take a Table for a dataclass, and never ask `_plain`."""
    if isinstance(value, dict):
        return {key: _shown(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shown(item) for item in value]
    return _plain(value) if isinstance(value, Table) else value


_JSON = msgspec.json.Encoder(enc_hook=_plain, decimal_format="number")


def json_reply(value: Any, status: int = 200) -> Response:
    return Response(_JSON.encode(_shown(value)), status, media_type="application/json")


def table_reply(table: Table, form: Form, *, bare: bool = False) -> Response:
    """JSON is the rows with what is known about them, or if `bare`, an array of flat rows."""
    try:
        table.arrow.validate(full=True)
    except pa.ArrowInvalid:
        raise UsageError("The result holds bytes that are not text. Select them with hex().") from None
    chunks = _chunks(_lines(table, form, bare))
    first = next(chunks, b"")  # a fault shows here, while it can still be an error reply
    if len(table) < _LINES_AT_ONCE // 2:
        return Response(first, media_type=MEDIA_TYPES[form])
    return StreamingResponse(chain([first], chunks), media_type=MEDIA_TYPES[form])


def _lines(table: Table, form: Form, bare: bool) -> Iterable[str]:
    if form == "jsonl":
        return table.json_lines()
    if form == "json" and not bare:
        about = _JSON.encode(_shown({key: value for key, value in table.about.items() if key != "rows"})).decode()
        return chain([about[:-1], "," if len(about) > 2 else "", '"rows":'], json_array(iter(table)), ["}"])
    rows = flat(table)
    if form == "json":
        return json_array(iter(rows))
    return rows.csv_lines() if form == "csv" else xml_lines(rows) if form == "xml" else geojson_lines(rows)


def _chunks(lines: Iterable[str]) -> Iterator[bytes]:
    remaining = iter(lines)
    while chunk := "".join(islice(remaining, _LINES_AT_ONCE)):
        yield chunk.encode()
