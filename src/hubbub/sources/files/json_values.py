"""JSON Lines, one array or one document, value by value in bounded memory."""

import codecs
import json
import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import count
from typing import IO, Any

import msgspec

from hubbub.errors import InputError, LimitError
from hubbub.signal import Reject
from hubbub.sources.files import limits
from hubbub.sources.files.formats import ARCHIVE_ASSIGNMENT
from hubbub.sources.files.streams import HEAD_BYTES, look_ahead
from hubbub.sources.tables.objects import is_deeper

Value = tuple[str, Any]

_REJECT_RAW = 1 << 16
_NOT_UTF8 = "The record is not UTF-8. Name the file's encoding with --encoding, for instance cp1252."
# Python's own reader also takes NaN, and line breaks inside strings.
_LENIENT = json.JSONDecoder(strict=False)
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"[\s\ufeff\x1e]*")
_MARK = re.compile(r'["\[\]{},]')
_INSIDE_STRING = re.compile(r'(?:[^"\\\n]++|\\.)*+', re.DOTALL)
_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1, ",": 0}


def json_values(stream: IO[bytes], name: str) -> Iterator[Value | Reject]:
    """Each value with its position. The items of an array at the top come one by one."""
    head, replayed = look_ahead(stream, lambda size: None)
    return _lines(replayed, name) if _is_json_lines(head) else _Document(replayed, name).values()


def _is_json_lines(head: bytes) -> bool:
    lines = head.removeprefix(codecs.BOM_UTF8).split(b"\n")
    whole = [line.strip() for line in lines[: -1 if len(head) == HEAD_BYTES else None] if line.strip()][:20]
    objects = [line.startswith(b"{") and line.endswith(b"}") and line.count(b"{") == line.count(b"}") for line in whole]
    return any(objects[:1]) or (2 * sum(objects) >= len(objects) > 0 and not whole[0].endswith((b"[", b"{")))


def _lines(stream: IO[bytes], name: str) -> Iterator[Value | Reject]:
    decode = msgspec.json.Decoder().decode
    for number in count(1):
        line = stream.readline(limits.RECORD_BYTES + 1)
        if not line:
            return
        position = f"{name} line {number}"
        if len(line) > limits.RECORD_BYTES:
            yield _reject(name, position, _too_large(), line[:_REJECT_RAW].decode(errors="replace"))
            while line and not line.endswith(b"\n"):
                line = stream.readline(limits.MEGABYTE)
        elif not line.isspace():
            try:
                value = decode(line)
                if len(line) > 2 * limits.JSON_DEPTH:
                    _check_depth(value, line.count(b"{") + line.count(b"["))
                yield position, value
            except (msgspec.DecodeError, ValueError, RecursionError, LimitError):
                yield from _odd_line(line.decode(errors="surrogateescape"), name, position)


def _odd_line(line: str, name: str, position: str) -> Iterator[Value | Reject]:
    """A line that the strict reader refused. It may hold several values, where files were joined."""
    at = _match_end(_SPACE, line, 0)
    while at < len(line):
        try:
            value, end = _decode(line, at)
            if not isinstance(value, dict | list) and line[end:].strip():
                raise ValueError("it starts in the middle")
        except (InputError, ValueError) as error:
            yield _reject(name, position, error, line[at:].rstrip())
            return
        yield position, value
        at = _match_end(_SPACE, line, end)


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _LENIENT.raw_decode(text, start)
    except RecursionError:
        raise _too_deep() from None
    if _UNDECODED.search(text, start, end):
        raise InputError(_NOT_UTF8)
    _check_depth(value, text.count("{", start, end) + text.count("[", start, end))
    if _ESCAPED_SURROGATE.search(text, start, end):
        # Text that was cut in the middle of an emoji ends in half of a surrogate pair.
        written, mended = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
        value = json.loads(written) if mended else value
    return value, end


def _check_depth(value: Any, brackets: int) -> None:
    if brackets > limits.JSON_DEPTH and is_deeper(value, limits.JSON_DEPTH):
        raise _too_deep()


def _too_deep() -> LimitError:
    return LimitError(f"The record is nested deeper than the limit of {limits.JSON_DEPTH} levels. Flatten it.")


def _too_large() -> LimitError:
    return limits.too_large("The record", limits.RECORD_BYTES)


def _match_end(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _reject(name: str, position: str, error: Exception, raw: str) -> Reject:
    if isinstance(error, InputError):
        cause = str(error)
    else:
        fault = str(getattr(error, "msg", error)).removesuffix(" at")
        cause = f"The record is not valid JSON ({fault}). Mend it and load the file again."
    return Reject(name, position, cause, _SURROGATE.sub("\ufffd", raw[:_REJECT_RAW]))


class _TooLargeError(Exception):
    pass


class _Document:
    """Decodes one value at a time from a window that slides over the stream."""

    def __init__(self, stream: BufferedReader, name: str) -> None:
        self._stream = stream
        self._name = name
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._text = ""
        self._at = 0
        self._lines_before = 0
        self._counted = 0
        self._dropped = 0
        self._items = count(1)
        self._failure: InputError | None = None

    def values(self) -> Iterator[Value | Reject]:
        if self._peek() and (assignment := ARCHIVE_ASSIGNMENT.match(self._text, self._at)):
            self._at = assignment.end()
        while first := self._peek():
            if first in ",;":
                self._at += 1
            elif first == "[":
                self._at += 1
                yield from self._items_of_array()
            else:
                yield from self._top_value()
        if self._failure:
            raise self._failure

    def _top_value(self) -> Iterator[Value | Reject]:
        position = self._line()
        try:
            yield position, self._value()
        except _TooLargeError:
            found = False
            for item in self._arrays_within():
                found = True
                yield item
            if not found:
                yield _reject(self._name, position, _too_large(), "")
        except (InputError, ValueError) as error:
            yield _reject(self._name, position, error, self._skip_to_next_record())

    def _skip_to_next_record(self) -> str:
        """It starts a line with its brace. Returns the start of what was skipped."""
        raw = self._text[self._at : self._at + _REJECT_RAW].partition("\n{")[0]
        while (end := self._text.find("\n{", self._at)) < 0:
            self._at = len(self._text) - 1
            if not self._extend():
                end = len(self._text)
                break
        self._at = end
        return raw

    def _items_of_array(self) -> Iterator[Value | Reject]:
        while (first := self._peek()) != "]":
            if not first:
                raise self._failure or InputError(
                    "The JSON array has no end, so the file was cut short. Copy it again."
                )
            if first == ",":
                self._at += 1
                continue
            position = f"{self._name} item {next(self._items)}"
            try:
                yield position, self._value()
            except (InputError, ValueError, _TooLargeError) as error:
                cause = _too_large() if isinstance(error, _TooLargeError) else error
                yield _reject(self._name, position, cause, self._skip_value())
                if not self._peek():
                    return
        self._at += 1

    def _arrays_within(self) -> Iterator[Value | Reject]:
        """For an object too large to decode: the items of its arrays of objects, as in `{"data": [...]}`."""
        depth = 0
        while mark := self._next_mark():
            if mark == "[" and self._peek() == "{":
                yield from self._items_of_array()
            elif (depth := depth + _NESTING[mark]) <= 0:
                return

    def _value(self) -> Any:
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # An error at the window's edge may only mean that the value goes on.
                if error.pos < len(self._text) - 16 and not error.msg.startswith("Unterminated"):
                    raise
                if len(self._text) - self._at > limits.RECORD_BYTES:
                    raise _TooLargeError from None
                if not self._extend():
                    raise
            else:
                if end < len(self._text) - 16 or not self._extend():
                    self._at = end
                    return value

    def _skip_value(self) -> str:
        """Moves to the comma or bracket that ends a broken item, and returns the item's start."""
        raw, start, depth = self._text[self._at : self._at + _REJECT_RAW], self._dropped + self._at, 0
        while mark := self._next_mark():
            if depth <= 0 and mark in ",]":
                self._at -= 1
                break
            depth += _NESTING[mark]
        return raw[: self._dropped + self._at - start]

    def _next_mark(self) -> str:
        """Moves past the next bracket or comma that is outside a string. Empty at the end of the stream."""
        while True:
            mark = _MARK.search(self._text, self._at)
            self._at = mark.end() if mark else len(self._text)
            if mark is None:
                if not self._extend():
                    return ""
            elif mark[0] != '"':
                return mark[0]
            else:
                self._at = _match_end(_INSIDE_STRING, self._text, self._at)
                while self._at >= len(self._text) - 1 and self._extend():
                    self._at = _match_end(_INSIDE_STRING, self._text, self._at)
                self._at = min(self._at + 1, len(self._text))

    def _peek(self) -> str:
        self._at = _match_end(_SPACE, self._text, self._at)
        while len(self._text) - self._at < 256 and self._extend():
            self._at = _match_end(_SPACE, self._text, self._at)
        return self._text[self._at : self._at + 1]

    def _line(self) -> str:
        self._lines_before += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return f"{self._name} line {self._lines_before + 1}"

    def _extend(self) -> bool:
        """Drops what has been read and doubles the rest. False at the end of the stream."""
        rest = len(self._text) - self._at
        wanted, data = max(min(rest, limits.RECORD_BYTES - rest), limits.MEGABYTE), bytearray()
        try:
            while len(data) < wanted and (chunk := self._stream.read1(HEAD_BYTES)):
                data += chunk
        except InputError as error:
            self._failure = error
        if not data:
            return False
        self._line()
        self._dropped += self._at
        self._text, self._at, self._counted = self._text[self._at :] + self._decoder.decode(data), 0, 0
        return True
