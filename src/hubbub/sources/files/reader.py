"""Reads one file, through any layers of packing, with the reader that its content calls for."""

import io
import logging
import tarfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, BinaryIO, NamedTuple

import msgspec

from hubbub.errors import InputError, LimitError
from hubbub.signal import Record, Reject, Signal
from hubbub.sources.documents.feeds import parse_feed
from hubbub.sources.documents.office import office_signal
from hubbub.sources.documents.text import decode, text_signal
from hubbub.sources.files import limits
from hubbub.sources.files.containers import (
    COMPRESSION_SUFFIX,
    DECOMPRESSORS,
    check_office_size,
    is_clutter,
    office_kind,
    open_member,
    open_zip,
    worth_reading,
)
from hubbub.sources.files.formats import recognise
from hubbub.sources.files.json_records import json_records
from hubbub.sources.files.mailboxes import mail_records
from hubbub.sources.files.streams import (
    DAMAGE,
    as_utf8,
    damaged,
    look_ahead,
    marked_encoding,
    read_whole,
    seekable,
)
from hubbub.sources.files.twitter_archives import ArchiveOwners
from hubbub.sources.options import ReadOptions
from hubbub.sources.tables import read_table

log = logging.getLogger(__name__)

_REFUSALS = {
    "media": "This is a picture, a recording or part of a web site, and holds no signals.",
    "opml": "This is a list of feeds, not a feed. Subscribe to them with `hubbub add feed FILE`.",
    "binary": "The format is not one that hubbub reads. Export it as CSV, JSON, text or PDF, "
    "or, if it is text already, name its encoding with --encoding.",
    "rtf": "RTF files are not read. Save it as .docx or PDF.",
    "other archive": "7z and RAR archives are not read. Unpack it, or pack it as .zip.",
    "old office": "This is an old or password-protected Office or Outlook file. "
    "Save it without a password as .docx, .pptx, .xlsx or .eml.",
}


class _Place(NamedTuple):
    # The way to the bytes, such as `news.zip/may/a.txt.gz`.
    path: str
    # Their own name, such as `a.txt`.
    name: str
    depth: int = 0
    # Found in a folder or an archive, not asked for by name.
    listed: bool = False


class FileReader:
    """Never raises for bad content: it yields a Reject, and goes on with an archive's other members."""

    def __init__(self, options: ReadOptions, on_read: Callable[[int], None] = lambda count: None) -> None:
        self._options = options
        self._on_read = on_read
        self._owners = ArchiveOwners()
        self._skipped = 0
        self._first_skipped = ""

    def read(self, stream: BinaryIO, path: str, *, folder: str | None = None) -> Iterator[Record]:
        """`folder` is the name of the folder that was asked for, if the file was found in one."""
        path = path.encode(errors="replace").decode()
        place = _Place(path, PurePosixPath(path).name, listed=folder is not None)
        self._source = place.name
        # A folder of a thousand documents is one source, as an archive of them is.
        self._collection = folder or place.name
        self._allowance = limits.Allowance()
        self._copies: Counter[str] = Counter()
        original = stream if stream.seekable() and stream.tell() == 0 else None
        if original:
            self._allowance.earn(original.seek(0, io.SEEK_END))
            original.seek(0)

        def on_read(count: int) -> None:
            self._on_read(count)
            self._allowance.earn(0 if original else count)

        try:
            yield from self._guarded(lambda: stream, place, on_read, original)
        except limits.UnpackingError as error:
            yield Reject(self._source, path, str(error))

    def report_skipped(self) -> None:
        if self._skipped:
            message = "Files skipped as empty, media or lists of feeds: %d (first: %s)"
            log.warning(message, self._skipped, self._first_skipped)

    def _guarded(
        self,
        open_stream: Callable[[], IO[bytes]],
        place: _Place,
        on_read: Callable[[int], None],
        original: BinaryIO | None = None,
    ) -> Iterator[Record]:
        try:
            if place.depth > limits.PACKING_DEPTH:
                raise LimitError(f"It is packed more than {limits.PACKING_DEPTH} layers deep. Unpack it first.")
            head, stream = look_ahead(open_stream(), on_read)
            kind = recognise(head, place.name, self._options.encoding)
            if kind in DECOMPRESSORS or kind in ("tar", "zip"):
                yield from self._unpacked(kind, stream, place, original)
            else:
                yield from self._placed(self._contents(kind, head, stream, place, original), place)
        except limits.UnpackingError:
            raise
        except (InputError, *DAMAGE) as error:
            yield Reject(self._source, place.path, str(error if isinstance(error, InputError) else damaged(error)))

    def _unpacked(self, kind: str, stream: BinaryIO, place: _Place, original: BinaryIO | None) -> Iterator[Record]:
        if kind == "zip":
            with seekable(stream, original) as file:
                yield from self._zip(file, place)
        elif kind == "tar":
            with tarfile.open(fileobj=stream, mode="r|") as archive:
                while member := archive.next():
                    # The archive would otherwise remember every member.
                    archive.members.clear()  # type: ignore[attr-defined]
                    if member.isfile() and not is_clutter(member.name) and (entry := archive.extractfile(member)):
                        yield from self._member(lambda: entry, member.name, place)
        else:
            inner = place._replace(name=COMPRESSION_SUFFIX.sub("", place.name), depth=place.depth + 1)
            yield from self._guarded(lambda: DECOMPRESSORS[kind](stream), inner, self._allowance.spend)

    def _member(self, open_stream: Callable[[], IO[bytes]], name: str, parent: _Place) -> Iterator[Record]:
        inner = PurePosixPath(name.encode(errors="replace").decode())
        place = _Place(f"{parent.path}/{inner}", inner.name, parent.depth + 1, listed=True)
        self._collection = self._source
        return self._guarded(open_stream, place, self._allowance.spend)

    def _zip(self, file: BinaryIO, place: _Place) -> Iterator[Record]:
        with open_zip(file) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            if kind := office_kind(archive):
                self._allowance.spend(sum(member.file_size for member in members))
                file.seek(0)
                if kind == "excel":
                    yield from self._placed(read_table(file, "excel", place.name, self._options), place)
                else:
                    check_office_size(archive)
                    yield from self._placed([office_signal(kind, file, self._collection, self._options.zone)], place)
                return
            wanted = set(worth_reading([member.filename for member in members]))
            for member in sorted(members, key=lambda member: member.filename):
                if member.filename in wanted:
                    yield from self._member(partial(open_member, archive, member), member.filename, place)
                    self._on_read(member.compress_size if place.depth == 0 else 0)

    def _contents(
        self, kind: str, head: bytes, stream: BinaryIO, place: _Place, original: BinaryIO | None
    ) -> Iterator[Record]:
        options, source = self._options, self._source
        encoding = marked_encoding(head) or options.encoding
        if kind == "old office" and not place.name.lower().endswith((".doc", ".ppt", ".msg", ".docx", ".pptx")):
            kind = "excel"
        # Whoever names a file's columns says that it is a table.
        if kind == "text" and not place.listed and (options.text or options.time or options.mapping):
            kind = "csv"
        if kind == "empty" or (kind in ("media", "opml") and place.listed):
            self._skipped += 1
            self._first_skipped = self._first_skipped or place.path
        elif kind == "json":
            stream = as_utf8(stream, encoding) if encoding else stream
            records = json_records(stream, place.name, source, options)
            yield from self._owners.read(head, place.path, place.listed, records)
        elif kind == "csv":
            yield from read_table(stream, "csv", place.name, options)
        elif kind == "xml" or (kind in ("feed", "opml") and options.mapping):
            yield from read_table(stream, "xml", place.name, options)
        elif kind in ("excel", "parquet", "PDF"):
            with seekable(stream, original) as file:
                if kind == "PDF":
                    yield office_signal(kind, file, self._collection, options.zone)
                else:
                    yield from read_table(file, "excel" if kind == "excel" else "parquet", place.name, options)
        elif kind in ("mail", "mailbox"):
            source = source if kind == "mailbox" else self._collection
            yield from mail_records(stream, kind == "mailbox", place.name, source, options.zone)
        elif kind in _REFUSALS:
            raise InputError(_REFUSALS[kind])
        else:
            data = read_whole(stream, f"The {kind}", limits.RECORD_BYTES)
            if kind == "feed":
                yield from parse_feed(data, source, zone=options.zone, charset=options.encoding).signals
            elif kind == "html":
                from hubbub.sources.documents.html import page_signal

                yield page_signal(decode(data, encoding) if encoding else data, self._collection, zone=options.zone)
            else:
                yield text_signal(decode(data, encoding), self._collection, options)

    def _placed(self, records: Iterable[Record], place: _Place) -> Iterator[Record]:
        for record in records:
            if isinstance(record, Reject):
                position = place.path + record.position.removeprefix(place.name)
                position = position if record.position.startswith(place.name) else f"{place.path} {record.position}"
                record = msgspec.structs.replace(record, source=self._source, position=position)
            elif isinstance(record, Signal) and record.id.startswith("document:"):
                # As with a table's rows, two identical documents in one archive stay two.
                self._copies[record.id] += 1
                record.id += f"-{number}" if (number := self._copies[record.id]) > 1 else ""
            yield record
