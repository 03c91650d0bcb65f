"""A web page, or the pages of a sitemap, as articles."""

import gzip
import io
import zlib
from collections.abc import Generator, Iterator
from typing import Any

import msgspec
from pydantic import Field
from xxhash import xxh3_64_hexdigest

from hubbub.errors import InputError
from hubbub.signal import Record, Reject
from hubbub.sources import pages
from hubbub.sources.documents.identity import typed_address
from hubbub.sources.documents.listings import Sitemap, sitemap
from hubbub.sources.network import Reply, SourceError
from hubbub.sources.reader import Checkpoint, Duration, Reader, ReaderSettings

_PAGES_PER_CHECKPOINT = 20
_FAILURES_IN_A_ROW = 3
_INDEX_DEPTH = 3


class WebSettings(ReaderSettings):
    target: str = Field(min_length=1, description="The address of a page or of a sitemap.")
    every: Duration = Field(default=3600, description="Time between polls, such as 30s, 5m or 1h.")
    match: list[str] = Field(default=[], description="Read only a sitemap's pages whose address has this text.")
    pages: int = Field(default=500, ge=1, description="Most pages in one poll, newest first. The rest follow later.")


class _Visit(msgspec.Struct, array_like=True):
    # As the sitemap gave it.
    changed: str
    tries_left: int = 0


class _Cursor(msgspec.Struct):
    validators: dict[str, str] = {}
    # Pages and inner sitemaps, by a hash of their address.
    visits: dict[str, _Visit] = {}


class WebReader(Reader[WebSettings]):
    """A web page, or the pages of a sitemap, as articles without navigation and adverts."""

    owner_only = False
    adjustable = ("pages",)

    def prepare(self) -> list[WebSettings]:
        return [self.settings.model_copy(update={"target": typed_address(self.settings.target)})]

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        self._state = msgspec.convert(cursor or {}, _Cursor)
        self._fetched = self._failures = 0
        reply = pages.get_if_changed(self.context, self.settings.target, self._state.validators, robots=True)
        if reply is None:
            return
        self._state.validators = {}
        if (listing := self._sitemap(reply)) is None:
            yield pages.reply_page(self.context, reply)
            self._state.validators = pages.validators(reply)
        else:
            try:
                complete = yield from self._walk(listing, 0)
            except SourceError:
                yield self._checkpoint()
                raise
            # An index stays the same while the sitemaps in it change.
            if complete and not listing.is_index:
                self._state.validators = pages.validators(reply)
            if self._fetched >= self.settings.pages and not complete:
                self.context.warn(f"Read {self._fetched} pages; the rest follow in later polls. See --pages.")
        yield self._checkpoint()

    def _walk(self, listing: Sitemap, depth: int) -> Generator[Record | Checkpoint, None, bool]:
        """Reads what is new or changed, and returns whether nothing is left for later."""
        complete = True
        for url, changed in sorted(listing.changed.items(), key=lambda item: item[1], reverse=True):
            key = xxh3_64_hexdigest(url.encode())
            visit = self._state.visits.get(key)
            if visit is None or visit.changed != changed or (listing.is_index and not changed):
                visit = _Visit(changed, pages.PAGE_TRIES)
            wanted = listing.is_index or any(part in url for part in self.settings.match or [""])
            if not (wanted and visit.tries_left):
                continue
            if self._fetched >= self.settings.pages:
                return False
            self._state.visits[key] = visit
            try:
                done = yield from (self._inner(url, depth) if listing.is_index else self._page(url))
                visit.tries_left = 0 if done else visit.tries_left
            except (SourceError, InputError) as error:
                if self._failures >= _FAILURES_IN_A_ROW or getattr(error, "retry_after", None):
                    raise
                yield from self._failed(url, visit, error)
            complete = complete and not visit.tries_left
            if not listing.is_index and self._fetched % _PAGES_PER_CHECKPOINT == 0:
                yield self._checkpoint()
        return complete

    def _page(self, url: str) -> Generator[Record, None, bool]:
        self._fetched += 1
        yield pages.fetch_page(self.context, url)
        self._failures = 0
        return True

    def _inner(self, url: str, depth: int) -> Generator[Record | Checkpoint, None, bool]:
        if depth == _INDEX_DEPTH:
            raise InputError(f"Sitemaps are nested more than {_INDEX_DEPTH} deep.")
        listing = self._sitemap(self.http.get(url, link=True, robots=True))
        if listing is None:
            raise InputError("It is listed as a sitemap, but is none.")
        return (yield from self._walk(listing, depth + 1))

    def _failed(self, url: str, visit: _Visit, error: SourceError | InputError) -> Iterator[Record]:
        passing = pages.may_pass(error)
        visit.tries_left = visit.tries_left - 1 if passing else 0
        self._failures = self._failures + 1 if passing else 0
        self.context.warn(str(error))
        if not visit.tries_left:
            yield Reject(self.context.name, url.partition("?")[0], str(error))
        if self._failures >= _FAILURES_IN_A_ROW:
            raise error

    def _sitemap(self, reply: Reply) -> Sitemap | None:
        body, limit = reply.body, self.http.settings.body_limit
        if body.startswith(b"\x1f\x8b"):
            try:
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
            except (OSError, EOFError, zlib.error):
                raise InputError(f"{reply.address} is a damaged gzip file.") from None
            if len(body) > limit:
                raise InputError(f"{reply.address} unpacks to over {limit:,} bytes (sources.body_limit).")
        return sitemap(body, reply.url)

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(msgspec.to_builtins(self._state))
