"""Carries out notices that take a location from posts, or withhold them in some countries."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from hubbub.signal import Amendment, Signal, signal_table, table_signals
from hubbub.store import Store

if TYPE_CHECKING:
    from hubbub.pipeline.loader import Loader

_KIND = "amendment"
_LOCATION_KEYS = ("coordinates", "geo", "place")
_AT_ONCE = 1_000
_NAMED = "type = 'post' AND (has({names:Array(String)}, id) OR hasAny(tags['author_id'], {names:Array(String)}))"
_MONTHS = "SELECT DISTINCT _partition_id AS month FROM signal_rows WHERE type = 'post' AND id IN changed"


def keep_amendments(store: Store, amendments: Sequence[Amendment]) -> None:
    store.state.put_many(_KIND, {xxh3_128_hexdigest(msgspec.json.encode(one)): one for one in amendments})


def apply_amendments(store: Store, loader: "Callable[[], Loader]") -> None:
    """Rewrites the posts that do not yet comply, and takes their old rows off the disk."""
    by_name = defaultdict(list)
    for amendment in store.state.all(_KIND, Amendment).values():
        by_name[amendment.id or amendment.author_id].append(amendment)
    for page in _amended_pages(store, by_name) if by_name else ():
        loader().load([page], again=True)
        for month in store.query(_MONTHS, tables={"changed": page.select(["id"])})["month"].to_pylist():
            store.define(f"OPTIMIZE TABLE signal_rows PARTITION ID '{int(month)}' FINAL")


def _amended_pages(store: Store, by_name: dict[str, list[Amendment]]) -> Iterator[pa.Table]:
    from hubbub.pipeline.stored import stored_pages

    names = list(by_name)
    for start in range(0, len(names), _AT_ONCE):
        for page in stored_pages(store, _NAMED, {"names": names[start : start + _AT_ONCE]}):
            posts, changed = table_signals(page), []
            for post in posts:
                own = [one for name in (post.id, *post.tags.get("author_id", ())) for one in by_name.get(name, ())]
                changed.append(sum(_amend(post, one) for one in own if post.id.startswith(f"{one.network}:")) > 0)
            if any(changed):
                table = signal_table(posts).drop_columns("digest")
                for kept in ("digest", "received_at"):
                    table = table.append_column(kept, page[kept])
                yield table.filter(changed)


def _amend(post: Signal, amendment: Amendment) -> bool:
    """Returns whether that changed it."""
    countries = post.tags.get("withheld_in", [])
    if added := [country for country in amendment.withheld_in if country not in countries]:
        post.tags["withheld_in"] = countries + added
    is_located = "place" in post.tags or (post.location and post.location.origin in ("coordinates", "place"))
    number = post.id.partition(":")[2]
    # A pseudonym hides the post's number, and so whether it came later.
    is_later = number.isdecimal() and int(number) > amendment.unlocated_up_to
    if not (is_located and amendment.unlocated_up_to) or is_later:
        return bool(added)
    post.location = None
    post.tags.pop("place", None)
    if post.raw:
        raw = msgspec.json.decode(post.raw)
        post.raw = msgspec.json.encode(raw | {key: None for key in _LOCATION_KEYS if key in raw}).decode()
    return True
