from typing import Annotated

import typer

from hubbub.cli.context import workspace
from hubbub.cli.options import ClusterOption
from hubbub.cli.output import Format, FormatOption, note, progress, show
from hubbub.errors import HubbubError

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="analytics", help="Run your own Python over a query, and keep its result as a table.")
Name = Annotated[str, typer.Argument(help="The file's name in the workspace's folder `analytics`, without .py.")]


def _tell(error: str) -> None:
    for line in error.split("\n"):
        note(line)


@group.command("list")
def list_analytics(form: FormatOption = Format.table) -> None:
    """Show each analytic's schedule, last good result and last error."""
    show(workspace().analytics(), form)


@group.command()
def run(name: Name, cluster: ClusterOption = None) -> None:
    """Run an analytic now. If it fails, its last good result stays."""
    try:
        with progress(f"Running {name}"):
            rows = workspace().run_analytic(name)
    except HubbubError as error:
        _tell(f"hubbub: {error}")
        raise typer.Exit(1) from None
    print(f"{name}: {rows:,} {'row' if rows == 1 else 'rows'}")


@group.command("show")
def show_result(name: Name, form: FormatOption = Format.table) -> None:
    """Print the last good result, and the traceback of a run that has failed since."""
    if error := workspace().analytic_error(name):
        _tell(error)
    show(workspace().analytic(name), form)


@group.command()
def remove(name: Name) -> None:
    """Remove an analytic's result. Its code stays."""
    workspace().remove_analytic(name)
    note(f"Removed the result of {name}.")
