"""A server's answer."""

from dataclasses import dataclass
from typing import Any

import httpx
import msgspec

from hubbub.sources.network.errors import SourceError


def address(url: str | httpx.URL) -> str:
    """Fit for a message: without the password and the query, which may hold secrets."""
    return str(httpx.URL(url).copy_with(userinfo=b"", query=None, fragment=None))


def same_origin(first: str | httpx.URL, second: str | httpx.URL) -> bool:
    a, b = httpx.URL(first), httpx.URL(second)
    return (a.scheme, a.host, a.port) == (b.scheme, b.host, b.port)


@dataclass
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes
    # After redirects.
    url: str
    # Where permanent redirects (301, 308) led, if the first one was permanent.
    moved_to: str | None = None

    @property
    def address(self) -> str:
        return address(self.url)

    @property
    def links(self) -> dict[str, str]:
        """The addresses in the Link header, by `rel`."""
        links = httpx.Response(200, headers={"link": self.headers.get("link", "")}).links
        return {str(rel): str(httpx.URL(self.url).join(link["url"])) for rel, link in links.items()}

    def json(self) -> Any:
        try:
            return msgspec.json.decode(self.body.removeprefix(b"\xef\xbb\xbf"))
        except (msgspec.DecodeError, RecursionError):
            raise SourceError(f"{self.address} did not answer with JSON.", "Check the address.") from None
