"""Pages of matching signals. A page starts where the last one ended, whatever has been written since."""

import base64
import math
from dataclasses import replace
from typing import Any

import msgspec
import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.query.catalog import WRITTEN_MARK
from hubbub.query.matches import ALL_ROWS, Matches
from hubbub.query.periods import from_micros, micros, time_sql
from hubbub.query.request import Request, between, one_of
from hubbub.query.results import NUMBER, TEXT, WHOLE, in_zone
from hubbub.query.snippets import highlights, snippet
from hubbub.query.words import DICTIONARY, INDEXED, words_sql
from hubbub.store import Store
from hubbub.table import Table

SORTS = ("newest", "oldest", "relevance", "written")
MAX_HITS = 100_000
_SPANS = pa.list_(pa.list_(WHOLE))
_COLUMNS = """id, time, source, type, author, title, text, url, lang, nullIf(sentiment, '') AS sentiment,
    round(toFloat64(score), 4) AS score, strength, sarcastic, intents, noise, lat, lon, place, country, tags, metrics,
    received_at, written_at"""
_SPARE = 8
# BM25's usual constants.
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


class Cursor(msgspec.Struct, array_like=True):
    sort: str
    # The last hit's place in the order: its rank, time and id.
    rank: float = 0
    time: int = 0
    id: str | None = None
    # The mean length of a text, then each term's weight, as they were for the first page.
    weights: list[float] = []

    def __str__(self) -> str:
        return base64.urlsafe_b64encode(msgspec.json.encode(self)).decode().rstrip("=")

    @classmethod
    def read(cls, text: str, sort: str) -> "Cursor":
        try:
            cursor = msgspec.json.decode(base64.urlsafe_b64decode(text + "=="), type=cls)
            from_micros(cursor.time)
        except (ValueError, OverflowError, msgspec.MsgspecError):
            cursor = None
        if cursor is None or cursor.sort != sort:
            raise UsageError("`after` must be the cursor that the previous page of this search gave.")
        return cursor


def written_mark(store: Store, after: int = 0) -> Cursor:
    return Cursor("written", time=store.value(WRITTEN_MARK, {"after": after}))


def search(matches: Matches, sort: str = "newest", limit: int = 20, after: str | None = None) -> Table:
    one_of("sort", sort, SORTS)
    between("limit", limit, 0, MAX_HITS)
    request = matches.request
    cursor = Cursor.read(after, sort) if after else Cursor(sort)
    reached = cursor
    if sort == "written":
        reached = written_mark(request.store, cursor.time)
        low, high = (time_sql(from_micros(one.time)) for one in (cursor, reached))
        matches = matches.where(f"written_at {'>' if cursor.id is None else '>='} {low} AND written_at <= {high}")
    if sort == "relevance" and len(cursor.weights) != len(matches.wordings) + 1:
        cursor.weights = _weights(matches)
    found = _nearby_page(matches, cursor, limit + 1) or _page(matches, cursor, limit + 1)
    page, following = found[:limit], None
    if len(found) > limit and page:
        last = page[-1]
        following = reached = Cursor(sort, last["rank"], last["moment"], last["id"], cursor.weights)
    about = matches.about(next=following and str(following))
    if sort == "written":
        about["cursor"] = str(reached if limit else cursor)
    return Table(_described(matches, page), about)


def _nearby_page(matches: Matches, cursor: Cursor, limit: int) -> list[dict[str, Any]]:
    """The page, if it lies within the time that it would take several times over with evenly spread matches."""
    totals = matches.totals
    if cursor.sort not in ("newest", "oldest") or totals.total < 2 * _SPARE * limit:
        return []
    assert totals.first and totals.last
    first, last = micros(totals.first), micros(totals.last)
    reach = (last - first) * _SPARE * limit // totals.total
    if cursor.sort == "newest":
        high = last if cursor.id is None else cursor.time
        low = max(first, high - reach)
    else:
        low = first if cursor.id is None else cursor.time
        high = min(last, low + reach)
    nearby = f"time BETWEEN {time_sql(from_micros(low))} AND {time_sql(from_micros(high))}"
    found = _page(matches, cursor, limit, nearby)
    return found if len(found) == limit and low <= found[-1]["time"] <= high else []


def _page(matches: Matches, cursor: Cursor, limit: int, nearby: str = "1") -> list[dict[str, Any]]:
    """A story's hit is its first matching copy, which later copies cannot displace."""
    request = matches.request
    rank = _relevance(matches, cursor.weights) if cursor.sort == "relevance" else "0"
    moment = f"toUnixTimestamp64Micro({'written_at' if cursor.sort == 'written' else 'time'})"
    sign, direction = ("<", "DESC") if cursor.sort in ("newest", "relevance") else (">", "ASC")
    keyed = f"SELECT {rank} AS rank, {moment} AS moment, id, type, time, unit FROM"
    alone = replace(matches, count="signals").where(f"NOT ({matches.by_story or '0'})", nearby)
    beyond = "1"
    if cursor.id is not None:
        beyond = f"(rank, moment, id) {sign} (toFloat64({cursor.rank!r}), {cursor.time}, {request.bind(cursor.id)})"
    keys = ["rank", "moment", "id"] if cursor.sort == "relevance" else ["moment", "id"]
    order = f"ORDER BY {', '.join(f'{key} {direction}' for key in keys)} LIMIT {limit}"
    sql = f"SELECT rank, moment, id, type, time, 1 AS copies FROM ({keyed} {alone.rows}) WHERE {beyond} {order}"
    if matches.by_story:
        stories = (
            "SELECT first.1 AS rank, first.2 AS moment, first.3 AS id, first.4 AS type, first.5 AS time, copies FROM "
            "(SELECT argMin((rank, moment, id, type, time), (time, id)) AS first, count() AS copies "
            f"FROM ({keyed} {matches.where(matches.by_story).rows}) GROUP BY unit) WHERE {beyond} {order}"
        )
        sql = f"SELECT * FROM (({sql}) UNION ALL ({stories})) {order}"
    return request.rows(f"SELECT * REPLACE toUnixTimestamp64Micro(time) AS time FROM ({sql})")


def rows_at(request: Request, keys: list[dict[str, Any]]) -> str:
    """The rows with the given `type`, `time` in microseconds, and `id`, found by the table's key."""
    types, ids = (request.bind(sorted({key[name] for key in keys})) for name in ("type", "id"))
    moments = request.bind(sorted({f"{from_micros(key['time']):%Y-%m-%d %H:%M:%S.%f}" for key in keys}))
    times = f"CAST({moments} AS Array(DateTime64(6, 'UTC')))"
    return f"{ALL_ROWS} WHERE " + (f"type IN {types} AND time IN {times} AND id IN {ids}" if keys else "0")


def _described(matches: Matches, page: list[dict[str, Any]]) -> pa.Table:
    request = matches.request
    rows = request.ask(
        f"SELECT {_COLUMNS}, if(fingerprint = 0, id, lower(hex(if(copied = 0, fingerprint, copied)))) AS story "
        f"FROM (SELECT * FROM {rows_at(request, page)}) AS found LEFT ANY JOIN "
        "(SELECT fingerprint, story AS copied FROM story_map) AS stories USING fingerprint"
    )
    index = {id: at for at, id in enumerate(rows["id"].to_pylist())}
    page = [hit for hit in page if hit["id"] in index]  # one may have been deleted meanwhile
    rows = in_zone(rows.take(pa.array([index[hit["id"]] for hit in page], WHOLE)), request.zone)
    in_text, in_title = ([one for one in matches.wordings if one.term.field != other] for other in ("title", "text"))
    snippets = [snippet(text, in_text) for text in rows["text"].to_pylist()]
    added = {
        "copies": pa.array([hit["copies"] for hit in page], WHOLE),
        "relevance": pa.array([hit["rank"] or None for hit in page], NUMBER),
        "snippet": pa.array([text for text, _ in snippets], TEXT),
        "highlights": pa.array([marks for _, marks in snippets], _SPANS),
        "title_highlights": pa.array([highlights(one, in_title) for one in rows["title"].to_pylist()], _SPANS),
    }
    return pa.table([*rows.columns, *added.values()], [*rows.column_names, *added])


def _weights(matches: Matches) -> list[float]:
    request = matches.request
    words = sorted({word for wording in matches.wordings for one in wording.run for word in one})
    sql = f"SELECT token, sum(cardinality) AS n FROM {DICTIONARY} WHERE token IN {request.bind(words)} GROUP BY token"
    texts_with = {row["token"]: row["n"] for row in request.rows(sql)} if words else {}
    sizes = "SELECT count(), avgOrDefault(title.size + text.size) FROM signal_rows WHERE has_text"
    texts, mean = request.rows(sizes)[0].values()

    def rarity(alternatives: frozenset[str]) -> float:
        found = min(sum(texts_with.get(word, 0) for word in alternatives), texts)
        return math.log(1 + (texts - found + 0.5) / (found + 0.5))

    return [mean, *(wording.term.boost * sum(map(rarity, wording.run)) for wording in matches.wordings)]


def _relevance(matches: Matches, weights: list[float]) -> str:
    """BM25, in which a word of the title counts twice."""
    words = words_sql(f"concat(title, ' ', {INDEXED})")
    length = f"(length(title) + length(text)) / {max(weights[0], 1.0)!r}"
    damping = f"{_SATURATION} * ({1 - _LENGTH_WEIGHT} + {_LENGTH_WEIGHT} * {length})"
    scores = ["toFloat64(0)"]
    for wording, weight in zip(matches.wordings, weights[1:], strict=True):
        counts = [f"arrayCount(w -> w IN {matches.request.bind(sorted(one))}, {words})" for one in wording.run]
        if counts:
            times = f"arrayMin([{', '.join(counts)}])"
            scores.append(f"{weight!r} * {times} * {_SATURATION + 1} / ({times} + {damping})")
    return f"round({' + '.join(scores)}, 6)"
