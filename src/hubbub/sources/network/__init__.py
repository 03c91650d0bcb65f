"""The one HTTP layer: timeouts, retries, rate limits, politeness, caps, and the guard on private addresses."""

from hubbub.sources.network.client import Http
from hubbub.sources.network.errors import NetworkError, RefusedError, SourceError, StatusError, Stopped
from hubbub.sources.network.reply import Reply, address, same_origin
from hubbub.sources.network.shared import Network

__all__ = [
    "Http",
    "Network",
    "NetworkError",
    "RefusedError",
    "Reply",
    "SourceError",
    "StatusError",
    "Stopped",
    "address",
    "same_origin",
]
