"""Finds the new and changed files of a folder, once they are whole."""

import os
import re
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from hubbub.signal import Record
from hubbub.sources.context import Context
from hubbub.sources.network import SourceError
from hubbub.sources.reader import Checkpoint
from hubbub.sources.stamps import file_stamp

UNFINISHED = re.compile(r"(?i)(?:\.(?:part|partial|filepart|tmp|temp|crdownload|download|lock|swp)|~)$")
CHECKPOINT_SECONDS = 2

# Takes a file's content and its path inside the folder.
ReadFile = Callable[[BinaryIO, str], Iterator[Record]]


def _is_open_for_writing(file: BinaryIO) -> bool:
    """Linux grants a read lease only on a file that no one is writing."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        # A writer that comes while the lease is held would otherwise end this process with SIGIO.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


class Watch:
    def __init__(self, target: Path, patterns: list[str], settle: float, context: Context) -> None:
        self.target, self.patterns, self.settle, self.context = target, patterns, settle, context
        self.folder = target.parent if target.is_file() else target

    def read(self, cursor: Any, fingerprint: str, read_file: ReadFile) -> Iterator[Record | Checkpoint]:
        """A new `fingerprint`, of how files are read, has all of them read again."""
        # A file's name need not be UTF-8, and a cursor must be.
        paths = {os.fsencode(name).decode(errors="backslashreplace"): self.folder / name for name in self._names()}
        stamps = {name: stamp for name, path in paths.items() if (stamp := file_stamp(path))}
        known = cursor["files"] if cursor and cursor["fingerprint"] == fingerprint else {}
        done = {name: stamp for name, stamp in known.items() if stamps.get(name) == stamp}
        # The oldest first, so that a later file's row updates an earlier one's.
        changed = sorted(stamps.keys() - done.keys(), key=lambda name: (stamps[name][1], name))
        if changed:
            age = time.time() - max(stamps[name][2] for name in changed) / 1e9
            self.context.sleep(min(self.settle, self.settle - age))
        saved_at = time.monotonic()
        for name in changed:
            with tempfile.TemporaryFile() as copy:
                if self._copy_whole(name, paths[name], stamps[name], copy):
                    yield from read_file(copy, name)
                    done[name] = stamps[name]
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                yield Checkpoint({"fingerprint": fingerprint, "files": dict(done)})
                saved_at = time.monotonic()
        if done != known:
            yield Checkpoint({"fingerprint": fingerprint, "files": done})

    def _names(self) -> Iterator[str]:
        from hubbub.sources.files.containers import folder_files

        if self.target.is_file():
            yield self.target.name
            return
        if not os.access(self.target, os.R_OK):
            raise SourceError(f"{self.target} cannot be read.", "Check that it exists and is mounted.")
        for path in folder_files(self.target):
            is_wanted = not self.patterns or any(map(path.match, self.patterns))
            if is_wanted and not UNFINISHED.search(path.name):
                yield path.relative_to(self.target).as_posix()

    def _copy_whole(self, name: str, path: Path, stamp: list[int], copy: BinaryIO) -> bool:
        """Rows are read from a copy, so that a writer who comes back meanwhile cannot cut one in half."""
        if file_stamp(path) != stamp:
            return False
        try:
            with path.open("rb") as file:
                if _is_open_for_writing(file):
                    self.context.warn(f"{name} is still open for writing. It is read once it is closed.")
                    return False
                shutil.copyfileobj(file, copy)
        except OSError as error:
            self.context.warn(f"{name} cannot be read ({error.strerror}). It is tried again at each poll.")
            return False
        copy.seek(0)
        return file_stamp(path) == stamp
