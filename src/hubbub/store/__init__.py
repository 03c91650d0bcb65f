"""The store: ClickHouse, embedded in whichever process opened the workspace first."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
from filelock import FileLock

from hubbub.errors import StoreError
from hubbub.settings import Settings
from hubbub.store.connection import Connection, Parameters, Tables, explained
from hubbub.store.ownership import Ownership
from hubbub.store.schema import bring_up_to_date
from hubbub.store.sharing import OwnerGoneError
from hubbub.store.state import State

T = TypeVar("T")
_ATTEMPTS = 8


class Store:
    """Safe to share between threads. Its methods are those of `Connection`."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        with explained():
            folder.mkdir(mode=0o700, exist_ok=True)
        self.folder = folder
        self.zone = settings.timezone
        self.state = State(self)
        self._provider = Ownership(folder, settings.store)
        self._idle: list[Connection] = []
        self._pool_lock = threading.Lock()
        try:
            bring_up_to_date(self)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _borrowed(self) -> Iterator[Connection]:
        with self._pool_lock:
            connection = self._idle.pop() if self._idle else None
        connection = connection or self._provider.connect()
        try:
            yield connection
        except BaseException:
            connection.close()  # it may be half-way through a reply
            raise
        self._idle.append(connection)

    def session(self, work: Callable[[Connection], T]) -> T:
        """Runs `work` on one connection, as temporary tables need; again, if the owner stops meanwhile."""
        for _ in range(_ATTEMPTS):
            try:
                with self._borrowed() as connection:
                    return work(connection)
            except OwnerGoneError:
                self._close_idle()
        raise StoreError("The process that owns the store keeps stopping. Try again.")

    def query(self, sql: str, parameters: Parameters = None, tables: Tables = None) -> pa.Table:
        return self.session(lambda connection: connection.query(sql, parameters, tables))

    def value(self, sql: str, parameters: Parameters = None) -> Any:
        """The first column of the first row, or None."""
        result = self.query(sql, parameters)
        return result[0][0].as_py() if len(result) else None

    def command(self, sql: str, parameters: Parameters = None) -> None:
        self.session(lambda connection: connection.command(sql, parameters))

    def insert(self, table: str, rows: pa.Table) -> None:
        if len(rows):
            self.session(lambda connection: connection.insert(table, rows))

    def sandboxed(self, sql: str, parameters: Parameters = None) -> pa.Table:
        statement = sql.strip().rstrip(";")
        return self.session(lambda connection: connection.sandboxed(statement, parameters))

    def stream(self, sql: str, parameters: Parameters = None, sandboxed: bool = False) -> Iterator[pa.Table]:
        self.value("SELECT 1")  # finds the present owner, since a stream cannot start again
        try:
            with self._borrowed() as connection:
                yield from connection.stream(sql, parameters, sandboxed)
        except OwnerGoneError:
            raise StoreError("The process that owned the store was killed during a read. Try again.") from None

    def lock(self, name: str) -> AbstractContextManager[Any]:
        """Held by one thread of one process at a time."""
        return FileLock(self.folder / f"{name}.lock")

    def _close_idle(self) -> None:
        with self._pool_lock:
            while self._idle:
                self._idle.pop().close()

    def close(self) -> None:
        self._close_idle()
        self._provider.close()
