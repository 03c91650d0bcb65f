"""Ranks the values of a field among the matches."""

import math
from collections.abc import Callable
from dataclasses import replace

from hubbub.errors import UsageError
from hubbub.query.counting import Together, value_counts
from hubbub.query.field import Field
from hubbub.query.fields import TONES, find_field
from hubbub.query.matches import Matches, net_sentiment
from hubbub.query.periods import EARLIEST, INSTANT, Period, time_sql
from hubbub.query.request import Request, between, one_of
from hubbub.query.results import NUMBER, SENTIMENT, TEXT, WHOLE, table_of
from hubbub.query.syntax import Term, clause
from hubbub.query.values import element_test
from hubbub.query.words import fold, fold_sql
from hubbub.table import Row, Table

RANKINGS = ("count", "change", "distinctive", "negative", "positive")
MAX_VALUES = 100_000
SHORTLIST_FROM = 20_000
_LONGEST_SHORTLIST = 500
_COLUMNS = {
    "value": TEXT,
    **SENTIMENT,
    "share": NUMBER,
    "previous": WHOLE,
    "change": WHOLE,
    "lift": NUMBER,
    "clause": TEXT,
}
# Matches that are nearly everything have nothing to stand out against.
_NEARLY_ALL = 0.9


def members(request: Request, field: Field, group: str) -> Field:
    """The wordings that were filed under a topic group."""
    if field.key not in ("topic_key", "topic_text"):
        raise UsageError("`within` opens a topic group, so it goes with the field topics.")
    inside = element_test(request, find_field(request, "group"), Term("group", group, 0, quoted=True))
    return replace(find_field(request, "wordings"), keep=inside)


def comparison(matches: Matches, by: str) -> tuple[Matches, dict[str, str]]:
    """The matches reaching back over the previous period, and the conditions that tell the two apart."""
    span = matches.span() if matches.period.since or by == "change" else None
    if span is None:
        return matches, {}
    first, length = span[0], span[1] + INSTANT - span[0]
    if matches.period.since is None:
        middle = time_sql(first + length / 2)
        return matches, {"previous": f"time < {middle}", "recent": f"time >= {middle}"}
    start = first - min(length, first - EARLIEST)
    longer = replace(matches, period=replace(matches.period, since=start))
    return longer, {"count": f"time >= {time_sql(first)}", "previous": f"time < {time_sql(first)}"}


def top(matches: Matches, field: Field, by: str = "count", contains: str = "", limit: int = 20) -> Table:
    return top_of_each(matches, Together([field]), by, contains, limit)[field.name]


def top_of_each(
    matches: Matches, together: Together, by: str = "count", contains: str = "", limit: int = 20
) -> dict[str, Table]:
    one_of("by", by, RANKINGS)
    between("limit", limit, 1, MAX_VALUES)
    field = together.field
    if not field.has_values:
        advice = {"text": "topics", "time": "hour or weekday", "place": "location"}[field.kind]
        raise UsageError(f"{field.name} has no values to rank. Try {advice}.")
    request, total = matches.request, matches.totals.total
    longer, windows = comparison(matches, by)
    change = f"{'recent' if 'recent' in windows else 'count'} - previous" if windows else "NULL"
    wanted = f"position(folded, {request.bind(fold(contains))}) > 0" if contains else "1"

    def ranked(field: Field) -> list[Row]:
        values, lift, order = value_counts(longer, field, windows), "NULL", by
        if by == "distinctive":
            values, lift, order = _against_everything(matches, field, values)
        rows = f"SELECT *, {change} AS change, {lift} AS lift FROM ({values}) WHERE count > 0 AND {wanted}"
        return request.rows(_first_of_each(together, rows, f"{order} DESC, count DESC, folded", limit))

    rows = None
    if by in ("count", *TONES) and field.many and total >= SHORTLIST_FROM and limit < _LONGEST_SHORTLIST // 4:
        bounds = _bounds(longer, together, windows.get("count", "1"), by, wanted)
        rows = _from_shortlist(request, field, bounds, by, limit, ranked)
    rows = [row | {"value": together.value(row)} for row in (ranked(field) if rows is None else rows)]
    return {
        one.name: _ranking(matches, one, [row for row in rows if row["part"] == part], total)
        for part, one in enumerate(together.fields)
    }


def _first_of_each(together: Together, rows: str, order: str, limit: int) -> str:
    """Adds `part`, and the `distinct_values` of that part."""
    if len(together.fields) == 1:
        return f"SELECT *, 0 AS part, count() OVER () AS distinct_values FROM ({rows}) ORDER BY {order} LIMIT {limit}"
    return (
        f"SELECT *, {together.part} AS part, count() OVER (PARTITION BY part) AS distinct_values FROM ({rows}) "
        f"ORDER BY {order} LIMIT {limit} BY part"
    )


def _bounds(matches: Matches, together: Together, current: str, by: str, wanted: str) -> list[Row]:
    """The values with the `most` mentions, and their keys. No value has more signals than mentions."""
    field = together.field
    bound = current if by == "count" else f"{current} AND {field.tone} = '{by}'"
    keyed = (
        f"SELECT {field.key} AS key, countIf({current}) AS mentions, countIf({bound}) AS bound "
        f"FROM {matches.rows} {field.array_join()} WHERE {field.keep} GROUP BY key"
    )
    rows = (
        f"SELECT {fold_sql('value')} AS folded, sum(bound) AS most, groupArray(key) AS keys, "
        f"groupArray(value) AS spellings FROM ({field.values_of(keyed)}) "
        f"GROUP BY folded HAVING sum(mentions) > 0 AND {wanted}"
    )
    return matches.request.rows(_first_of_each(together, rows, "most DESC", _LONGEST_SHORTLIST))


def _from_shortlist(
    request: Request, field: Field, bounds: list[Row], by: str, limit: int, ranked: Callable[[Field], list[Row]]
) -> list[Row] | None:
    """Sets of signals are dear for a long tail of values, so only those with the most mentions get them.

    None if the longest shortlist cannot settle the ranking.
    """
    size = limit + 2
    parts = {part: [one for one in bounds if one["part"] == part] for part in {one["part"] for one in bounds}}
    while parts and size < _LONGEST_SHORTLIST:
        shortlist = [value for values in parts.values() for value in values[:size]]
        keys, spellings = (
            request.bind([one for value in shortlist for one in value[column]]) for column in ("keys", "spellings")
        )
        pairs = f"SELECT key, value FROM system.one ARRAY JOIN {keys} AS key, {spellings} AS value"
        shortlisted = replace(field, keep=f"{field.key} IN {keys} AND {field.keep}", lookup=field.lookup and pairs)
        rows = ranked(shortlisted)
        least = {row["part"]: row[by] for row in rows}
        rivals = max(sum(one["most"] >= least.get(part, 0) for one in values) for part, values in parts.items())
        if rivals <= size:
            return [row | {"distinct_values": parts[row["part"]][0]["distinct_values"]} for row in rows]
        size = rivals
    return None if parts else []


def _ranking(matches: Matches, field: Field, rows: list[Row], total: int) -> Table:
    for row in rows:
        row |= {
            "sentiment": net_sentiment(row),
            "share": row["count"] / max(total, row["count"]),
            "clause": clause(field.name, row["value"]),
        }
    values = rows[0]["distinct_values"] if rows else 0
    label = matches.request.settings.query.label(field.name)
    about = matches.about(field=field.name, label=label, values=values, truncated=values > len(rows))
    return table_of(rows, _COLUMNS, about)


def _against_everything(matches: Matches, field: Field, values: str) -> tuple[str, str, str]:
    everything = replace(matches, conditions=(), period=Period())
    total, overall = max(matches.totals.total, 1), max(everything.totals.total, 1)
    joined = (
        f"SELECT * FROM ({values}) AS here LEFT ANY JOIN "
        f"(SELECT folded, count AS anywhere FROM ({value_counts(everything, field.toneless)})) AS there USING folded"
    )
    lift = f"count / greatest(anywhere, 1) * {overall / total!r}"
    if total >= _NEARLY_ALL * overall:
        return joined, lift, f"count * ({math.log(total)!r} - log(count))"
    return joined, lift, f"count * (1 - count / {total}) * log(lift)"
