from typing import Annotated

import typer

from hubbub.cli.context import workspace
from hubbub.cli.options import ClusterOption, FastOption
from hubbub.cli.output import Format, FormatOption, note, progress, report, show

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="pack", help="Install and check packs: dictionaries, rules, queries and dashboards.")
_APPLY = "This applies to new signals. For stored ones, run: hubbub reanalyze"


@group.command()
def add(
    folder: Annotated[str, typer.Argument(help="The pack's folder, or the name of a pack that is off.")],
    name: Annotated[str | None, typer.Option(help="The pack's name. Default: the folder's.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Check a pack and copy it into the workspace, in place of any pack of that name."""
    show(workspace().add_pack(folder, name), form)
    note(_APPLY)


@group.command("list")
def list_packs(form: FormatOption = Format.table) -> None:
    """Show the built-in packs and the workspace's own."""
    show(workspace().packs(), form)


@group.command()
def check(
    pack: Annotated[str | None, typer.Argument(help="A folder or a pack's name. Default: every pack.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Look for mistakes in a pack, and name the file and line of the first."""
    show(workspace().check_pack(pack), form)
    note("No mistakes found.")


@group.command()
def remove(name: Annotated[str, typer.Argument(help="The pack's name.")]) -> None:
    """Delete the workspace's copy of a pack, or turn a built-in pack off."""
    workspace().remove_pack(name)
    note(_APPLY)


@app.command()
def reanalyze(
    query: Annotated[list[str] | None, typer.Argument(metavar="[QUERY]", help="Default: every signal.")] = None,
    fast: FastOption = None,
    cluster: ClusterOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Apply today's packs and model to stored signals. If it is stopped, the same command goes on from there."""
    with progress("Analysing") as update:
        counts = workspace().reanalyze(
            " ".join(query or ()), fast=fast, on_progress=lambda done, total: update(completed=done, total=total)
        )
    report(counts, form)
