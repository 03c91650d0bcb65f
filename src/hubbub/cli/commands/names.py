from pathlib import Path
from typing import Annotated

import typer

from hubbub.cli.context import workspace
from hubbub.cli.output import Format, FormatOption, note, show

app = typer.Typer()
master = typer.Typer(help="Master lists of companies or other names, which give tickers and industries.")
names = typer.Typer(help="Look up, merge and split names.")
topics = typer.Typer(help="Merge and split topic groups.")
places = typer.Typer(help="Your own places, such as stations or branches.")
for group, title in ((master, "master"), (names, "name"), (topics, "topic"), (places, "place")):
    app.add_typer(group, name=title, no_args_is_help=True)

ListName = Annotated[
    str, typer.Option(help="What to call the list. Default: the file's name. It replaces its namesake.")
]
Encoding = Annotated[str | None, typer.Option(help="The file's encoding, if not UTF-8, such as cp1252.")]


@master.command("add")
def add_master(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, TSV or Excel, with a header row.")],
    name: ListName = "",
    exchange: Annotated[str, typer.Option(help="Where the codes are listed, if the file does not say.")] = "",
    kind: Annotated[str, typer.Option("--type", help="What the names are, such as person or product.")] = "",
    name_column: Annotated[str, typer.Option(help="The column of names, if it is not found by its heading.")] = "",
    symbol_column: Annotated[str, typer.Option(help="The column of codes, if it is not found by its heading.")] = "",
    encoding: Encoding = None,
) -> None:
    """Load a master list. It applies at once to all that is stored, and to all that comes."""
    if name and len(files) > 1:
        raise typer.BadParameter("--name is for one file at a time.")
    for file in files:
        count = workspace().add_master(
            file,
            name=name,
            type=kind,
            exchange=exchange,
            name_column=name_column,
            symbol_column=symbol_column,
            encoding=encoding,
        )
        note(f"{name or file.stem}: {count} names")


@master.command("list")
def list_masters(form: FormatOption = Format.table) -> None:
    """Show the master lists."""
    show(workspace().masters(), form)


@master.command("remove")
def remove_master(name: str) -> None:
    """Remove a master list."""
    workspace().remove_master(name)


@names.command("show")
def show_name(name: str, form: FormatOption = Format.table) -> None:
    """Show what a name, cashtag or ticker stands for, and the spellings counted under it."""
    from hubbub.table import Table

    found = workspace().lookup(name)
    attributes = {column: value for column, value in found.pop("attributes").items() if column not in found}
    show(Table.of([found | attributes]), form, [*found, "industry"])


@names.command("merge")
def merge_name(name: str, into: str) -> None:
    """Count NAME as INTO, in all history and from now on. INTO can be a new name."""
    workspace().merge(name, into)


@names.command("split")
def split_name(name: str) -> None:
    """Undo a merge. If there is none, count this spelling by itself, with no master record."""
    workspace().split(name)


@names.command("corrections")
@topics.command("corrections")
def list_corrections(form: FormatOption = Format.table) -> None:
    """Show the merges and splits of names and topics."""
    show(workspace().corrections(), form)


@topics.command("merge")
def merge_topic(topic: str, into: str) -> None:
    """Put TOPIC and its inflections in the group INTO, in all history and from now on."""
    workspace().merge(topic, into, "topic")


@topics.command("split")
def split_topic(topic: str) -> None:
    """Undo a merge. If there is none, take this spelling out of its group."""
    workspace().split(topic, "topic")


@places.command("add")
def add_places(
    file: Annotated[Path, typer.Argument(help="CSV or Excel with the columns name, lat, lon and perhaps aliases.")],
    name: ListName = "",
    encoding: Encoding = None,
) -> None:
    """Load your own places. They are found in the texts that are analysed from now on."""
    count = workspace().add_places(file, name=name, encoding=encoding)
    note(f"{name or file.stem}: {count} places. `hubbub reanalyze` finds them in what is already stored.")


@places.command("list")
def list_places(form: FormatOption = Format.table) -> None:
    """Show your own places."""
    show(workspace().own_places(), form)


@places.command("remove")
def remove_places(name: str) -> None:
    """Remove a list of places."""
    workspace().remove_places(name)
