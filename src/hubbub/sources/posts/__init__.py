"""Social networks' payloads in, records out. Files and live sources share these pure functions.

Each network's module has `records`, for one post or notice, and `wrapped`, for the posts inside a reply.
Both give None for a value that is not theirs.
"""

import json
from typing import Any

from hubbub.errors import InputError
from hubbub.signal import Record, Reject
from hubbub.sources.posts import bluesky, facebook, mastodon, reddit, stocktwits, twitter, x

_NETWORKS = (twitter, x, bluesky, mastodon, reddit, facebook, stocktwits)
_MALFORMED = (InputError, LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


def post_records(value: Any, position: str = "") -> list[Record] | None:
    """The records in any network's post, reply or notice, or None if the value is no network's."""
    if not isinstance(value, dict):
        return None
    for network in _NETWORKS:
        try:
            found: list[Record] | None = network.records(value)
            if found is not None:
                return found
            items = network.wrapped(value)
        except _MALFORMED as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            return [_reject(network.NETWORK, position, f"This {network.NETWORK} post is malformed: {cause}.", value)]
        if isinstance(items, list):
            return _unwrapped(network.NETWORK, items, position)
    return None


def records_of(network: str, post: Any, position: str) -> list[Record]:
    """For a value that should be this network's. Any other is rejected."""
    found = post_records(post, position)
    return [_reject(network, position, f"This is not a {network} post.", post)] if found is None else found


def _unwrapped(network: str, items: list[Any], position: str) -> list[Record]:
    records: list[Record] = []
    for number, item in enumerate(items, 1):
        place = f"{position} post {number}".lstrip() if len(items) > 1 else position
        records += records_of(network, item, place)
    return records


def _reject(network: str, position: str, cause: str, value: object) -> Reject:
    return Reject(network, position, cause, json.dumps(value, default=str))
