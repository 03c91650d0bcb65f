from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

from hubbub.cli.context import workspace
from hubbub.cli.output import Format, FormatOption, log_to_terminal, note, show

app = typer.Typer()
keys = typer.Typer(no_args_is_help=True, help="Make, list and revoke API keys.")
app.add_typer(keys, name="key")


class Scope(StrEnum):
    read = "read"
    write = "write"
    admin = "admin"


@app.command()
def serve(
    host: Annotated[
        str | None, Option(help="The address to listen on. Default: 127.0.0.1, this machine alone.")
    ] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="Default: 8470, or a free one if that is taken.")] = None,
    open_browser: Annotated[bool, Option("--open", help="Open the pages in a browser.")] = False,
    collect: Annotated[bool, Option(help="Run the sources, alerts and scheduled jobs too.")] = True,
) -> None:
    """Run the sources, the alerts, the HTTP API and the pages."""
    ws = workspace()  # first, so that the imports below spare pandas
    from hubbub.server import running

    log_to_terminal()
    running.serve(ws, host, port, open_browser=open_browser, collect=collect)


@app.command()
def login() -> None:
    """Print an address that logs a browser in to the running server. It works for 12 hours."""
    print(workspace().login_link())


@keys.command()
def create(
    name: Annotated[str, Argument(help="Who or what uses it. Signals that it sends have this source.")],
    scope: Annotated[
        list[Scope] | None,
        Option(help="What it may do; repeat it for both read and write. admin does all. Default: read."),
    ] = None,
    query: Annotated[
        str, Option(metavar="NAME", help="Open this saved query and nothing else. Such a key may go in a URL.")
    ] = "",
) -> None:
    """Print a new key, for `Authorization: Bearer KEY`. It cannot be shown again."""
    ws = workspace()
    print(ws.create_key(name, [one.value for one in scope or [Scope.read]], query))
    if query:
        note(f"Read it at {ws.address()}/api/queries/{query}.csv?key=KEY, or as .json, .xml or .geojson.")


@keys.command("list")
def list_keys(form: FormatOption = Format.table) -> None:
    """List the keys' names and scopes."""
    show(workspace().api_keys(), form)


@keys.command()
def revoke(name: str) -> None:
    """End a key at once, with the browser sessions that logged in with it."""
    workspace().revoke_key(name)
    note(f"Revoked {name}.")
