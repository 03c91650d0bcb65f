"""The store: ClickHouse, on a server or embedded in whichever process opened the workspace first."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from hubbub.errors import StoreError
from hubbub.settings import Settings
from hubbub.store.cluster import on_cluster
from hubbub.store.connection import AwayError, Connection, Parameters, Tables, explained
from hubbub.store.locks import FileLocks
from hubbub.store.ownership import Ownership
from hubbub.store.schema import bring_up_to_date
from hubbub.store.state import State

if TYPE_CHECKING:
    from hubbub.store.leases import Leases
    from hubbub.store.server import Server

T = TypeVar("T")
DATA_FOLDER = ".hubbub"
_CLOSING_SECONDS = 10


class Store:
    """Safe to share between threads. Its methods are those of `Connection`."""

    def __init__(self, folder: Path, settings: Settings, format: int | None = None) -> None:
        """`format` holds a new store at an older format, to take a backup that was made in it."""
        with explained():
            folder.mkdir(mode=0o700, exist_ok=True)
        self.folder = folder
        self.zone = settings.timezone
        self.state = State(self)
        self._settings = settings.store
        self._provider: Ownership | Server
        self._locks: FileLocks | Leases
        if settings.store.url:
            from hubbub.store import leases, server

            self._provider, self._locks = server.Server(settings.store), leases.Leases(self, settings.store)
        else:
            self._provider, self._locks = Ownership(folder, settings.store), FileLocks(folder)
        self._closed = False
        self._idle: list[Connection] = []
        self._busy = 0
        self._pool_lock = threading.Condition()
        try:
            bring_up_to_date(self, format)
        except BaseException:
            self.close()
            raise

    @property
    def is_owned_here(self) -> bool:
        return isinstance(self._provider, Ownership) and self._provider.is_owner

    @contextmanager
    def _borrowed(self) -> Iterator[Connection]:
        with self._pool_lock:
            if self._closed:
                raise StoreError("The workspace was closed.")
            self._busy += 1
            connection = self._idle.pop() if self._idle else None
        try:
            connection = connection or self._provider.connect()
            yield connection
            self._idle.append(connection)
        except BaseException:
            if connection:
                connection.close()  # it may be half-way through a reply
            raise
        finally:
            with self._pool_lock:
                self._busy -= 1
                self._pool_lock.notify_all()

    def session(self, work: Callable[[Connection], T]) -> T:
        """Runs `work` on one connection, as temporary tables need; again, if the store goes away meanwhile."""
        began = time.monotonic()
        while True:
            try:
                with self._borrowed() as connection:
                    return work(connection)
            except AwayError:
                self._close_idle()
            if (waited := time.monotonic() - began) > self._settings.patience_seconds:
                where = self._settings.url or f"The process that holds {self.folder}"
                raise StoreError(f"{where} has not answered for {waited:.0f} seconds. Check it, then try again.")
            time.sleep(min(2.0, 0.02 + waited / 4))

    def query(self, sql: str, parameters: Parameters = None, tables: Tables = None) -> pa.Table:
        return self.session(lambda connection: connection.query(sql, parameters, tables))

    def value(self, sql: str, parameters: Parameters = None) -> Any:
        """The first column of the first row, or None."""
        result = self.query(sql, parameters)
        return result[0][0].as_py() if len(result) else None

    def command(self, sql: str, parameters: Parameters = None) -> None:
        self.session(lambda connection: connection.command(sql, parameters))

    def define(self, statement: str, parameters: Parameters = None) -> None:
        """Runs a CREATE, ALTER, DROP or the like on every node of a cluster."""
        for spelt in on_cluster(statement, self._settings.cluster):
            self.command(spelt, parameters)

    def insert(self, table: str, rows: pa.Table) -> None:
        if len(rows):
            self.session(lambda connection: connection.insert(table, rows))

    def sandboxed(self, sql: str, parameters: Parameters = None) -> pa.Table:
        statement = sql.strip().rstrip(";")
        return self.session(lambda connection: connection.sandboxed(statement, parameters))

    def stream(
        self, sql: str, parameters: Parameters = None, sandboxed: bool = False
    ) -> Generator[pa.Table, None, None]:
        self.value("SELECT 1")  # finds the present owner, since a stream cannot start again
        try:
            with self._borrowed() as connection:
                yield from connection.stream(sql, parameters, sandboxed)
        except AwayError:
            raise StoreError("The store went away during a read. Try again.") from None

    def lock(self, name: str) -> AbstractContextManager[bool]:
        """Held by one thread of one process at a time. Gives whether its last holder failed or was killed."""
        return self._locks.lock(name)

    def claim(self, name: str) -> Callable[[], None] | None:
        """Takes a name for this process, and gives the function that frees it; None if it is taken."""
        return self._locks.claim(name)

    def _close_idle(self) -> None:
        with self._pool_lock:
            while self._idle:
                self._idle.pop().close()

    def close(self) -> None:
        self._locks.close()
        with self._pool_lock:
            self._closed = True
            self._pool_lock.wait_for(lambda: not self._busy, _CLOSING_SECONDS)
        self._close_idle()
        self._provider.close()
