"""Searches once for a question that takes many queries, and copies the few columns that they need to memory."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from hubbub.query.matches import COPY, Matches
from hubbub.query.periods import Period
from hubbub.store.connection import Connection

T = TypeVar("T")
# Past this many rows, a copy takes more memory and time than reading the table again.
_MOST_COPIED = 1_000_000
_COLUMN = re.compile(
    r"`[\w.]+`|\b(?:id|source|type|time|author|lang|url|sentiment|strength|noise|country|place|lat|lon|score"
    r"|sarcastic|intents|tags|metrics|fingerprint|\w+_codes)\b"
)


def from_a_copy(
    matches: Matches, uses: str, work: Callable[[Matches], T], period: Period | None = None, loose: Sequence[str] = ()
) -> T:
    """`uses` is SQL that names the columns. `work` may reach back to `period`, and do without `loose` conditions."""
    request, flags = matches.request, {sql: f"passes_{n}" for n, sql in enumerate(dict.fromkeys(loose))}
    wide = replace(matches.without(loose), period=period or matches.period, noise=True)
    if not wide.conditions or matches.without(loose).totals.total >= _MOST_COPIED:
        return work(matches)
    columns = [*dict.fromkeys(_COLUMN.findall(f"time noise sentiment {uses}")), "unit"]
    columns += [f"{sql} AS {flag}" for sql, flag in flags.items()]
    sql = (
        f"CREATE OR REPLACE TEMPORARY TABLE {COPY} ENGINE = Memory AS "
        f"SELECT {', '.join(columns)} FROM {wide.rows} LIMIT {_MOST_COPIED}"
    )

    def on_one(connection: Connection) -> T:
        connection.command(sql, request.parameters(sql))
        request.reader = connection
        try:
            whole = request.column(f"SELECT count() FROM {COPY}")[0] < _MOST_COPIED
            return work(replace(matches, copied=dict.fromkeys(wide.conditions, "1") | flags) if whole else matches)
        finally:
            request.reader = request.store
            connection.command(f"DROP TEMPORARY TABLE {COPY}")

    return request.store.session(on_one)
