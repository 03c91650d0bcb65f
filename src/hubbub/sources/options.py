"""What a user can say about how files are read."""

from typing import Literal

import msgspec


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    # Replaces the default source: the network's name for posts, the file's name otherwise.
    source: str | None = None
    # Names the table whose own ids decide which rows are the same.
    dataset: str | None = None
    # Where the dataset is only implied, as by a watched folder: the file's path in it. Ids that start at 1
    # then hold within that file alone.
    numbering: str | None = None
    # Columns, where the ones found by name and content are wrong.
    id: str | None = None
    time: str | None = None
    text: str | None = None
    # `NAME=VALUE` tags every signal; a bare `NAME` keeps that column as a tag.
    tags: tuple[str, ...] = ()
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    # Path of a mapping file.
    mapping: str | None = None
    # The zone of times that name none.
    zone: str = "UTC"
