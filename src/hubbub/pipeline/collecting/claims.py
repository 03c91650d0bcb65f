"""Lets each source and job run in one process at a time."""

import fcntl
import os
import threading
from collections.abc import Callable
from pathlib import Path

from xxhash import xxh3_64_intdigest

from hubbub.store import Store

Release = Callable[[], None]

# Each claim locks one byte of one file, so a thousand sources take one descriptor. The system drops such locks
# when their process dies, and also when it closes any descriptor of the file: hence one for the whole process.
_open: dict[Path, tuple[int, set[int]]] = {}
_lock = threading.Lock()


def claim(store: Store, name: str) -> Release | None:
    """Gives the function that ends the claim, or None if another collector has it."""
    path, byte = store.folder / "claims.lock", xxh3_64_intdigest(name.encode()) >> 2

    def release() -> None:
        with _lock:
            fcntl.lockf(descriptor, fcntl.LOCK_UN, 1, byte)
            held.remove(byte)
            if not held:
                os.close(_open.pop(path)[0])

    with _lock:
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
