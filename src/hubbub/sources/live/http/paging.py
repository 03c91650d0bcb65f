"""Finds an API's next page."""

from typing import Any
from urllib.parse import urljoin

from hubbub.sources.live.http.settings import HttpSettings
from hubbub.sources.network import Reply
from hubbub.sources.tables.paths import FieldPath

# A link, a cursor, an offset or a page's number.
Page = str | int

HOLDERS = ("", "meta.", "paging.", "pagination.", "links.", "_links.", "response_metadata.")
LINKS = ("next.href", "next", "next_url", "next_page", "next_page_url", "nextLink", "@odata.nextLink")
CURSORS = ("next_cursor", "nextCursor", "next_token", "next_page_token", "nextPageToken", "cursor", "after", "next")
MORE = ("has_more", "hasMore", "has_next", "hasNextPage", "more")


def _usual(content: Any, names: tuple[str, ...]) -> list[Any]:
    if not isinstance(content, dict):
        return []
    found = (FieldPath(holder + name).first(content) for name in names for holder in HOLDERS)
    return [value for value in found if isinstance(value, str | int)]


def _is_link(value: object) -> bool:
    return isinstance(value, str) and value.startswith(("http://", "https://", "/", "?"))


def first_page(settings: HttpSettings) -> Page | None:
    return {"offset": 0, "page": settings.first_page}.get(settings.paging)


def next_page(settings: HttpSettings, page: Page | None, reply: Reply, content: Any, count: int) -> Page | None:
    """A short page never ends the pages, and an empty one only where nothing else can."""
    if settings.paging == "none" or _usual(content, MORE)[:1] == [False]:
        return None
    if isinstance(page, int) and settings.paging in ("offset", "page"):
        return page + (count if settings.paging == "offset" else 1) if count else None
    if settings.next:
        found = FieldPath(settings.next).first(content)
    elif settings.paging == "link":
        found = reply.links.get("next") or next(filter(_is_link, _usual(content, LINKS)), None)
    else:
        found = next((value for value in _usual(content, CURSORS) if not _is_link(value)), None)
    if not found or not isinstance(found, str | int):
        return None
    return urljoin(reply.url, str(found)) if settings.paging == "link" else found


def promises_more(content: Any, count: int) -> bool:
    totals = [total for total in _usual(content, ("total", "total_count")) if isinstance(total, int)]
    return any(_usual(content, MORE + CURSORS)) or any(total > count for total in totals)
