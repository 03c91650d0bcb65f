"""Plain text files and wire stories."""

import codecs
import re
from itertools import pairwise

from hubbub.errors import InputError
from hubbub.signal import LATEST, Signal
from hubbub.sources.documents.identity import article_id, content_id, is_web_address
from hubbub.sources.markup import CONTROL_CHARACTERS, tidy
from hubbub.sources.options import ReadOptions
from hubbub.sources.times import optional_time

# Title, author, time and address, each after "-- ". A title or a list of authors can run over lines.
WIRE_HEADER = re.compile(r"-- (.{0,500}?)\n--(.{0,500}?)\n-- ([^\n]*)\n-- (https?://\S+)", re.DOTALL)

_LONGEST_TITLE = 200
_WRAP_WIDTHS = range(30, 140)
_LIST_ITEM = re.compile(r"[-*•▪◦–>#|]|\d{1,3}[.)]\s")
_SENTENCE_END = re.compile(r"[.!?:。！？…][\"'”’)]*$")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")


def decode(data: bytes, encoding: str | None) -> str:
    try:
        return data.decode(encoding or "utf-8").removeprefix(codecs.BOM_UTF8.decode())
    except UnicodeDecodeError as error:
        raise InputError(
            f"The text is not {encoding or 'UTF-8'} (at byte {error.start}). "
            "Name its encoding with --encoding, for instance cp1252."
        ) from None


def text_signal(text: str, source: str, options: ReadOptions) -> Signal:
    text = "\n".join(text.splitlines()).strip()
    if (header := WIRE_HEADER.match(text)) and is_web_address(header[4]):
        return Signal(
            id=article_id(header[4]),
            source=source,
            type="article",
            time=optional_time(header[3], options.zone, options.date_order),
            title=tidy(header[1]),
            # Wire copy is never wrapped: each line is a paragraph.
            text=join_paragraphs(text[header.end() :].split("\n")),
            url=header[4],
            author=tidy(header[2]).removeprefix("By").strip(),
            version=LATEST,
        )
    title, body = split_title(paragraphs(text))
    return Signal(id=content_id("document", title, body), source=source, type="document", title=title, text=body)


def split_title(blocks: list[str]) -> tuple[str, str]:
    first = blocks[0] if blocks else ""
    if len(blocks) > 1 and len(first) <= _LONGEST_TITLE and not first.endswith((".", ",", ":", "。")):
        return tidy(first.lstrip("# ").rstrip(" =")), join_paragraphs(blocks[1:])
    return "", join_paragraphs(blocks)


def join_paragraphs(blocks: list[str]) -> str:
    return "\n\n".join(filter(None, (tidy(CONTROL_CHARACTERS.sub(" ", block)) for block in blocks)))


def paragraphs(text: str) -> list[str]:
    """Joins the lines that were broken only to fit a width."""
    lines = [line.strip() for line in text.splitlines()]
    lengths = sorted(len(line) for line in lines if line)
    if not lengths:
        return []
    # A few lines, such as long links, overrun any width.
    width = lengths[len(lengths) * 9 // 10]
    # Where nearly every line ends a sentence, as in a list of remarks, nothing was wrapped.
    followed = [line for line, following in pairwise(lines) if line and following]
    wrapped = width in _WRAP_WIDTHS and 2 * sum(bool(_SENTENCE_END.search(line)) for line in followed) <= len(followed)
    blocks: list[list[str]] = []
    for before, line in pairwise(["", *lines]):
        if line and before and _continues(before, line, width if wrapped else None):
            blocks[-1] += (line,) if _UNSPACED.match(line) and _UNSPACED.match(before[-1]) else (" ", line)
        elif line:
            blocks.append([line])
    return ["".join(block) for block in blocks]


def _continues(before: str, line: str, width: int | None) -> bool:
    if _LIST_ITEM.match(line):
        return False
    if line[0].islower() and len(before) >= _WRAP_WIDTHS.start and not _SENTENCE_END.search(before):
        return True
    return width is not None and len(before) + 1 + len(line.split()[0]) > 0.85 * width
