"""Searches once for a question that takes many queries, and copies the few columns that they need to memory."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from hubbub.errors import StoreError
from hubbub.query.matches import COPY, Matches
from hubbub.query.periods import Period
from hubbub.store.connection import Connection

T = TypeVar("T")
_MOST_ROWS = 5_000_000
# Of the store's memory. Without a copy the table is read again for each query, which is only slower.
_MEMORY_SHARE = 0.15
_COLUMN = re.compile(
    r"`[\w.]+`|\b(?:id|source|type|time|author|lang|url|sentiment|strength|noise|country|place|lat|lon|score"
    r"|sarcastic|intents|tags|metrics|fingerprint|\w+_codes)\b"
)


def from_a_copy(
    matches: Matches, uses: str, work: Callable[[Matches], T], period: Period | None = None, loose: Sequence[str] = ()
) -> T:
    """`uses` is SQL that names the columns. `work` may reach back to `period`, and do without `loose` conditions."""
    request, flags = matches.request, {sql: f"passes_{n}" for n, sql in enumerate(dict.fromkeys(loose))}
    wide = matches.without(loose)
    if wide.totals.total > _MOST_ROWS:
        return work(matches)
    # Noise is needed only to say how much is hidden, and without loose conditions that has just been counted.
    wide = replace(wide, period=period or wide.period, noise=wide.noise or bool(loose))
    columns = [*dict.fromkeys(_COLUMN.findall(f"time noise sentiment {uses}")), "unit"]
    columns += [f"{sql} AS {flag}" for sql, flag in flags.items()]
    sql = (
        f"CREATE OR REPLACE TEMPORARY TABLE {COPY} ENGINE = Memory AS SELECT {', '.join(columns)} FROM {wide.rows} "
        f"SETTINGS max_memory_usage = {int(request.settings.store.memory_mb * 1e6 * _MEMORY_SHARE)}"
    )

    def on_one(connection: Connection) -> T:
        try:
            connection.command(sql, request.parameters(sql))
        except StoreError:  # a fault other than a lack of memory will show itself again
            connection.command(f"DROP TEMPORARY TABLE IF EXISTS {COPY}")
            return work(matches)
        request.reader = connection
        try:
            return work(replace(matches, copied=dict.fromkeys(wide.conditions, "1") | flags))
        finally:
            request.reader = request.store
            connection.command(f"DROP TEMPORARY TABLE {COPY}")

    return request.store.session(on_one)
