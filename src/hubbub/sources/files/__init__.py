"""Files, folders, archives and standard input, recognised by their content."""

import codecs
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from hubbub.errors import UsageError
from hubbub.signal import Record, Reject
from hubbub.sources.files.containers import folder_files
from hubbub.sources.files.labels import fixed_tags, labelled
from hubbub.sources.files.reader import FileReader
from hubbub.sources.options import ReadOptions
from hubbub.sources.times import find_zone

STANDARD_INPUT = "-"

Progress = Callable[[int, int], None]
# Takes a file and its records, which are read only as they are asked for, and gives those that are wanted.
Gate = Callable[[Path, Iterator[Record]], Iterator[Record]]
# A file, or None for standard input, and the name of the folder in which it was found.
_Found = tuple[Path | None, str | None]


def read_paths(
    paths: Sequence[str],
    options: ReadOptions,
    on_progress: Progress = lambda done, total: None,
    gate: Gate = lambda path, records: records,
) -> Iterator[Record]:
    """`on_progress` gets the bytes done and the bytes in all, which is 0 where a pipe leaves it unknown."""
    _check(options)
    files: list[_Found] = []
    for path in paths:
        if path == STANDARD_INPUT:
            files.append((None, None))
        elif path and Path(path).is_dir():
            folder = Path(path).resolve().name.encode(errors="replace").decode()
            files += ((file, folder) for file in folder_files(Path(path)))
        elif path and Path(path).exists():
            files.append((Path(path), None))
        else:
            raise UsageError(f"There is no file or folder at {path!r}.")
    return labelled(_read_files(files, options, on_progress, gate), options)


def read_stream(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Record]:
    _check(options)
    return labelled(FileReader(options).read(stream, name), options)


def _check(options: ReadOptions) -> None:
    fixed_tags(options)
    find_zone(options.zone)
    try:
        b"a".decode(codecs.lookup(options.encoding or "utf-8").name, "replace")
    except LookupError:
        raise UsageError(f"Unknown encoding {options.encoding!r}. Use a name such as cp1252.") from None


def _read_files(files: list[_Found], options: ReadOptions, on_progress: Progress, gate: Gate) -> Iterator[Record]:
    sizes = [path.stat().st_size if path and path.is_file() else None for path, _ in files]
    piped = any(size is None and folder is None for size, (_, folder) in zip(sizes, files, strict=True))
    total = 0 if piped else sum(size or 0 for size in sizes)
    done = file_end = 0

    def advance(count: int) -> None:
        nonlocal done
        done = min(done + count, file_end) if total else done + count
        on_progress(done, total)

    reader = FileReader(options, advance)
    for (path, folder), size in zip(files, sizes, strict=True):
        file_end += size or 0
        try:
            if path is None:
                yield from reader.read(sys.stdin.buffer, "stdin")
            else:
                with path.open("rb") as file:
                    yield from gate(path, reader.read(file, path.as_posix(), folder=folder))
        except OSError as error:
            name = str(path).encode(errors="replace").decode()
            cause = f"It cannot be opened ({error.strerror}). Check that it exists and that you may read it."
            yield Reject(Path(name).name, name, cause)
        advance(max(file_end - done, 0))
    reader.report_skipped()
