from typing import Annotated, Any

import typer

from hubbub.cli.asking import Query, Since, TakesQuery, Until, answer, hit_columns
from hubbub.cli.context import workspace
from hubbub.cli.options import pairs
from hubbub.cli.output import Format, FormatOption, note, show
from hubbub.errors import UsageError

app = typer.Typer()
queries = typer.Typer(no_args_is_help=True, help="Save searches, rankings, measures and SQL under a name.")
app.add_typer(queries, name="query")

# What the words after the kind stand for.
_POSITIONAL = {
    **dict.fromkeys(("search", "timeline", "week", "map"), ("q",)),
    **dict.fromkeys(("related", "facts"), ("name",)),
    "top": ("field",),
    "measure": ("expression",),
    "correlate": ("a", "b"),
    "sql": ("sql",),
}
Name = Annotated[str, typer.Argument(metavar="NAME")]


@queries.command(cls=TakesQuery)
def save(
    name: Name,
    words: Annotated[list[str], typer.Argument(metavar="[KIND] ARGUMENT...")],
    query: Query = "",
    since: Since = None,
    until: Until = None,
    every: Annotated[str | None, typer.Option(metavar="STEP", help="The step of a measure or timeline.")] = None,
    by: Annotated[str | None, typer.Option(help="As in the command of that kind.")] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", help="The most rows.")] = None,
    zoom: Annotated[int | None, typer.Option(help="The zoom of a map.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Any other option of that kind. Repeatable.")
    ] = None,
    description: Annotated[str, typer.Option(help="What it is for.")] = "",
) -> None:
    """Save a query. KIND is search (the default), top, measure, correlate, related, facts, timeline, week, map or sql.

    \b
    hubbub query save angry 'sentiment:negative intent:complaint' --since 7d
    hubbub query save gripes top topics --query sentiment:negative
    hubbub query save anger measure 'share("sentiment:negative")' --every 1h
    """
    from hubbub.query.syntax import all_of

    words = [word.lstrip() for word in words]
    kind: Any = words.pop(0) if words[0] in _POSITIONAL else "search"
    names = _POSITIONAL[kind]
    values = [" ".join(words)] if len(names) == 1 and words else words
    if len(values) > len(names):
        raise UsageError(f"{kind} takes {len(names)} arguments. Put each in quotation marks.")
    arguments: dict[str, Any] = dict(zip(names, values, strict=False))
    arguments |= {"q": all_of(arguments.get("q", ""), query) or None, "since": since, "until": until}
    arguments |= {"every": every, "by": by, "limit": limit, "zoom": zoom}
    arguments |= pairs("--option", option)
    given = {key: value for key, value in arguments.items() if value is not None}
    workspace().save_query(name, kind, given, description)
    note(f"Saved {name}.")


@queries.command(name="list")
def list_queries(form: FormatOption = Format.table) -> None:
    """List the saved queries, with those that packs bring."""
    show(workspace().saved_queries(), form, ["name", "kind", "origin", "description", "arguments"])


@queries.command()
def run(
    name: Name,
    query: Query = "",
    since: Since = None,
    until: Until = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", help="The most rows to print.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Run a saved query, perhaps narrowed or for another period."""
    rows = workspace().run_query(name, query, since, until, limit)
    wide = ("clause", "evidence", "lift", "signal_id")
    is_search = "title_highlights" in rows.columns
    answer(rows, form, hit_columns(rows) if is_search else [one for one in rows.columns if one not in wide])


@queries.command()
def delete(name: Name) -> None:
    """Remove a saved query."""
    workspace().delete_query(name)
