"""Read-only access to a user's database."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from hubbub.errors import UsageError
from hubbub.sources.network import SourceError
from hubbub.sources.secrets import masked

Row = dict[str, Any]

DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}
EXTRAS = {"psycopg": "postgresql", "pymysql": "mysql"}
MYSQL_SETUP = ("SET time_zone = '+00:00'", "START TRANSACTION READ ONLY")
SESSION_SETUP = {"postgresql": ("SET TRANSACTION READ ONLY",), "mysql": MYSQL_SETUP, "mariadb": MYSQL_SETUP}
CONNECT_SECONDS = 15
MYSQL_TIMESTAMP = 7
CHUNK_ROWS = 5_000
KEYS_AT_ONCE = 500


def database_url(target: str) -> sa.URL:
    try:
        url = sa.make_url(target) if "://" in target else sa.URL.create("sqlite", database=target)
    except (sa.exc.ArgumentError, ValueError):
        raise UsageError("That is not a database's address. Write it as postgresql://user@host/db.") from None
    if url.get_backend_name() != "sqlite":
        return url
    path = Path(url.database or "").expanduser().resolve()
    if not path.is_file():
        raise UsageError(f"There is no SQLite file at {path}.")
    return url.set(database=str(path))


def table_named(name: str) -> sa.TableClause:
    schema, _, table = name.rpartition(".")
    return sa.table(table, schema=schema or None)


def relation(table: str, query: str) -> sa.FromClause:
    if table:
        return table_named(table)
    # The colon would start a parameter, and a last comment would take the closing bracket with it.
    return sa.text(query.strip().rstrip(";").replace(":", r"\:") + "\n").columns().subquery("chosen")


class Database:
    def __init__(self, target: str, password: str = "") -> None:
        url = database_url(target)
        self.name = url.database or url.host or "the database"
        url = url.set(drivername=DRIVERS.get(url.drivername, url.drivername), password=password or None)
        options: dict[str, Any] = {"poolclass": sa.NullPool, "hide_parameters": True}
        if url.get_backend_name() == "sqlite":
            options["creator"] = partial(sqlite3.connect, f"{Path(self.name).as_uri()}?mode=ro", uri=True)
        elif url.get_backend_name() in SESSION_SETUP and "connect_timeout" not in url.query:
            options["connect_args"] = {"connect_timeout": CONNECT_SECONDS}
        try:
            self._engine = sa.create_engine(url, **options)
        except (ImportError, sa.exc.NoSuchModuleError) as error:
            extra = EXTRAS.get(getattr(error, "name", ""))
            remedy = f'Install it with: pip install ".[{extra}]"' if extra else "Install its package."
            raise SourceError(f"There is no driver for {url.drivername}.", remedy) from None

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        remedy = "Check that the server is running, and the address, the user and --password-env."
        try:
            with self._engine.connect() as connection:
                for statement in SESSION_SETUP.get(connection.dialect.name, ()):
                    connection.exec_driver_sql(statement)
                remedy = "Check the names of the table and its columns, and that the user may read them."
                yield connection
        except sa.exc.NoSuchTableError as error:
            raise SourceError(f"{self.name} has no table {error}.", "Check --table.") from None
        except sa.exc.SQLAlchemyError as error:
            cause = masked(str(getattr(error, "orig", error))).strip().partition("\n")[0]
            raise SourceError(f"{self.name}: {cause[:300].rstrip('.')}.", remedy) from None

    def primary_key(self, name: str) -> list[str]:
        table = table_named(name)
        with self._connection() as connection:
            return sa.inspect(connection).get_pk_constraint(table.name, table.schema)["constrained_columns"]

    def sample(self, source: sa.FromClause, rows: int) -> list[Row]:
        statement = sa.select(sa.text("*")).select_from(source).limit(rows)
        return [row for chunk in self.chunks(statement) for row in chunk]

    def lookup(self, table: str, key: str, values: list[Any]) -> Iterator[Row]:
        for start in range(0, len(values), KEYS_AT_ONCE):
            wanted = sa.column(key).in_(values[start : start + KEYS_AT_ONCE])
            for chunk in self.chunks(sa.select(sa.text("*")).select_from(table_named(table)).where(wanted)):
                yield from chunk

    def chunks(self, statement: sa.Select[Any]) -> Iterator[list[Row]]:
        with self._connection() as connection:
            result = connection.execution_options(stream_results=True).execute(statement)
            names = list(result.keys())
            if repeated := next((name for name in names if names.count(name) > 1), None):
                raise SourceError(f"The query has two columns named {repeated}.", "Rename one with AS.")
            is_mysql = connection.dialect.name in ("mysql", "mariadb")
            # MySQL gives these in the session's zone, and does not say so.
            in_utc = [name for name, kind, *_ in result.cursor.description if kind == MYSQL_TIMESTAMP]
            for part in result.partitions(CHUNK_ROWS):
                rows = [dict(zip(names, row, strict=True)) for row in part]
                yield [_from_mysql(row, in_utc) for row in rows] if is_mysql else rows


def _from_mysql(row: Row, in_utc: list[str]) -> Row:
    for name, value in row.items():
        if isinstance(value, datetime) and name in in_utc:
            row[name] = value.replace(tzinfo=UTC)
        elif isinstance(value, timedelta):
            row[name] = str(value)
    return row
