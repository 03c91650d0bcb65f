"""Mail files: one message, or an mbox of many."""

import io
import re
from collections.abc import Iterator
from typing import IO

from hubbub.errors import InputError
from hubbub.signal import Record, Reject
from hubbub.sources.documents.mail import mail_signal
from hubbub.sources.documents.office import office_contents
from hubbub.sources.files import limits
from hubbub.sources.files.containers import check_office_size, office_kind, open_zip
from hubbub.sources.files.formats import signed_format
from hubbub.sources.files.streams import DAMAGE

_SEPARATOR = re.compile(rb"From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d")


def mail_records(stream: IO[bytes], mailbox: bool, name: str, source: str, zone: str) -> Iterator[Record]:
    for number, data in enumerate(_messages(stream, mailbox), 1):
        try:
            if len(data) > limits.DOCUMENT_BYTES:
                raise limits.too_large("The e-mail", limits.DOCUMENT_BYTES)
            yield mail_signal(data, source, zone, _attachment_text)
        except InputError as error:
            yield Reject(source, f"{name} message {number}", str(error))


def _messages(stream: IO[bytes], mailbox: bool) -> Iterator[bytes]:
    message = bytearray()
    while line := stream.readline(limits.MEGABYTE):
        if mailbox and _SEPARATOR.match(line) and message.strip():
            yield bytes(message)
            message.clear()
        if len(message) <= limits.DOCUMENT_BYTES:
            message += line[1:] if mailbox and line.startswith(b">From ") else line
    yield bytes(message).removeprefix(b"\xef\xbb\xbf").lstrip()


def _attachment_text(data: bytes) -> list[str]:
    """An attachment that cannot be read is still named in the message's tags."""
    try:
        kind = signed_format(data)
        if kind == "zip":
            with open_zip(io.BytesIO(data)) as archive:
                kind = office_kind(archive)
                check_office_size(archive)
                limits.Allowance().spend(sum(member.file_size for member in archive.infolist()))
        if kind in ("PDF", "Word", "PowerPoint"):
            return office_contents(kind, io.BytesIO(data), "UTC").blocks
    except (InputError, *DAMAGE):
        pass
    return []
