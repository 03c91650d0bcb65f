"""A folder that files arrive in."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from pydantic import Field
from xxhash import xxh3_64_hexdigest

from hubbub.errors import UsageError
from hubbub.signal import Record
from hubbub.sources.live.rows import READING, RowSettings, checked, read_options
from hubbub.sources.live.watching import Watch
from hubbub.sources.options import ReadOptions
from hubbub.sources.reader import Checkpoint, Duration, Reader


class FolderSettings(RowSettings):
    target: str = Field(min_length=1, description="The folder to watch, with its subfolders.")
    every: Duration = Field(default=10, description="Time between looks at the folder.")
    pattern: list[str] = Field(default=[], description="Read only files such as *.csv.")
    settle: Duration = Field(default=5, description="How long a file must stay unchanged to count as whole.")
    encoding: str = Field(default="", description="The encoding of text files, such as cp1252.")


def existing(target: str) -> str:
    path = Path(target).expanduser().resolve()
    if not path.exists():
        raise UsageError(f"There is no folder or file at {path}.")
    return str(path)


def fingerprint(options: ReadOptions, *more: object) -> str:
    mapping = Path(options.mapping).read_bytes() if options.mapping else b""
    return xxh3_64_hexdigest(msgspec.json.encode((options, mapping, more)))


class FolderReader(Reader[FolderSettings]):
    """New and changed files in a folder, in any format that `hubbub ingest` reads."""

    adjustable = (*READING, "pattern", "settle", "encoding")

    def prepare(self) -> list[FolderSettings]:
        return [checked(self.settings, target=existing(self.settings.target))]

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        from hubbub.sources.files import read_stream

        settings = self.settings
        options = read_options(settings, self.context, encoding=settings.encoding or None)
        is_implied = options.dataset == self.context.name and not (settings.dataset or settings.id)

        def read_file(stream: BinaryIO, name: str) -> Iterator[Record]:
            return read_stream(stream, name, msgspec.structs.replace(options, numbering=name if is_implied else None))

        watch = Watch(self.context.folder / settings.target, settings.pattern, settings.settle, self.context)
        return watch.read(cursor, fingerprint(options), read_file)
