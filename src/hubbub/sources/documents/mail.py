"""E-mail: one signal per message, with what it forwards and attaches."""

import re
from collections.abc import Callable, Iterator
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import MIMEPart
from email.utils import getaddresses

from hubbub.errors import InputError
from hubbub.signal import Signal
from hubbub.sources.documents.identity import content_id
from hubbub.sources.documents.text import join_paragraphs, paragraphs
from hubbub.sources.markup import plain_text, tidy
from hubbub.sources.times import optional_time

# An attachment's bytes in, and its paragraphs out: none where it is not a document.
AttachmentReader = Callable[[bytes], list[str]]

_QUOTED = re.compile(r"(?:^.{0,200}:[ \t]*\n\s?)?(?:^>.*\n?)+", re.MULTILINE)


def mail_signal(data: bytes, source: str, zone: str, read_attachment: AttachmentReader) -> Signal:
    try:
        # Mail servers may pad lines, which would hide quoted-printable's soft line breaks.
        data = re.sub(rb"(?<![ \t])[ \t]++(?=\r?\n)", b"", data if b"\n" in data else data.replace(b"\r", b"\n"))
        message = message_from_bytes(data, policy=policy.default)
        subject, date, message_id = (_valid(message.get(name, "")) for name in ("Subject", "Date", "Message-ID"))
        senders, recipients = _addresses(message, "From"), _addresses(message, "To", "Cc")
        text = join_paragraphs(list(_blocks(message, read_attachment)))
        attachments = [_valid(name) for part in message.walk() if (name := part.get_filename())]
        bodies = [_content(part) for part in message.walk() if part.get_content_type() == "text/plain"]
    except (MessageError, ValueError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(f"This e-mail is malformed ({error}). Export it again.") from None
    author, name = senders[0] if senders else ("", "")
    tags = {
        "author_name": [name] if name else [],
        "to": list(dict(recipients)),
        "attachment": attachments,
    }
    return Signal(
        id=content_id("mail", message_id, author, date, subject, text),
        source=source,
        type="document",
        time=optional_time(date, zone),
        title=tidy(subject),
        text=text,
        author=author,
        tags={key: values for key, values in tags.items() if values},
        raw="\n".join(bodies),
    )


def _blocks(message: MIMEPart, read_attachment: AttachmentReader) -> Iterator[str]:
    kind = message.get_content_type()
    if kind == "multipart/alternative" and (body := message.get_body(("plain", "html"))) and body is not message:
        yield from _blocks(body, read_attachment)
    elif message.is_multipart():
        for part in message.get_payload():
            if isinstance(part, MIMEPart):
                if kind == "message/rfc822":
                    yield _valid(part.get("Subject", ""))
                yield from _blocks(part, read_attachment)
    elif kind == "text/plain":
        # What a reply quotes is someone else's opinion.
        text = _content(message)
        yield from paragraphs(_QUOTED.sub("\n", text)) or paragraphs(text)
    elif kind == "text/html":
        yield from plain_text(_content(message)).split("\n\n")
    elif isinstance(payload := message.get_payload(decode=True), bytes):
        yield from read_attachment(payload)


def _content(part: MIMEPart) -> str:
    payload = part.get_payload(decode=True)
    charset = part.get_content_charset("utf-8").replace("us-ascii", "utf-8")
    try:
        return payload.decode(charset, "replace").replace("\r\n", "\n") if isinstance(payload, bytes) else ""
    except LookupError:
        raise InputError(f"The e-mail is in an unknown encoding, {charset}. Export it as UTF-8.") from None


def _addresses(message: MIMEPart, *headers: str) -> list[tuple[str, str]]:
    values = [_valid(value) for header in headers for value in message.get_all(header, ())]
    return [(address.lower(), name) for name, address in getaddresses(values) if address]


def _valid(header: object) -> str:
    """Bytes that a header should have encoded arrive as lone surrogates."""
    return str(header).encode(errors="surrogateescape").decode(errors="replace")
