"""What the social networks' readers share."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator

from hubbub.signal import Reject
from hubbub.sources.network import Reply, SourceError


def _base(url: str) -> str:
    if url and not url.startswith(("http://", "https://", "ws://", "wss://")):
        raise ValueError("give a whole address, such as https://example.org")
    return url.rstrip("/")


BaseUrl = Annotated[str, AfterValidator(_base)]


def not_json(network: str, position: str, line: bytes) -> Reject:
    return Reject(network, position, "This line of the stream is not an event.", line.decode(errors="replace"))


def json_object(reply: Reply) -> dict[str, Any]:
    """An error's body, or nothing if it has another shape."""
    try:
        value = reply.json()
    except SourceError:
        return {}
    return value if isinstance(value, dict) else {}


def unexpected(reply: Reply, what: str) -> SourceError:
    return SourceError(f"{reply.address} did not answer with {what}.", "Check the address.")


def iso(seconds: float, timespec: str = "seconds") -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec=timespec).replace("+00:00", "Z")
