"""Fetching a page for its text, as feeds, sitemaps and followed links all do."""

import codecs
import io
import re
from collections.abc import Mapping

import msgspec

from hubbub.errors import InputError
from hubbub.signal import LATEST, Signal
from hubbub.sources.context import Context
from hubbub.sources.documents.identity import article_id
from hubbub.sources.documents.office import office_signal
from hubbub.sources.documents.text import paragraphs, split_title
from hubbub.sources.network import RefusedError, Reply, SourceError, StatusError

PAGE_BYTES = 10_000_000
# Polls on which a page is asked for, when it fails in a way that may pass.
PAGE_TRIES = 3

_CHARSET = re.compile(r"""charset=["']?([\w.-]+)""", re.IGNORECASE)
_WALL = re.compile(
    r"cookies|cookie[ -](?:settings|policy|preferences|choices|consent)|(?:enable|turn on|requires?) javascript"
    r"|(?:subscribe|log in|sign in|register) to (?:continue|read|keep)|captcha|you are (?:a )?human|not a robot"
    r"|access denied|checking your browser|ad ?blocker",
    re.IGNORECASE,
)
_WORDS_PER_WALL_PHRASE = 40
_LONGEST_WALL = 400


class WallError(InputError):
    """The page asks for consent, payment or proof of being human, and shows no article."""


def fetch_page(context: Context, url: str, about: str = "") -> Signal:
    """For an address found in data. Raises SourceError or InputError. `about` is what the page should say."""
    reply = context.http.get(url, link=True, robots=True, attempts=1, limit=PAGE_BYTES)
    return reply_page(context, reply, about)


def reply_page(context: Context, reply: Reply, about: str = "") -> Signal:
    from hubbub.sources.documents.html import page_signal

    kind, encoding = reply.headers.get("content-type", "").lower(), charset(reply)
    page = Signal(id=article_id(reply.url), source=context.name, type="article")
    if reply.body.startswith(b"%PDF-"):
        page = office_signal("PDF", io.BytesIO(reply.body), context.name, context.zone)
    elif kind.startswith("text/plain") and not reply.body.lstrip().startswith(b"<"):
        page.title, page.text = split_title(paragraphs(reply.body.decode(encoding or "utf-8", "replace")))
    elif not kind or "html" in kind or reply.body.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
        content = reply.body.decode(encoding, "replace") if encoding else reply.body
        page = page_signal(content, context.name, reply.url, context.zone)
    if not page.text:
        raise InputError(f"{reply.address} is not a page with text.")
    if _is_wall(page.text, about):
        raise WallError(f"{reply.address} shows a notice in place of its article: {page.text[:60]!r}.")
    return msgspec.structs.replace(page, id=article_id(reply.url), type="article", url=reply.url, version=LATEST)


def charset(reply: Reply) -> str | None:
    stated = _CHARSET.search(reply.headers.get("content-type", ""))
    try:
        # As in browsers, Latin-1 means its Windows superset.
        name = codecs.lookup(stated[1]).name if stated else None
        return name and b"a".decode(name, "replace") and {"iso8859-1": "cp1252", "ascii": "cp1252"}.get(name, name)
    except (LookupError, UnicodeError):
        return None


def validators(reply: Reply) -> dict[str, str]:
    """The headers with which to ask whether this reply has changed."""
    names = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
    return {asked: reply.headers[given] for given, asked in names.items() if given in reply.headers}


def get_if_changed(context: Context, url: str, known: Mapping[str, str], **options: bool) -> Reply | None:
    """For a source's own address. None if it has not changed."""
    reply = context.http.get(url, headers=known, accept=(410,), **options)
    if reply.status == 410:
        raise SourceError(f"{reply.address} is gone for good (HTTP 410).", "Remove the source.", final=True)
    return None if reply.status == 304 else reply


def may_pass(error: SourceError | InputError) -> bool:
    if isinstance(error, StatusError):
        return error.status >= 500 or error.status in (408, 425, 429)
    return not isinstance(error, RefusedError | InputError)


def failure_name(error: SourceError | InputError) -> str:
    """One word for a tag."""
    if isinstance(error, StatusError):
        return f"http_{error.status}"
    if isinstance(error, InputError):
        return "wall" if isinstance(error, WallError) else "no_text"
    return "refused" if isinstance(error, RefusedError) else "unreachable"


def _is_wall(text: str, about: str) -> bool:
    words = len(text.split())
    if words > _LONGEST_WALL:
        return False
    # An article about cookies is no wall.
    phrases = [phrase for phrase in _WALL.findall(text) if phrase.lower().removesuffix("s") not in about.lower()]
    return bool(phrases) and len(phrases) * _WORDS_PER_WALL_PHRASE >= words
