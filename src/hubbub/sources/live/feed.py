"""RSS, Atom and JSON feeds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import msgspec
from pydantic import Field
from xxhash import xxh3_64_hexdigest

from hubbub.errors import InputError, UsageError
from hubbub.signal import LATEST, Record, Signal
from hubbub.sources import pages
from hubbub.sources.documents.feeds import Feed, parse_feed
from hubbub.sources.documents.identity import typed_address
from hubbub.sources.documents.listings import feed_links, subscriptions
from hubbub.sources.network import RefusedError, Reply, SourceError, StatusError, same_origin
from hubbub.sources.reader import Checkpoint, Duration, Reader, ReaderSettings

_USUAL_PATHS = ("/feed", "/rss.xml", "/feed.xml", "/atom.xml", "/index.xml")
_ARTICLES_PER_CHECKPOINT = 10
# Below this many characters, a page that does not repeat the summary is an error page.
_SHORTEST_ARTICLE = 100


class FeedSettings(ReaderSettings):
    target: str = Field(min_length=1, description="The address of a feed or of its site, or an OPML list of feeds.")
    every: Duration = Field(default=900, description="Time between polls, such as 30s, 5m or 1h.")
    articles: bool = Field(default=True, description="Fetch each entry's page for its full text.")
    public_only: bool = Field(
        default=False, description="Refuse a private address. Set for feeds from an OPML list on another server."
    )


class _Seen(msgspec.Struct, array_like=True):
    fingerprint: str
    version: int
    # Further tries of its page.
    tries_left: int = 0
    has_page: bool = False


class _Cursor(msgspec.Struct):
    # Where the feed was found or has moved to.
    url: str = ""
    validators: dict[str, str] = {}
    seen: dict[str, _Seen] = {}
    # The private networks that its pages could be on, or None if pages were not wanted.
    reach: list[str] | None = None


class FeedReader(Reader[FeedSettings]):
    """RSS, Atom and JSON feeds, with each article's full text."""

    owner_only = False
    adjustable = ("articles",)
    # Why this poll could not read pages, by the kind of failure.
    _failed: dict[str, list[str]]

    def prepare(self) -> list[FeedSettings]:
        target = self.settings.target
        is_file = self.context.trusted and "://" not in target and Path(target).expanduser().is_file()
        if not is_file:
            target = typed_address(target.replace("feed://", "http://", 1))
        if not is_file and "opml" not in target.lower():
            return [self.settings.model_copy(update={"target": target})]
        data = Path(target).expanduser().read_bytes() if is_file else self._get(target, typed=target).body
        listed = subscriptions(data)
        if listed is None and not is_file:
            return [self.settings.model_copy(update={"target": target})]
        if not listed:
            raise UsageError(f"{target} is not an OPML list of feeds. To load a saved feed, use `hubbub ingest`.")
        return [
            self.settings.model_copy(
                update={
                    "target": url,
                    "tag": [*self.settings.tag, *([f"folder={folder}"] if folder else [])],
                    "public_only": self.settings.public_only or not (is_file or same_origin(url, target)),
                }
            )
            for url, folder in listed
        ]

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        state = msgspec.convert(cursor or {}, _Cursor)
        self._follow_settings(state)
        url = state.url or self.settings.target
        reply = pages.get_if_changed(self.context, url, state.validators, link=self._is_link(url))
        if reply is None:
            return
        try:
            feed, url = self._parse(reply), reply.moved_to or url
        except InputError as error:
            if state.url:
                raise SourceError(f"{reply.address}: {error}", "If that lasts, check the address.") from None
            url, reply, feed = self._discover(reply)
        entries = _current(feed)
        state = _Cursor(url, {}, {key: seen for key, seen in state.seen.items() if key in entries}, state.reach)
        self._failed = {}
        yield from self._news(entries, state)
        for first, *others in self._failed.values():
            several = f"{1 + len(others)} entries, such as " if others else ""
            self.context.warn(f"Kept the feed's own text for {several}{first}")
        # While pages are owed, their entries are needed again even if the feed stays the same.
        if not any(seen.tries_left for seen in state.seen.values()):
            state.validators = pages.validators(reply)
        if (saved := _as_json(state)) != cursor:
            yield Checkpoint(saved)

    def _follow_settings(self, state: _Cursor) -> None:
        """Missing pages are owed again once the user asks for articles, or allows their network."""
        allowed = list(map(str, self.context.network.settings.allow_private))
        reach = allowed if self.settings.articles else None
        if reach != state.reach and reach is not None:
            for seen in state.seen.values():
                if not seen.has_page:
                    seen.tries_left, state.validators = pages.PAGE_TRIES, {}
        state.reach = reach

    def _news(self, entries: dict[str, Signal], state: _Cursor) -> Iterator[Record | Checkpoint]:
        """New and changed entries, and those whose page is still owed."""
        silent_hosts: dict[str, SourceError] = {}
        fetched = 0
        for key, signal in entries.items():
            now = _Seen(_hash(signal.title, signal.text, signal.url), signal.version, pages.PAGE_TRIES)
            before = state.seen.get(key)
            # A cache can serve an older copy of the feed.
            if before and (before.fingerprint == now.fingerprint or 0 < now.version < before.version):
                if not before.tries_left or before.fingerprint != now.fingerprint:
                    continue
                now = before
            wants_page = self.settings.articles and bool(signal.url)
            now.tries_left = self._complete(signal, now.tries_left, silent_hosts) if wants_page else 0
            now.has_page = wants_page and "fetch_failed" not in signal.tags
            # The poll has settled which version is the newest, also where a publisher forgets to say so.
            signal.version = LATEST
            yield signal
            state.seen[key] = now
            fetched += wants_page
            if wants_page and fetched % _ARTICLES_PER_CHECKPOINT == 0:
                yield Checkpoint(_as_json(state))

    def _complete(self, signal: Signal, tries_left: int, silent_hosts: dict[str, SourceError]) -> int:
        """Puts the page's text in place of the summary, and returns the tries that are then left."""
        host = urlsplit(signal.url).netloc
        if host in silent_hosts:
            signal.tags["fetch_failed"] = [pages.failure_name(silent_hosts[host])]
            return tries_left
        try:
            page = pages.fetch_page(self.context, signal.url, f"{signal.title} {signal.text}")
            if len(page.text) < _SHORTEST_ARTICLE and not (signal.text and signal.text[:20] in page.text):
                raise InputError(f"Its page has only {page.text!r}.")
        except (SourceError, InputError) as error:
            signal.tags["fetch_failed"] = [pages.failure_name(error)]
            self._failed.setdefault(pages.failure_name(error), []).append(f"{signal.title[:60]!r}. {error}")
            if not (pages.may_pass(error) and isinstance(error, SourceError)):
                return 0
            if not isinstance(error, StatusError) or error.status == 429:
                silent_hosts[host] = error
            # Being told to wait is not a try.
            return tries_left - (error.retry_after is None)
        if len(page.text) > len(signal.text):
            signal.text = page.text
        signal.title, signal.author = signal.title or page.title, signal.author or page.author
        signal.time = signal.time or page.time
        return 0

    def _discover(self, page: Reply) -> tuple[str, Reply, Feed]:
        if subscriptions(page.body) is not None:
            remedy = "Save it, and give the file to `hubbub add feed`."
            raise SourceError(f"{page.address} is an OPML list of feeds.", remedy)
        refusal = ""
        for url in [*feed_links(page.body, page.url)[:5], *(urljoin(page.url, path) for path in _USUAL_PATHS)]:
            try:
                reply = self._get(url, typed=self.settings.target, attempts=1)
                return reply.moved_to or url, reply, self._parse(reply)
            except (SourceError, InputError) as error:
                refusal = refusal or (str(error) if isinstance(error, RefusedError) else "")
        remedy = refusal or "Give the feed's own address, or follow the page with `hubbub add web`."
        raise SourceError(f"{page.address} is not a feed, and none was found on its site.", remedy)

    def _get(self, url: str, typed: str, attempts: int | None = None) -> Reply:
        return self.http.get(url, link=self._is_link(url, typed), attempts=attempts)

    def _is_link(self, url: str, typed: str = "") -> bool:
        """Only the server that the user named may be a private one."""
        return self.settings.public_only or not same_origin(url, typed or self.settings.target)

    def _parse(self, reply: Reply) -> Feed:
        return parse_feed(reply.body, self.context.name, reply.url, self.context.zone, pages.charset(reply))


def _current(feed: Feed) -> dict[str, Signal]:
    """The newest version of each entry, newest entry first, by a short key."""
    entries: dict[str, Signal] = {}
    for signal in reversed(feed.signals):
        key = _hash(signal.id)
        if key not in entries or signal.version > entries[key].version:
            entries[key] = signal
    return entries


def _hash(*parts: str) -> str:
    return xxh3_64_hexdigest("\0".join(parts).encode())


def _as_json(state: _Cursor) -> Any:
    return msgspec.json.decode(msgspec.json.encode(state))
