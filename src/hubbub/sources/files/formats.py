"""Tells a file's format from its first bytes. Its name only settles what they leave open."""

import re
from pathlib import PurePosixPath

from hubbub.sources.documents.text import WIRE_HEADER
from hubbub.sources.files.streams import HEAD_BYTES, marked_encoding
from hubbub.sources.tables import looks_like_table

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "tar": rb".{257}ustar[\0 ]",
    "parquet": rb"PAR1[\0-\x1f]",
    "PDF": rb"\s*%PDF-",
    "old office": rb"\xd0\xcf\x11\xe0",
    "rtf": rb"\{\\rtf",
    "other archive": rb"7z\xbc\xaf\x27\x1c|Rar!\x1a",
    "media": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....(WEBP|WAVE|AVI )|\0...ftyp|ID3[\2-\4]"
    rb"|OggS\0|fLaC\0|wOF[F2]|II\*\0|MM\0\*|\0\0\1\0|\x1a\x45\xdf\xa3",
}
_SIGNED = [(kind, re.compile(pattern, re.DOTALL)) for kind, pattern in _SIGNATURES.items()]

ARCHIVE_ASSIGNMENT = re.compile(r"window\.YTD\.(\w+)\.part\d+\s*=\s*")
_JSON_START = re.compile(r"\{\s*[\"}]|\[\s*(\{\s*[\"}]|\[\s*[\[{\"\d-]|\]\s*$|\"[^\"\n]*\"\s*[,\]])")
_JSON_LINE = re.compile(r"\{\s*\".*\}\s*$")
_PROLOGUE = re.compile(r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^>\[]|\[.*?\])*+>)*+", re.DOTALL | re.IGNORECASE)
_FIRST_TAG = re.compile(r"<(?:[\w.-]+:)?([^\W\d][\w.-]*)(?:\s[^<>]*)?/?>")
_FEED_AFTER_JUNK = re.compile(r"<\?xml[^>]*>\s*(<\?[^>]*>\s*)*<(rss|feed|rdf:RDF)[\s>]")
_HTML_TAGS = frozenset("html head body meta link script style title div p h1 h2 article section main br".split())
_MAIL_HEADERS = re.compile(r"(From .*\n)?((?:[A-Za-z][\w.-]*:.*\n(?:[ \t]+\S.*\n)*)+)(?:\n|.*\Z)")
# Under a second heading, a table is only a part of the document.
_MARKDOWN_SECTION = re.compile(r"\n#{1,6} \S")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_ASSET_SUFFIXES = (".css", ".js", ".mjs", ".ttf", ".otf", ".eot", ".bmp", ".mp3")


def signed_format(head: bytes) -> str | None:
    return next((kind for kind, signature in _SIGNED if signature.match(head)), None)


def recognise(head: bytes, name: str, encoding: str | None = None) -> str:
    if signed := signed_format(head):
        return signed
    suffix = PurePosixPath(name).suffix.lower()
    text = head.decode(marked_encoding(head) or encoding or "utf-8", "replace").lstrip("\ufeff \t\r\n")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text:
        return "empty" if len(head) < HEAD_BYTES else "text"
    if ARCHIVE_ASSIGNMENT.match(text) or _JSON_START.match(text):
        return "json"
    if suffix in _ASSET_SUFFIXES:
        return "media"
    if text.count("\0") > len(text) // 100:
        return "binary"
    if kind := _markup_kind(text, suffix) or _mail_kind(text):
        return kind
    if WIRE_HEADER.match(text) or (suffix in (".md", ".markdown") and _MARKDOWN_SECTION.search(text)):
        return "text"
    # A capture of a stream can start in the middle of a line.
    lines = [line for line in text.split("\n", 8)[:8] if line.strip()]
    if 2 * sum(bool(_JSON_LINE.match(line)) for line in lines) >= len(lines):
        return "json"
    if looks_like_table(head, name):
        return "csv"
    return "json" if suffix in _JSON_SUFFIXES else "html" if suffix in (".html", ".htm") else "text"


def _markup_kind(text: str, suffix: str) -> str:
    if _FEED_AFTER_JUNK.search(text, 0, 4096):
        return "feed"
    if not text.startswith("<"):
        return ""
    prologue = _PROLOGUE.match(text)
    start = prologue.end() if prologue else 0
    first = _FIRST_TAG.match(text, start)
    root = first[1].lower() if first else ""
    if root == "rss" or (root == "rdf" and "channel" in text) or (root == "feed" and "atom" in text.lower()):
        return "feed"
    if root in ("opml", "svg"):
        return "opml" if root == "opml" else "media"
    if root in _HTML_TAGS or "<!doctype html" in text[:start].lower() or suffix in (".html", ".htm"):
        return "html"
    # `<ada> hello` starts a chat log, not XML.
    closed = "</" in text or "/>" in text
    return "xml" if (first and closed) or text.startswith("<?xml") else ""


def _mail_kind(text: str) -> str:
    headers = _MAIL_HEADERS.match(text)
    if not headers:
        return ""
    names = {line.partition(":")[0].lower() for line in headers[2].splitlines()}
    if "from" not in names or names.isdisjoint(("subject", "date", "message-id", "to")):
        return ""
    return "mailbox" if headers[1] else "mail"
