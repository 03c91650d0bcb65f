"""One reading of a table or query."""

import pickle
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import msgspec
import sqlalchemy as sa

from hubbub.signal import Record
from hubbub.sources.context import Context
from hubbub.sources.live.rows import read_options
from hubbub.sources.live.sql.database import Database, Row, relation
from hubbub.sources.live.sql.watermark import Watermark
from hubbub.sources.network import SourceError
from hubbub.sources.reader import Checkpoint
from hubbub.sources.tables.identity import Occurrences
from hubbub.sources.tables.layout import Memory
from hubbub.sources.tables.mapping import read_mapping
from hubbub.sources.tables.reading import TableReader
from hubbub.sources.times import optional_time

if TYPE_CHECKING:
    from hubbub.sources.live.sql import SqlSettings

CHANGE_TIME = re.compile(r"(?i)(?:last_?|date_?)?(?:updated?|modified|changed)(?:_?(?:at|on|time|date|ts))?")


class Cursor(msgspec.Struct):
    memory: Memory = msgspec.field(default_factory=Memory)
    watermark: Watermark = msgspec.field(default_factory=Watermark)
    # When the last reading of all rows began.
    scanned: float = 0


def open_database(settings: "SqlSettings", context: Context) -> Database:
    return Database(settings.target, context.secret(settings.password_env) if settings.password_env else "")


def poll(settings: "SqlSettings", context: Context, saved: Any) -> Iterator[Record | Checkpoint]:
    cursor, began = msgspec.convert(saved or {}, Cursor), time.time()
    database, source = open_database(settings, context), relation(settings.table, settings.query)
    if not (sample := database.sample(source, 1)):
        return
    key = database.primary_key(settings.table) if settings.table else []
    column = _incremental_column(settings.incremental, sample[0], key)
    if column != cursor.watermark.column or 0 < settings.rescan < began - cursor.scanned:
        cursor.watermark, cursor.scanned = Watermark(column), began
    options = read_options(settings, context)
    if key and not options.id and not (options.mapping and read_mapping(options.mapping).id):
        options = msgspec.structs.replace(options, id=",".join(key))

    statement = sa.select(sa.text("*")).select_from(source)
    if column:
        rising: sa.ColumnClause[Any] = sa.column(column)
        statement = statement.order_by(rising)
        if (bound := cursor.watermark.bound(settings.overlap)) is not None:
            # Many tables leave `updated_at` empty until a row's first change.
            statement = statement.where(sa.or_(rising >= bound, rising.is_(None)))
    with closing(Occurrences()) as occurrences:
        table = TableReader(settings.table or context.name, options, occurrences, cursor.memory)
        cursor.memory, number = table.layout.memory, 0
        for rows in _spooled(database.chunks(statement)):
            table.mapper.join(rows, None, database.lookup)
            names = key or ([column] if column else [])
            places = (_place(row, names) or f"row {number + n}" for n, row in enumerate(rows, 1))
            yield from table.read_records(zip((f"{table.layout.name} {at}" for at in places), rows, strict=True))
            number += len(rows)
            if column:
                values = (row[column] for row in rows)
                cursor.watermark.advance(values, began, settings.overlap, table.layout.options.zone)
            yield Checkpoint(msgspec.to_builtins(cursor))


def _place(row: Row, names: list[str]) -> str:
    return " ".join(f"{name} {row[name]}" for name in names)


def _incremental_column(wanted: str, row: Row, key: list[str]) -> str:
    """Empty if there is none, and every poll reads all rows."""
    if wanted:
        if found := [name for name in row if name == wanted] or [n for n in row if n.lower() == wanted.lower()]:
            return found[0]
        raise SourceError(f"There is no column {wanted} for --incremental.", f"There are: {', '.join(row)}.")
    for name, value in row.items():
        is_sortable = not isinstance(value, str) or value[4:5] == "-"
        if CHANGE_TIME.fullmatch(name) and is_sortable and (value is None or optional_time(value)):
            return name
    return key[0] if len(key) == 1 and isinstance(row[key[0]], int) else ""


def _spooled(chunks: Iterator[list[Row]]) -> Iterator[list[Row]]:
    """Analysis is slow, and the database should not hold locks or a snapshot while it waits."""
    with tempfile.SpooledTemporaryFile(2**22) as file:
        count = 0
        for chunk in chunks:
            pickle.dump(chunk, file)
            count += 1
        file.seek(0)
        for _ in range(count):
            yield pickle.load(file)
