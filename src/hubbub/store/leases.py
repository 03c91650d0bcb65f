"""Locks and claims among processes that share a server.

Only one process can create a table of a given name, so a lease is an empty table whose comment names its holder.
Each process keeps one more table fresh as its heartbeat; its leases lapse when that goes stale.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from xxhash import xxh3_64_hexdigest

from hubbub.errors import StoreError
from hubbub.settings.store import StoreSettings

if TYPE_CHECKING:
    from hubbub.store import Store

log = logging.getLogger(__name__)
_COMMENT = "SELECT comment FROM system.tables WHERE database = currentDatabase() AND name = {table:String}"
_SILENT_FOR = """
SELECT now() - metadata_modification_time FROM system.tables
WHERE database = currentDatabase() AND name = {table:String}
"""


class Leases:
    def __init__(self, store: "Store", settings: StoreSettings) -> None:
        self._store, self._seconds = store, settings.lease_seconds
        self._holder = secrets.token_hex(8)
        # The comments of the leases in use here. Any other with our name on it was abandoned.
        self._held: set[str] = set()
        self._heart: threading.Thread | None = None
        self._starting, self._stopping = threading.Lock(), threading.Event()

    @contextmanager
    def lock(self, name: str) -> Iterator[bool]:
        table, mark, interrupted = _table(name), self._new_mark(), False
        try:
            while not self._take(table, mark):
                if self._break_if_lapsed(table):
                    interrupted = True
                else:
                    time.sleep(0.02)
            yield interrupted
        except BaseException:
            # Left in place, but as nobody's, so that the next holder knows of the failure.
            with suppress(StoreError):
                if self._comment(table) == mark:
                    self._store.command(f"ALTER TABLE {table} MODIFY COMMENT 'failed_{secrets.token_hex(4)}'")
            raise
        else:
            self._give_back(table, mark)
        finally:
            self._held.discard(mark)

    def claim(self, name: str) -> Callable[[], None] | None:
        table, mark = _table(f"claim {name}"), self._new_mark()
        if self._take(table, mark) or (self._break_if_lapsed(table) and self._take(table, mark)):
            return lambda: self._give_back(table, mark)
        self._held.discard(mark)
        return None

    def _new_mark(self) -> str:
        with self._starting:
            if not self._heart:
                self._beat()
                self._heart = threading.Thread(target=self._keep_beating, daemon=True)
                self._heart.start()
        mark = f"{self._holder}_{secrets.token_hex(4)}"
        self._held.add(mark)
        return mark

    def _comment(self, table: str) -> str | None:
        comment: str | None = self._store.value(_COMMENT, {"table": table})
        return comment

    def _take(self, table: str, mark: str) -> bool:
        self._store.command(f"CREATE TABLE IF NOT EXISTS {table} (x UInt8) ENGINE = Null COMMENT '{mark}'")
        return self._comment(table) == mark

    def _give_back(self, table: str, mark: str) -> None:
        if self._comment(table) == mark:
            self._store.command(f"DROP TABLE IF EXISTS {table} SYNC")
        self._held.discard(mark)

    def _break_if_lapsed(self, table: str) -> bool:
        if not (mark := self._comment(table)) or mark in self._held:
            return False
        holder = mark.partition("_")[0]
        silent = self._store.value(_SILENT_FOR, {"table": f"_alive_{holder}"})
        if holder != self._holder and silent is not None and silent <= self._seconds:
            return False
        # The new name can be taken only once, so two processes cannot both break one lease.
        lapsed = f"_lapsed_{xxh3_64_hexdigest(mark.encode())}"
        with suppress(StoreError):
            if self._comment(table) == mark:
                self._store.command(f"RENAME TABLE {table} TO {lapsed}")
        return True

    def _beat(self) -> None:
        self._store.command(f"CREATE OR REPLACE TABLE _alive_{self._holder} (x UInt8) ENGINE = Null")

    def _keep_beating(self) -> None:
        while not self._stopping.wait(self._seconds / 5):
            try:
                self._beat()
            except StoreError as error:
                log.warning("%s", error)

    def close(self) -> None:
        self._stopping.set()
        if self._heart:
            self._heart.join(1)
            farewell = threading.Thread(target=self._leave, daemon=True)
            farewell.start()
            farewell.join(1)  # a server that is away must not hold up the exit

    def _leave(self) -> None:
        with suppress(StoreError):
            self._store.command(f"DROP TABLE IF EXISTS _alive_{self._holder} SYNC")


def _table(name: str) -> str:
    return f"_lease_{xxh3_64_hexdigest(name.encode())}"
