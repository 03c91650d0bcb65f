from enum import StrEnum
from typing import Annotated, Any

import typer
from typer import Argument, Option

from hubbub.cli.context import workspace
from hubbub.cli.output import Format, note, progress, show

app = typer.Typer()


class FileFormat(StrEnum):
    csv = "csv"
    parquet = "parquet"
    jsonl = "jsonl"
    xlsx = "xlsx"
    geojson = "geojson"


@app.command()
def export(
    target: Annotated[
        str,
        Argument(help="postgresql://user@host/db, mysql://..., an SQLite file such as bi.db, a folder, or one file."),
    ],
    words: Annotated[list[str] | None, Argument(metavar="[QUERY]", help="Default: every signal.")] = None,
    query: Annotated[str, Option("--query", "-q", help="The same as QUERY.")] = "",
    since: Annotated[str, Option(help="A time, or a length such as 30d.")] = "",
    until: Annotated[str, Option(help="A time, or a length such as 1d.")] = "",
    saved: Annotated[str, Option(metavar="NAME", help="Export a saved query, or a custom analytic's result.")] = "",
    sql: Annotated[str, Option(help="Export the rows of read-only SQL.")] = "",
    form: Annotated[
        FileFormat | None, Option("--format", "-f", help="Of files. Default: as the target's name ends, or csv.")
    ] = None,
    pseudonymise: Annotated[
        bool, Option("--pseudonymise", "--pseudonymize", help="Replace authors, handles, and posts' links and ids.")
    ] = False,
    prefix: Annotated[str, Option(help="Starts each table's name in a database, such as hubbub_.")] = "",
    password_env: Annotated[
        str, Option(metavar="VARIABLE", help="The environment variable that holds the database's password.")
    ] = "",
    every: Annotated[str, Option(help="Also have `serve` and `collect` repeat it this often, such as 15m.")] = "",
    replace: Annotated[
        bool, Option("--replace", help="Write all anew, also over another workspace's export or over other files.")
    ] = False,
) -> None:
    """Write tables for BI and GIS tools to a database or to files. A database gets only what has changed."""
    from hubbub.query.syntax import all_of

    options: dict[str, Any] = {
        "query": all_of(" ".join(words or ()), query),
        "since": since,
        "until": until,
        "saved": saved,
        "sql": sql,
        "format": form and form.value,
        "pseudonymise": pseudonymise,
        "prefix": prefix,
        "password_env": password_env,
        "replace": replace,
    }
    ws = workspace()
    with progress("Exporting"):
        done = ws.schedule_export(target, every=every, **options) if every else ws.export(target, **options)
    show(done, Format.table)
    for message in done.about.get("notes", ()):
        note(message)
    if every:
        note(f"`hubbub serve` repeats it. It is [export.scheduled.{done.about['name']}] in hubbub.toml.")
