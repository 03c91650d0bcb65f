"""A whole discovery screen: hits, timeline, facets and map."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from hubbub.query import charts, facets, hits
from hubbub.query.conditions import Condition
from hubbub.query.fields import Field, find_field
from hubbub.query.matches import Matches
from hubbub.query.periods import Period, time_sql
from hubbub.query.request import Request
from hubbub.query.syntax import joined_filters, with_filters
from hubbub.store.connection import Connection
from hubbub.table import Table

# Past this many matches, a copy takes more memory and time than reading the table again.
_MOST_COPIED = 1_000_000
_ALWAYS_COPIED = ("type", "time", "has_text", "noise", "sentiment", "lat", "lon")
_OFTEN_COPIED = re.compile(
    r"`[\w.]+`|\b(?:id|source|author|lang|url|strength|country|place|score|sarcastic|intents|tags|metrics|fingerprint|\w+_codes)\b"
)


def discover(
    request: Request,
    query: str,
    period: Period,
    filters: Sequence[str],
    names: Sequence[str],
    *,
    every: str,
    sort: str,
    limit: int,
    facet_limit: int,
    zoom: int | None,
    count: str,
    noise: bool,
) -> dict[str, Table]:
    fields = {name: find_field(request, name) for name in names}
    conditions = [Condition(request, text) for text in joined_filters(filters).values()]
    matches = Matches.of(request, [query, *conditions], period, count, noise)
    own_filters = {
        name: [one.sql for one in conditions if one.fields == {field.name}] for name, field in fields.items()
    }

    def panels(matches: Matches, flags: dict[str, str]) -> dict[str, Table]:
        tables = {"timeline": charts.timeline(matches, every)}
        if zoom is not None:
            tables["map"] = charts.map_cells(matches, zoom)
        for name, field in fields.items():
            others = matches.without([flags.get(sql, sql) for sql in own_filters[name]])
            tables[f"top.{name}"] = facets.top(others, field, limit=facet_limit)
        return tables

    loose = [sql for own in own_filters.values() for sql in own]
    tables = _from_a_copy(matches, list(fields.values()), loose, panels) or panels(matches, {})
    timeline = tables["timeline"]
    page = hits.search(_latest(matches, timeline, limit) if sort == "newest" else matches, sort, limit)
    about = {name: timeline.about.get(name, value) for name, value in page.about.items()}
    return {"hits": replace(page, about=about | {"q": with_filters(query, filters)}), **tables}


def _latest(matches: Matches, timeline: Table, limit: int) -> Matches:
    """The timeline shows how far back the first page of hits can reach."""
    for row in reversed([] if matches.by_story else list(timeline)):
        limit -= row["count"]
        if limit < 0:
            return matches.where(f"time >= {time_sql(row['time'])}")
    return matches


def _from_a_copy(
    matches: Matches,
    fields: list[Field],
    loose: list[str],
    panels: Callable[[Matches, dict[str, str]], dict[str, Table]],
) -> dict[str, Table] | None:
    """Searches once, and draws each panel from the few columns it needs. `loose` conditions become flags."""
    request, flags = matches.request, {sql: f"passes_{n}" for n, sql in enumerate(loose)}
    wide = replace(matches.without(loose), noise=True)
    if not wide.conditions:  # with nothing to search for, a copy saves nothing
        return None
    if matches.period.since:
        wide = facets.comparison(wide, "count")[0]
    used = " ".join(f"{field.key} {field.array_join()}" for field in (one.coded or one for one in fields))
    columns = [*dict.fromkeys([*_ALWAYS_COPIED, *_OFTEN_COPIED.findall(used)]), "unit"]
    columns += [f"{sql} AS {flag}" for sql, flag in flags.items()]
    sql = (
        "CREATE OR REPLACE TEMPORARY TABLE matching_rows ENGINE = Memory AS "
        f"SELECT {', '.join(columns)} FROM {wide.rows} LIMIT {_MOST_COPIED}"
    )

    def work(connection: Connection) -> dict[str, Table] | None:
        connection.command(sql, request.parameters(sql))
        request.reader = connection
        try:
            if request.column("SELECT count() FROM matching_rows")[0] >= _MOST_COPIED:
                return None
            return panels(replace(matches, source="matching_rows", conditions=tuple(flags.values())), flags)
        finally:
            request.reader = request.store
            connection.command("DROP TEMPORARY TABLE matching_rows")

    return request.store.session(work)
