from typing import Annotated

import typer
from typer import Option

from hubbub.cli.context import workspace
from hubbub.cli.output import Format, FormatOption, note, show

app = typer.Typer()


@app.command()
def init(
    pack: Annotated[
        str | None, Option(metavar="NAME|FOLDER", help="voice-of-customer, finance, live-event, or your own pack.")
    ] = None,
    timezone: Annotated[str | None, Option(metavar="ZONE", help="Such as Europe/Madrid. Default: UTC.")] = None,
    add_sources: Annotated[
        bool, Option("--add-sources", help="Add the sources that are filled in, in the packs' sources.toml.")
    ] = False,
    form: FormatOption = Format.table,
) -> None:
    """Start a workspace. With a pack, it has sources to fill in, dictionaries, models, alerts and dashboards."""
    ws = workspace()
    folder = ws.init(pack, timezone=timezone)
    sources = ws.pack_sources(add=add_sources)
    show(sources, form, ("name", "kind", "state", "description"))
    note(f"The workspace is {ws.folder}." + (f" Its pack, for you to edit, is {folder}." if folder else ""))
    if len(sources) and not add_sources:
        note("Fill in the sources that you want in sources.toml, then run: hubbub init --add-sources")
    note("Load files with `hubbub ingest`. `hubbub serve` runs the sources, the alerts and the dashboards.")
