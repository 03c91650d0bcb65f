"""Locks and claims among the processes of one machine. The system frees them when their holder dies."""

import fcntl
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from xxhash import xxh3_64_intdigest

from hubbub.store.connection import explained

# Each claim locks one byte of one file, so a thousand sources take one descriptor. The system drops such locks
# when a process closes any descriptor of the file: hence one for the whole process.
_open: dict[Path, tuple[int, set[int]]] = {}
_opening = threading.Lock()


class FileLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def lock(self, name: str) -> Iterator[bool]:
        lock, unfinished = FileLock(self._folder / f"{name}.lock"), self._folder / f"{name}.unfinished"
        with explained():
            lock.acquire(poll_interval=0.005)
        try:
            with explained():
                interrupted = unfinished.exists()
                unfinished.touch()
            yield interrupted
            unfinished.unlink()
        finally:
            lock.release()

    def claim(self, name: str) -> Callable[[], None] | None:
        path, byte = self._folder / "claims.lock", xxh3_64_intdigest(name.encode()) >> 2

        def release() -> None:
            with _opening:
                fcntl.lockf(descriptor, fcntl.LOCK_UN, 1, byte)
                held.remove(byte)
                if not held:
                    os.close(_open.pop(path)[0])

        with _opening:
            if path not in _open:
                _open[path] = (os.open(path, os.O_RDWR | os.O_CREAT, 0o600), set())
            descriptor, held = _open[path]
            if byte in held:
                return None
            try:
                fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
            except (BlockingIOError, PermissionError):
                return None
            held.add(byte)
            return release

    def close(self) -> None:
        """Each lock is freed by its holder."""
