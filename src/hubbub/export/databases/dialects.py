"""One transaction in a user's database, in which only tables that carry hubbub's mark are touched."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh32_hexdigest

from hubbub.errors import HubbubError
from hubbub.export.databases.binary_copy import copy_data
from hubbub.export.layout import DAY, FLAG, KEY, NUMBER, TEXT, TIME, WHOLE, Column, Layout

# In a table's comment, so that it goes when the table goes: the table, the workspace, and a hash of the columns.
_MARK = re.compile(r"\[hubbub (?P<table>\w+) (?P<owner>\w+) (?P<shape>\w+)\]")
_KEYS_AT_ONCE = 5_000
_TYPES = {WHOLE: "integer", KEY: "bigint", NUMBER: "double precision", FLAG: "boolean", DAY: "date", TEXT: "text"}


class Database(ABC):
    types: ClassVar[dict[pa.DataType, str]]
    # Gives each table's name, and its comment.
    comments_sql: ClassVar[str]
    setup: ClassVar[tuple[str, ...]]
    quotation_mark = '"'

    def __init__(self, connection: Any, name: str, owner: str, prefix: str) -> None:
        self._connection, self._cursor = connection, connection.cursor()
        self._name, self._owner, self._prefix = name, owner, prefix
        self._created: Sequence[Layout] = ()
        for statement in self.setup:
            self.run(statement)

    def run(self, sql: str) -> int:
        self._cursor.execute(sql)
        return int(self._cursor.rowcount)

    def rows(self, sql: str) -> Sequence[tuple[Any, ...]]:
        self.run(sql)
        return self._cursor.fetchall()  # type: ignore[no-any-return]

    def quoted(self, *names: str) -> str:
        mark = self.quotation_mark
        return ", ".join(mark + name.replace(mark, 2 * mark) + mark for name in names)

    def table(self, name: str) -> str:
        return self.quoted(self._prefix + name)

    def with_keys(self, statement: str, column: str, keys: Sequence[int]) -> Iterable[str]:
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            yield f"{statement} WHERE {column} IN ({','.join(map(str, keys[start : start + _KEYS_AT_ONCE]))})"

    def provide(self, layouts: Sequence[Layout], replace: bool) -> None:
        """Keeps the tables if they are all there as they should be, and else makes them anew."""
        comments = {name.lower(): comment or "" for name, comment in self.rows(self.comments_sql)}
        present = [layout for layout in layouts if self._prefix + layout.name in comments]
        for layout in present:
            name = self._prefix + layout.name
            if not (mark := _MARK.search(comments[name])) or mark["table"] != name:
                raise HubbubError(
                    f"{self._name} has a table {name} that hubbub did not create. Nothing was changed. "
                    "Give hubbub's tables other names with --prefix, or use another database."
                )
            if mark["owner"] != self._owner and not replace:
                raise HubbubError(
                    f"The table {name} in {self._name} holds another workspace's export. "
                    "Use --prefix to keep both, or --replace to take its place."
                )
        if replace or not all(self._mark(one) in comments.get(self._prefix + one.name, "") for one in layouts):
            for layout in reversed(present):
                self.run(f"DROP TABLE {self.table(layout.name)}")
            for layout in layouts:
                self._create(layout)
            self._created = layouts

    def _mark(self, layout: Layout) -> str:
        shape = repr(([(column.name, str(column.type)) for column in layout.columns], layout.key))
        return f"[hubbub {self._prefix}{layout.name} {self._owner} {xxh32_hexdigest(shape.encode())}]"

    def _comment(self, layout: Layout) -> str:
        return _literal(f"{layout.about} {self._mark(layout)}")

    def _column(self, column: Column) -> str:
        return f"{self.quoted(column.name)} {'varchar(32)' if column.short else self.types[column.type]}"

    def _primary_key(self, layout: Layout) -> list[str]:
        return [f"PRIMARY KEY ({self.quoted(*layout.key)})"] if layout.key else []

    def _foreign_keys(self, layout: Layout) -> list[str]:
        return [
            f"FOREIGN KEY ({column.name}) REFERENCES {self.table(column.refers)} ({column.name})"
            for column in layout.columns
            if column.refers
        ]

    @abstractmethod
    def _create(self, layout: Layout) -> None: ...

    def _complete(self, layout: Layout) -> None:  # noqa: B027
        """Adds to a new table what is quicker to add once it is full."""

    @abstractmethod
    def encoded(self, rows: pa.Table) -> Any:
        """What `insert` takes. It does not use the connection, so another thread may call it."""

    def insert(self, layout: Layout, encoded: Any) -> None:
        slots = ", ".join("?" * len(layout.columns))
        self._cursor.executemany(f"INSERT INTO {self._into(layout)} VALUES ({slots})", encoded)

    def _into(self, layout: Layout) -> str:
        return f"{self.table(layout.name)} ({self.quoted(*layout.schema.names)})"

    def commit(self) -> None:
        for layout in self._created:
            self._complete(layout)
        self._connection.commit()


def _literal(text: str) -> str:
    """For hubbub's own descriptions."""
    return "'" + text.replace("'", "''") + "'"


def _tuples(rows: pa.Table) -> list[tuple[Any, ...]]:
    """Times are in UTC. Neither MySQL nor SQLite has a number for what is not one."""
    columns = []
    for column in rows.columns:
        if column.type in (TIME, DAY):
            column = column.cast(pa.timestamp("us") if column.type == TIME else DAY).cast(TEXT)
        elif column.type == NUMBER:
            column = pc.if_else(pc.is_finite(column), column, None)
        columns.append(column.to_pylist())
    return list(zip(*columns, strict=True))


class PostgreSQL(Database):
    types: ClassVar = _TYPES | {TIME: "timestamptz"}
    comments_sql = """
        SELECT relname, obj_description(c.oid, 'pg_class') FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = current_schema() AND relname = lower(relname)"""
    # A plan for checking keys is kept, and one made for a small table would read it all for each new row.
    setup = (
        "SET client_encoding = 'UTF8'",
        "SET LOCAL enable_seqscan = off",
        "SET LOCAL jit = off",
        "SET LOCAL maintenance_work_mem = '256MB'",
    )

    def _create(self, layout: Layout) -> None:
        table = self.table(layout.name)
        columns = (self._column(one) + " NOT NULL" * (one.name in layout.key) for one in layout.columns)
        statements = [
            f"CREATE TABLE {table} ({', '.join(columns)})",
            f"COMMENT ON TABLE {table} IS {self._comment(layout)}",
            *(f"COMMENT ON COLUMN {table}.{one.name} IS {_literal(one.about)}" for one in layout.columns if one.about),
        ]
        self.run(";".join(statements))

    def _complete(self, layout: Layout) -> None:
        # NOT VALID skips a check of the rows that were just written. It applies to all later ones.
        keys = [*self._primary_key(layout), *(f"{key} NOT VALID" for key in self._foreign_keys(layout))]
        for key in keys:
            self.run(f"ALTER TABLE {self.table(layout.name)} ADD {key}")
        for index in layout.indexes:
            self.run(f"CREATE INDEX ON {self.table(layout.name)} ({self.quoted(*index)})")

    def encoded(self, rows: pa.Table) -> Any:
        return copy_data(rows)

    def insert(self, layout: Layout, encoded: Any) -> None:
        options = "FORMAT binary" + (", FREEZE" if self._created else "")
        with self._cursor.copy(f"COPY {self._into(layout)} FROM STDIN ({options})") as copy:
            for part in encoded:
                copy.write(part)


class MySQL(Database):
    types: ClassVar = _TYPES | {TIME: "datetime(6)", TEXT: "longtext"}
    comments_sql = "SELECT table_name, table_comment FROM information_schema.tables WHERE table_schema = DATABASE()"
    setup = ("SET NAMES utf8mb4", "SET autocommit = 0", "SET foreign_key_checks = 0")
    quotation_mark = "`"

    def _create(self, layout: Layout) -> None:
        """This commits, so readers see the new table, empty, until the export ends."""
        parts = [
            *(f"{self._column(column)} COMMENT {_literal(column.about)}" for column in layout.columns),
            *self._primary_key(layout),
            *(f"INDEX ({self.quoted(*index)})" for index in layout.indexes),
            *self._foreign_keys(layout),
        ]
        options = f"ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin COMMENT {self._comment(layout)}"
        self.run(f"CREATE TABLE {self.table(layout.name)} ({', '.join(parts)}) {options}")

    def encoded(self, rows: pa.Table) -> Any:
        return _tuples(rows)

    def insert(self, layout: Layout, encoded: Any) -> None:
        slots = ", ".join(["%s"] * len(layout.columns))
        self._cursor.executemany(f"INSERT INTO {self._into(layout).replace('%', '%%')} VALUES ({slots})", encoded)


class SQLite(Database):
    types: ClassVar = _TYPES | {TIME: "timestamp", KEY: "integer", NUMBER: "real"}
    comments_sql = "SELECT name, sql FROM sqlite_master"
    setup = ("PRAGMA secure_delete = ON", "PRAGMA cache_size = -200000")

    def __init__(self, connection: Any, name: str, owner: str, prefix: str) -> None:
        super().__init__(connection, name, owner, prefix)
        if not self.rows(self.comments_sql):
            self.rows("PRAGMA journal_mode = WAL")  # readers then go on while an export runs
        self.run("BEGIN IMMEDIATE")

    def _create(self, layout: Layout) -> None:
        parts = [*map(self._column, layout.columns), *self._primary_key(layout), *self._foreign_keys(layout)]
        self.run(f"CREATE TABLE {self.table(layout.name)} (/* {self._comment(layout)} */ {', '.join(parts)})")

    def _complete(self, layout: Layout) -> None:
        for index in layout.indexes:
            name = self.table(f"{layout.name}_by_{index[0]}")
            self.run(f"CREATE INDEX {name} ON {self.table(layout.name)} ({self.quoted(*index)})")

    def encoded(self, rows: pa.Table) -> Any:
        return _tuples(rows)
