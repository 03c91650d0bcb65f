import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from hubbub.cli.context import workspace
from hubbub.cli.output import Format, FormatOption, note, progress, show
from hubbub.errors import HubbubError

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file, or a folder to put a dated one in.")] = Path(),
) -> None:
    """Write the whole workspace to one file. Other commands may keep running."""
    if file.is_dir():
        file /= f"hubbub-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip"
    with progress("Backing up"):
        workspace().backup(file)
    print(file)


@app.command()
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")]) -> None:
    """Make a new workspace from a backup."""
    with progress("Restoring"):
        workspace().restore(file)
    note(f"Restored to {workspace().folder}.")


@app.command()
def forget(
    search: Annotated[str, typer.Argument(metavar="[QUERY]", help="All that matches this search.")] = "",
    author: Annotated[list[str] | None, typer.Option(help="All by this author, now and later.")] = None,
    ids: Annotated[list[str] | None, typer.Option("--id", help="The signal with this id.")] = None,
    query: Annotated[str, typer.Option("--query", "-q", help="The same as QUERY.")] = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """Erase signals for good, from the disk and from later replays too."""
    from hubbub.query.syntax import all_of

    whom = (author or [], ids or [], all_of(search, query))
    found = workspace().forget(*whom)
    show(found, form)
    what = f"{found.about['signals']:,} signals, any reposts of them, and {found.about['rejects']:,} rejects"
    if not yes:
        print(f"Erase {what}? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise HubbubError("Nothing was erased. In a script, add --yes.")
    workspace().forget(*whom, confirm=True)
    workspace().purge(wait=True)
    note(f"Erased {what}.")


@app.command()
def purge() -> None:
    """Apply retention, and take deleted text off the disk now. `ingest`, `collect` and `serve` do so too."""
    workspace().purge(wait=True)


@app.command()
def doctor(form: FormatOption = Format.table) -> None:
    """Check settings, secrets, disk space and the store, and say what to fix."""
    findings = workspace().doctor()
    show(findings, form)
    if "fault" in findings.column("state"):
        raise typer.Exit(1)
