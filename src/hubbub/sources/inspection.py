"""Takes a sample of a file, an API or a database, for `hubbub inspect`."""

import io
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from hubbub.errors import InputError, UsageError
from hubbub.settings import describe_faults
from hubbub.signal import Reject
from hubbub.sources.context import Context
from hubbub.sources.files.containers import COMPRESSION_SUFFIX, DECOMPRESSORS
from hubbub.sources.files.formats import recognise
from hubbub.sources.files.json_values import json_values
from hubbub.sources.files.streams import as_utf8, look_ahead, marked_encoding, seekable
from hubbub.sources.options import ReadOptions
from hubbub.sources.tables.batches import Batch
from hubbub.sources.tables.delimited import delimited_grid
from hubbub.sources.tables.elements import xml_objects
from hubbub.sources.tables.grids import block_batches, body
from hubbub.sources.tables.objects import object_batches
from hubbub.sources.tables.parquet import parquet_batches
from hubbub.sources.tables.proposal import Proposal, propose
from hubbub.sources.tables.workbooks import workbook_grids
from hubbub.sources.tables.wrappers import unwrapped

Settings = TypeVar("Settings", bound=BaseModel)

SAMPLE_RECORDS = 1_000


def inspect(target: str, context: Context, encoding: str | None = None, **settings: Any) -> Proposal:
    """`settings` are those of an `http` or an `sql` source."""
    options = ReadOptions(zone=context.zone, encoding=encoding)
    if target.lower().startswith(("http://", "https://")):
        from hubbub.sources.live.http.requests import Api
        from hubbub.sources.live.http.settings import HttpSettings

        reply = Api(_validated(HttpSettings, target, settings), context).get({})
        return _inspect_stream(io.BytesIO(reply.body), reply.address.rpartition("/")[2] or "reply", options)
    if "://" in target or settings.keys() & {"table", "query"}:
        from hubbub.sources.live.sql import SqlSettings
        from hubbub.sources.live.sql.database import relation
        from hubbub.sources.live.sql.poll import open_database

        sql = _validated(SqlSettings, target, settings)
        rows = open_database(sql, context).sample(relation(sql.table, sql.query), SAMPLE_RECORDS)
        name = sql.table or "The query"
        return _from_batches(object_batches((("", row) for row in rows), name), name, options)
    if target == "-":
        return _inspect_stream(sys.stdin.buffer, "stdin", options)
    try:
        with Path(target).open("rb") as file:
            return _inspect_stream(file, Path(target).name, options)
    except OSError as error:
        raise UsageError(f"{target} cannot be read: {error.strerror or error}.") from None


def _validated(kind: type[Settings], target: str, settings: dict[str, Any]) -> Settings:
    try:
        return kind.model_validate({"target": target, **settings})
    except ValidationError as error:
        raise UsageError(describe_faults(error).lstrip(": ")) from None


def _inspect_stream(stream: BinaryIO, name: str, options: ReadOptions) -> Proposal:
    head, stream = look_ahead(stream, lambda count: None)
    kind = recognise(head, name, options.encoding)
    if kind in DECOMPRESSORS:
        name = COMPRESSION_SUFFIX.sub("", name)
        head, stream = look_ahead(DECOMPRESSORS[kind](stream), lambda count: None)
        kind = recognise(head, name, options.encoding)
    if kind == "json":
        encoding = marked_encoding(head) or options.encoding
        found = json_values(as_utf8(stream, encoding) if encoding else stream, name)
        values = (value for value in found if not isinstance(value, Reject))
        first = list(islice(values, 1))
        records = islice(unwrapped(chain(first, values)), SAMPLE_RECORDS)
        return _from_batches(object_batches(records, name), name, options, first[0][1] if first else None)
    if kind in ("xml", "feed"):
        return _from_batches(object_batches(islice(xml_objects(stream, name), SAMPLE_RECORDS), name), name, options)
    if kind == "csv":
        grid = delimited_grid(stream, name, options.encoding)
        return _from_batches(block_batches(grid, body(grid), name), name, options)
    if kind not in ("parquet", "zip", "old office"):
        raise InputError(f"{name} holds no records with fields. Give a table, JSON or XML.")
    with seekable(stream, None) as file:
        if kind == "parquet":
            return _from_batches(parquet_batches(file, name, name), name, options)
        sheets = (block_batches(grid, body(grid), name) for grid in workbook_grids(file, name))
        return _from_batches(chain.from_iterable(sheets), name, options)


def _from_batches(batches: Iterator[Batch], name: str, options: ReadOptions, reply: Any = None) -> Proposal:
    if (batch := next(filter(len, batches), None)) is None:
        raise InputError(f"{name} holds no records to look at.")
    return propose(batch, name, options, reply)
