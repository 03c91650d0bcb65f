"""Tells whether a file has changed, without reading it."""

from pathlib import Path


def file_stamp(path: Path) -> list[int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    # A copy can keep the time of its original, but not the time of its last change.
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
