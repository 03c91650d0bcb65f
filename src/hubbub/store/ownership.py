"""Decides who runs a workspace's embedded engine: this process, or another that came first."""

import subprocess
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from hubbub.errors import StoreError
from hubbub.settings.store import StoreSettings
from hubbub.store.connection import Connection
from hubbub.store.driver import DriverConnection
from hubbub.store.sharing import GuestConnection, Host

if TYPE_CHECKING:
    from hubbub.store.embedded import Engine

# A process can hold one engine. A second workspace gets a child process to run its own.
_engine_slot = threading.Lock()


class Ownership:
    def __init__(self, folder: Path, settings: StoreSettings) -> None:
        self._folder, self._settings = folder, settings
        # The system releases this lock when its process dies, so it is never stale.
        self._claim = FileLock(folder / "owner.lock", thread_local=False)
        self._deciding = threading.Lock()
        self._engine: Engine | None = None
        self._host: Host | None = None
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def is_owner(self) -> bool:
        return self._engine is not None or self._child is not None

    def connect(self) -> Connection:
        with self._deciding:
            if self._engine or self._take_over():
                return self._connect_directly()
            return GuestConnection(self._folder)

    def _connect_directly(self) -> Connection:
        assert self._engine
        return DriverConnection(self._engine.client)

    def _take_over(self) -> bool:
        try:
            self._claim.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise StoreError(f"Cannot write to {self._folder}: {error.strerror}.") from None
        if not _engine_slot.acquire(blocking=False):
            self._claim.release()
            if self._child and self._child.poll():
                raise StoreError(f"The process for the store in {self._folder} failed; its message is above.")
            if self._child is None or self._child.poll() is not None:
                command = [sys.executable, "-m", "hubbub.store", str(self._folder), self._settings.model_dump_json()]
                self._child = subprocess.Popen(command, stdin=subprocess.PIPE)
            return False
        try:
            from hubbub.store.embedded import Engine

            self._engine = Engine(self._folder, self._settings)
            self._host = Host(self._folder, self._connect_directly)
        except BaseException:
            self._release()
            raise
        return True

    def close(self) -> None:
        if self._host:
            self._host.close()
        if self._engine:
            self._release()
        if self._child:
            self._child.communicate()

    def _release(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = self._host = None
        _engine_slot.release()
        self._claim.release()
