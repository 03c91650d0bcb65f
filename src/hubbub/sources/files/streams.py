"""Byte streams that can be counted, looked ahead in and decoded, even when they are pipes."""

import codecs
import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO

from hubbub.errors import InputError
from hubbub.sources.files.limits import too_large

HEAD_BYTES = 1 << 16

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


def damaged(error: Exception) -> InputError:
    return InputError(f"The file is damaged or cut short ({error}), so the rest was not read. Copy it again.")


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count] = self._rest[:count]
        self._rest = self._rest[count:]
        return count


def _buffered(chunks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Chunks(chunks), HEAD_BYTES)


def _chunks(stream: IO[bytes], on_read: Callable[[int], None]) -> Iterator[bytes]:
    # `read1` hands over what came before any damage; `read` would lose it.
    read = getattr(stream, "read1", stream.read)
    try:
        while chunk := read(HEAD_BYTES):
            on_read(len(chunk))
            yield chunk
    except DAMAGE as error:
        raise damaged(error) from None


def look_ahead(stream: IO[bytes], on_read: Callable[[int], None]) -> tuple[bytes, io.BufferedReader]:
    """The first bytes, and a stream that starts with them again."""
    chunks = _chunks(stream, on_read)
    head = bytearray()
    failure = None
    try:
        while len(head) < HEAD_BYTES and (chunk := next(chunks, b"")):
            head += chunk
    except InputError as error:
        if not head:
            raise
        failure = error

    def replayed() -> Iterator[bytes]:
        yield bytes(head)
        if failure:
            raise failure
        yield from chunks

    return bytes(head[:HEAD_BYTES]), _buffered(replayed())


def marked_encoding(head: bytes) -> str | None:
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else None


def as_utf8(stream: IO[bytes], encoding: str) -> BinaryIO:
    def recoded() -> Iterator[bytes]:
        try:
            for text in codecs.iterdecode(_chunks(stream, lambda count: None), encoding):
                yield text.encode()
        except UnicodeError:
            raise InputError(f"The text is not {encoding}. Name its encoding with --encoding.") from None

    return _buffered(recoded())


def read_whole(stream: IO[bytes], what: str, limit: int) -> bytes:
    data = bytearray()
    while chunk := stream.read(HEAD_BYTES):
        data += chunk
        if len(data) > limit:
            raise too_large(what, limit)
    return bytes(data)


@contextmanager
def seekable(stream: BinaryIO, original: BinaryIO | None) -> Iterator[BinaryIO]:
    """For formats that keep their index at the end. `original` is the file behind the stream, if any."""
    if original is not None:
        original.seek(0)
        yield original
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy
