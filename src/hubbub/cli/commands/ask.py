from enum import StrEnum
from typing import Annotated

import typer

from hubbub.cli.asking import Count, Counting, Limit, Noise, Query, Since, TakesQuery, Until, answer, hit_columns
from hubbub.cli.context import workspace
from hubbub.cli.output import Format, FormatOption, show

app = typer.Typer()


class Sort(StrEnum):
    newest = "newest"
    oldest = "oldest"
    relevance = "relevance"


class Ranking(StrEnum):
    by_count = "count"
    change = "change"
    distinctive = "distinctive"
    negative = "negative"
    positive = "positive"


class Scope(StrEnum):
    sentence = "sentence"
    paragraph = "paragraph"
    document = "document"


class Association(StrEnum):
    by_count = "count"
    strength = "strength"


@app.command(cls=TakesQuery)
def search(
    query: Annotated[list[str] | None, typer.Argument(metavar="QUERY", show_default=False)] = None,
    since: Since = None,
    until: Until = None,
    sort: Annotated[Sort, typer.Option(help="The order of the hits.")] = Sort.newest,
    limit: Limit = 20,
    count: Count = Counting.auto,
    noise: Noise = False,
    form: FormatOption = Format.table,
) -> None:
    """Find signals.

    \b
    hubbub search '(late OR delay*) -bus sentiment:negative' --since 7d
    hubbub search 'topic.negative:wifi near:51.5,-0.12,25km'
    """
    text = " ".join(part.lstrip() for part in query or ())
    hits = workspace().search(text, since, until, sort.value, limit, None, count.value, noise)
    answer(hits, form, hit_columns(hits))


@app.command()
def top(
    field: Annotated[str, typer.Argument(metavar="FIELD")],
    query: Query = "",
    since: Since = None,
    until: Until = None,
    by: Annotated[Ranking, typer.Option(help="How to rank the values.")] = Ranking.by_count,
    contains: Annotated[str, typer.Option(metavar="TEXT", help="Only values that contain this.")] = "",
    within: Annotated[str, typer.Option(metavar="GROUP", help="Only the topics of this group.")] = "",
    limit: Limit = 20,
    count: Count = Counting.auto,
    noise: Noise = False,
    form: FormatOption = Format.table,
) -> None:
    """Rank the values of a field: topics, groups, organizations, people, places, tickers, any tag.

    \b
    hubbub top topics --query boeing
    hubbub top people --since 7d --by change
    """
    values = workspace().top(field, query, since, until, by.value, contains, within, limit, count.value, noise)
    compared = [name for name in ("change", "lift") if set(values.column(name)) != {None}]
    answer(values, form, ["value", "count", "share", "negative", "neutral", "positive", "sentiment", *compared])


@app.command()
def related(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    query: Query = "",
    since: Since = None,
    until: Until = None,
    kind: Annotated[
        str | None, typer.Option(help="Only these: topic, person, organization, place, product, event, fact.")
    ] = None,
    within: Annotated[Scope, typer.Option(help="How near the name they must be.")] = Scope.sentence,
    by: Annotated[Association, typer.Option(help="How to rank them.")] = Association.by_count,
    limit: Limit = 20,
    count: Count = Counting.auto,
    noise: Noise = False,
    form: FormatOption = Format.table,
) -> None:
    """Show the topics, people, companies and events that occur with a name, ticker or topic."""
    from hubbub.table import Table

    found = workspace().related(name, query, since, until, kind, within.value, by.value, limit, 3, count.value, noise)
    if form is Format.table:
        examples = (row | {"example": " ".join(one["sentence"] for one in row["evidence"][:1])} for row in found)
        found = Table.of(examples, **found.about)
    answer(found, form, ["kind", "value", "count", "strength", "sentiment", "example"])


@app.command()
def facts(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", show_default=False)] = None,
    query: Query = "",
    since: Since = None,
    until: Until = None,
    kind: Annotated[str | None, typer.Option(help="Only these types, such as acquisition,departure.")] = None,
    background: Annotated[bool, typer.Option("--background", help="Include past and denied facts.")] = False,
    limit: Limit = 20,
    form: FormatOption = Format.table,
) -> None:
    """List acquisitions, appointments and other facts, with their sentences."""
    found = workspace().facts(name, kind, query, since, until, background, limit)
    answer(found, form, ["time", "type", "status", "roles", "sentence_text"])


@app.command(name="map")
def map_cells(
    query: Query = "",
    since: Since = None,
    until: Until = None,
    zoom: Annotated[int, typer.Option(help="From 0, for cells of 45 degrees, to 20. Each halves them.")] = 3,
    limit: Limit = 5000,
    count: Count = Counting.auto,
    noise: Noise = False,
    form: FormatOption = Format.table,
) -> None:
    """Count signals and their sentiment by map cell."""
    cells = workspace().map_cells(query, since, until, zoom, None, limit, count.value, noise)
    answer(cells, form, ["place", "lat", "lon", "count", "negative", "neutral", "positive", "sentiment"])


@app.command()
def fields(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", show_default=False)] = None,
    label: Annotated[str | None, typer.Option(help="The name that pages show for the field.")] = None,
    group: Annotated[str | None, typer.Option(help="The heading to list it under.")] = None,
    hidden: Annotated[bool | None, typer.Option("--hide/--show", help="Whether to leave it out of facets.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """List the fields that can be searched and ranked, or change how one is shown."""
    if (label, group, hidden) == (None, None, None):
        show(workspace().fields(), form)
    elif name is None:
        raise typer.BadParameter("Name the field to change.")
    else:
        workspace().set_field(name, label, group, hidden)


@app.command()
def sql(statement: Annotated[str, typer.Argument(metavar="SQL")], form: FormatOption = Format.table) -> None:
    """Run read-only SQL on the views signals, entities, topics, facts and rejects."""
    show(workspace().sql(statement), form)
