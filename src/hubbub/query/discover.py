"""A whole discovery screen: hits, timeline, facets and map."""

from collections.abc import Sequence
from dataclasses import replace

from hubbub.query import charts, facets, hits
from hubbub.query.conditions import Condition
from hubbub.query.copying import from_a_copy
from hubbub.query.counting import Together
from hubbub.query.field import Field
from hubbub.query.fields import find_field
from hubbub.query.matches import Matches
from hubbub.query.periods import Period
from hubbub.query.request import Request
from hubbub.query.syntax import joined_filters, with_filters
from hubbub.table import Table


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
    # A facet does without the filters on its own field.
    without: dict[tuple[str, ...], list[Field]] = {}
    for field in fields.values():
        without.setdefault(tuple(one.sql for one in conditions if one.fields == {field.name}), []).append(field)

    def panels(matches: Matches) -> dict[str, Table]:
        tables = {"timeline": charts.timeline(matches, every)}
        if zoom is not None:
            tables["map"] = charts.map_cells(matches, zoom)
        ranked: dict[str, Table] = {}
        for own, alike in without.items():
            for together in Together.groups(alike):
                ranked |= facets.top_of_each(matches.without(own), together, limit=facet_limit)
        return tables | {f"top.{name}": ranked[field.name] for name, field in fields.items()}

    uses = [f"{field.quickest.key} {field.quickest.array_join()}" for field in fields.values()]
    uses += ["lat lon"] * (zoom is not None)
    loose = [sql for own in without for sql in own]
    widest = facets.comparison(matches.without(loose), "count")[0].period
    tables = from_a_copy(matches, " ".join(uses), panels, widest, loose)
    page = hits.search(matches, sort, limit)
    return {"hits": replace(page, about=page.about | {"q": with_filters(query, filters)}), **tables}
