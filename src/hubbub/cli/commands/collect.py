from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from hubbub.cli.context import workspace
from hubbub.cli.options import ClusterOption
from hubbub.cli.output import Format, FormatOption, harmless, log_to_terminal, note, show
from hubbub.cli.source_options import Kinds

if TYPE_CHECKING:
    from hubbub.table import Table

app = typer.Typer()
add = typer.Typer(cls=Kinds, no_args_is_help=True, subcommand_metavar="KIND TARGET [OPTIONS]")
source = typer.Typer(no_args_is_help=True, help="List, pause, resume and remove sources.")
app.add_typer(add, name="add")
app.add_typer(source, name="source")

Names = Annotated[list[str], Argument(metavar="NAME...", help="As `hubbub source list` shows them.")]
_COUNTS = ("new", "updated", "known", "deleted", "rejected")
_NO_SOURCES = "There are no sources to run. Add one with `hubbub add`."


@add.callback()
def _add() -> None:
    """Add a live source, such as: hubbub add feed URL."""


@app.command()
def collect(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="Only these sources, and no periodic jobs.")
    ] = None,
    once: Annotated[
        bool, Option("--once", help="Poll each source, run the jobs that are due, and stop: for cron.")
    ] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Report every write, not only errors.")] = False,
    cluster: ClusterOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Run the live sources, and periodic jobs such as alerts, until Ctrl-C."""
    if once:
        result = workspace().collect(once=True, names=names or ())
        _report(result, form, ("name", "kind", "state", *_COUNTS))
        rows = [*result, *result.about["jobs"]]
        failed = any((row["error"] and row["state"] != "elsewhere") or row.get("rejected") for row in rows)
        raise typer.Exit(int(failed))
    log_to_terminal(verbose)
    active = sum(state != "paused" for state in workspace().status().column("state"))
    note(f"Collecting {len(names or ()) or active} sources. Ctrl-C stops." if active else _NO_SOURCES)
    try:
        workspace().collect(names=names or ())
    except KeyboardInterrupt:
        note("Stopped.")


@app.command()
def status(form: FormatOption = Format.table) -> None:
    """Show each source's last success, lag in seconds, counts, and last error with its remedy."""
    _report(workspace().status(), form, ("name", "kind", "state", "last_success", "lag", *_COUNTS))


@source.command("list")
def list_sources(form: FormatOption = Format.table) -> None:
    """List the sources and their settings."""
    show(workspace().sources(), form)


@source.command()
def pause(names: Names) -> None:
    """Stop collecting sources, and keep their place."""
    for name in names:
        workspace().pause_source(name)


@source.command()
def resume(names: Names) -> None:
    """Collect paused sources again, from where they stopped."""
    for name in names:
        workspace().resume_source(name)


@source.command()
def remove(names: Names) -> None:
    """Forget sources. Their signals stay."""
    for name in names:
        workspace().remove_source(name)


def _report(result: "Table", form: Format, columns: tuple[str, ...]) -> None:
    if not len(result):
        note(_NO_SOURCES)
    else:
        show(result, form, columns)
    # Too long for a column. They are part of the table, and only a side note to CSV or JSON.
    say = (lambda line: print(harmless(line))) if form is Format.table else note
    for row in [*result, *(job for job in result.about["jobs"] if job["error"])]:
        if row["error"] or row["state"] in ("overdue", "elsewhere"):
            say(" ".join(filter(None, (f"{row['name']}:", row["error"], row["remedy"]))))
        for warning in row["warnings"]:
            say(f"{row['name']}: {warning}")
