"""One pass over an API's pages."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import httpx
import msgspec
from xxhash import xxh3_64_intdigest

from hubbub.signal import Record
from hubbub.sources.live.http.paging import Page, first_page, next_page, promises_more
from hubbub.sources.live.http.progress import Progress
from hubbub.sources.live.http.requests import Api
from hubbub.sources.live.rows import read_options
from hubbub.sources.network import Reply, SourceError, StatusError
from hubbub.sources.reader import Checkpoint
from hubbub.sources.secrets import masked
from hubbub.sources.tables.identity import Occurrences
from hubbub.sources.tables.layout import Memory
from hubbub.sources.tables.reading import TableReader
from hubbub.sources.tables.wrappers import find_records

# Some APIs hand out a new cursor for ever.
MOST_EMPTY_PAGES = 50
# How APIs say that a page does not exist, or no longer does.
NO_SUCH_PAGE = (400, 404, 410, 416, 422)


class Cursor(msgspec.Struct):
    memory: Memory = msgspec.field(default_factory=Memory)
    # It moves only after the last page, since pages may run from new to old.
    since: Any = None
    recent: list[Any] = []
    # Where an unfinished pass goes on.
    page: Page | None = None
    # Whether replies wrap their records, so that one without any is not itself taken for a record.
    is_wrapped: bool = False


class Poll:
    def __init__(self, api: Api, cursor: Any) -> None:
        self.api, self.settings, self.context = api, api.settings, api.context
        self.cursor = msgspec.convert(cursor or {}, Cursor)
        self.occurrences = Occurrences()
        options = read_options(self.settings, self.context)
        self.table = TableReader(self.context.name, options, self.occurrences, self.cursor.memory)
        self.cursor.memory, options = self.table.layout.memory, self.table.layout.options
        self.progress = Progress(
            self.settings.incremental, self.settings.overlap, options.zone, options.date_order, self.cursor.recent
        )

    def run(self) -> Iterator[Record | Checkpoint]:
        with closing(self.occurrences):
            yield from self._pages()

    def _pages(self) -> Iterator[Record | Checkpoint]:
        settings, cursor = self.settings, self.cursor
        page = first_page(settings) if cursor.page is None else cursor.page
        asked, previous, empty_pages = {page}, None, 0
        for number in range(1, settings.max_pages + 1):
            try:
                reply = self._fetch(page)
            except StatusError as error:
                if error.status not in NO_SUCH_PAGE or page == first_page(settings):
                    raise
                if settings.paging in ("page", "offset") and error.status in (404, 416):
                    break
                # Cursors expire, so the next poll starts from the first page.
                cursor.page = None
                yield self._checkpoint()
                raise
            content = reply.json()
            records = self._records(reply, content)
            digest = xxh3_64_intdigest(msgspec.json.encode(records))
            if records and digest == previous:
                self.context.warn(f"{reply.address} sent the same page twice. Check --page-param.")
                break
            place = f"{reply.address} page {number} item"
            yield from self.table.read_records((f"{place} {n}", item) for n, item in enumerate(records, 1))
            has_passed = self._advance(reply, records)
            previous, empty_pages = digest, 0 if records else empty_pages + 1
            page = next_page(settings, page, reply, content, len(records))
            if page is None and number == 1 and settings.paging == "link" and promises_more(content, len(records)):
                self.context.warn(f"{reply.address} seems to have more pages. Set --paging.")
            if page is None or page in asked or has_passed or empty_pages == MOST_EMPTY_PAGES:
                break
            asked.add(page)
            cursor.page = self._storable(page)
            yield self._checkpoint()
        else:
            self.context.warn(f"Stopped after {settings.max_pages:,} pages. The next poll goes on.")
            return
        cursor.page = None
        if self.progress.since is not None:
            cursor.since = self.progress.since
        yield self._checkpoint()

    def _fetch(self, page: Page | None) -> Reply:
        settings, values = self.settings, {}
        since = settings.since or None if self.cursor.since is None else self.cursor.since
        if settings.since_param and since is not None:
            values[settings.since_param] = since
        if page is not None and settings.paging == "link":
            return self.api.get({}, str(page))
        if page is not None:
            values[settings.page_param or settings.paging] = page
        return self.api.get(values)

    def _records(self, reply: Reply, content: Any) -> list[Any]:
        found = find_records(content)
        complaint = isinstance(content, dict) and (content.get("error") or content.get("errors"))
        if complaint and (not found or not found[1] or found[1] is complaint):
            raise SourceError(f"{reply.address} answered: {masked(str(complaint))[:200]}", "Check the settings.")
        if found is None and self.cursor.is_wrapped and self.table.mapper.within is None:
            return []
        self.cursor.is_wrapped |= found is not None
        return self.table.mapper.page(content)

    def _advance(self, reply: Reply, records: list[Any]) -> bool:
        if not self.settings.incremental or not records:
            return False
        if not (values := self.progress.values(records)):
            raise SourceError(
                f"The records of {reply.address} have no {self.settings.incremental}.",
                "Correct --incremental; `hubbub inspect` shows the fields.",
            )
        self.progress.add(values)
        self.cursor.recent = self.progress.recent
        return self.progress.has_passed(values, self.cursor.since)

    def _storable(self, page: Page) -> Page | None:
        """Links often repeat the token, which is put back when they are followed."""
        if isinstance(page, str) and self.settings.paging == "link" and self.settings.auth == "param":
            page = str(httpx.URL(page).copy_remove_param(self.settings.auth_name))
        return page if masked(str(page)) == str(page) else None

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(msgspec.to_builtins(self.cursor))
