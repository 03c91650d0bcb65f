"""Ranks the values of a field among the matches."""

import math
from collections.abc import Callable
from dataclasses import replace

from hubbub.errors import UsageError
from hubbub.query.conditions import element_test
from hubbub.query.fields import TONES, Field, find_field
from hubbub.query.matches import Matches, net_sentiment
from hubbub.query.periods import EARLIEST, INSTANT, Period, time_sql
from hubbub.query.request import Request, between, one_of
from hubbub.query.results import NUMBER, SENTIMENT, TEXT, WHOLE, table_of
from hubbub.query.syntax import Term, clause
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


def value_counts(matches: Matches, field: Field, windows: dict[str, str] | None = None) -> str:
    """SQL for each `value`, with its `count` and sentiment counts. Spellings that fold alike are one value.

    A signal counts once for a value however often, and under however many keys, it has it. So the first pass
    collects the set of signals for each key, and only those keys are then looked up.
    Each of `windows` is a further count, with its condition on rows; `count` can be one of them.
    """
    windows = {"count": "1"} | (windows or {})
    rows, unit = matches.rows, "unit"
    if field.many:
        rows, unit = f"(SELECT *, if(unit = 0, rowNumberInAllBlocks() + 1, unit) AS one FROM {rows})", "one"
    as_sets = field.many or bool(matches.by_story)
    flags = {f"in_{name}": condition for name, condition in windows.items() if condition != "1"}
    keyed = (
        f"SELECT {field.key} AS key, {field.tone} AS tone, count() AS weight, countIf({unit} = 0) AS alone"
        + f", groupBitmapStateIf({unit}, {unit} != 0) AS units" * as_sets
        + "".join(f", {condition} AS {flag}" for flag, condition in flags.items())
        + f" FROM {rows} {field.array_join()} WHERE {field.keep} AND isNotNull(key)"
        + f" GROUP BY {', '.join(['key', 'tone', *flags])}"
    )
    tests = {name: f"in_{name}" if f"in_{name}" in flags else "1" for name in windows}
    tests |= {tone: f"{tests['count']} AND tone = '{tone}'" for tone in TONES}
    counts = ", ".join(
        f"toInt64(sumIf(alone, {test}){f' + groupBitmapOrIf(units, {test})' * as_sets}) AS {name}"
        for name, test in tests.items()
    )
    return (
        f"SELECT {fold_sql('spelling')} AS folded, argMin(spelling, (-weight, spelling)) AS value, {counts} "
        f"FROM (SELECT * EXCEPT value, assumeNotNull(value) AS spelling FROM ({field.values_of(keyed)})) "
        "GROUP BY folded"
    )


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
    one_of("by", by, RANKINGS)
    between("limit", limit, 1, MAX_VALUES)
    if field.kind in ("text", "time", "place"):
        advice = {"text": "topics", "time": "hour or weekday", "place": "location"}[field.kind]
        raise UsageError(f"{field.name} has no values to rank. Try {advice}.")
    request, total = matches.request, matches.totals.total
    longer, windows = comparison(matches, by)
    change = f"{'recent' if 'recent' in windows else 'count'} - previous" if windows else "NULL"
    wanted = f"position(folded, {request.bind(fold(contains))}) > 0" if contains else "1"

    def ranked(among: Matches, field: Field) -> list[Row]:
        values, lift, order = value_counts(among, field, windows), "NULL", by
        if by == "distinctive":
            values, lift, order = _against_everything(matches, field, values)
        return request.rows(
            f"SELECT *, {change} AS change, {lift} AS lift, count() OVER () AS distinct_values FROM ({values}) "
            f"WHERE count > 0 AND {wanted} ORDER BY {order} DESC, count DESC, folded LIMIT {limit}"
        )

    rows, quickest = None, field.coded or field
    if by == "count" and field.many and total >= SHORTLIST_FROM and limit < _LONGEST_SHORTLIST // 4:
        rows = _from_shortlist(longer, quickest, windows.get("count", "1"), wanted, limit, ranked)
    return _ranking(matches, field, ranked(longer, quickest) if rows is None else rows, total)


def _from_shortlist(
    matches: Matches, field: Field, current: str, wanted: str, limit: int, ranked: Callable[[Matches, Field], list[Row]]
) -> list[Row] | None:
    """Sets of signals are dear for a long tail of values. No value has more signals than mentions, so only
    those with the most mentions need sets. None if the longest shortlist cannot settle the ranking."""
    request = matches.request
    keyed = (
        f"SELECT {field.key} AS key, countIf({current}) AS n FROM {matches.rows} {field.array_join()} "
        f"WHERE {field.keep} GROUP BY key"
    )
    bounds = request.rows(
        f"SELECT *, count() OVER () AS distinct_values FROM (SELECT {fold_sql('value')} AS folded, "
        "sum(n) AS most, groupArray(key) AS keys, groupArray(value) AS spellings "
        f"FROM ({field.values_of(keyed)}) GROUP BY folded HAVING most > 0 AND {wanted}) "
        f"ORDER BY most DESC LIMIT {_LONGEST_SHORTLIST}"
    )
    size = limit + 2
    while bounds and size < _LONGEST_SHORTLIST:
        keys, spellings = (
            request.bind([one for value in bounds[:size] for one in value[part]]) for part in ("keys", "spellings")
        )
        pairs = f"SELECT key, value FROM system.one ARRAY JOIN {keys} AS key, {spellings} AS value"
        lookup = field.lookup and pairs
        shortlisted = replace(field, keep=f"{field.key} IN {keys} AND {field.keep}", lookup=lookup)
        rows = ranked(matches.where(shortlisted.over_elements("arrayExists", "1")), shortlisted)
        rivals = sum(value["most"] >= rows[-1]["count"] for value in bounds) if rows else 0
        if rivals <= size:
            return [row | {"distinct_values": bounds[0]["distinct_values"]} for row in rows]
        size = rivals
    return None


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
        f"(SELECT folded, count AS anywhere FROM ({value_counts(everything, field)})) AS there USING folded"
    )
    lift = f"count / greatest(anywhere, 1) * {overall / total!r}"
    if total >= _NEARLY_ALL * overall:
        return joined, lift, f"count * ({math.log(total)!r} - log(count))"
    return joined, lift, f"count * (1 - count / {total}) * log(lift)"
