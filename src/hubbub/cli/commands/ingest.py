from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

from hubbub.cli.context import workspace
from hubbub.cli.options import ClusterOption, FastOption
from hubbub.cli.output import Format, FormatOption, progress, report

app = typer.Typer()


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"


@app.command()
def ingest(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders, archives, or - for standard input.")],
    source: Annotated[str | None, Option(help="The source's name. Default: the network, or the file's name.")] = None,
    dataset: Annotated[str | None, Option(help="Name the table, so that a row updates the one with its id.")] = None,
    id_column: Annotated[str | None, Option("--id", metavar="COLUMN", help="The id column of a dataset.")] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="The column that holds the time.")] = None,
    text: Annotated[str | None, Option(metavar="COLUMN", help="The column that holds the text.")] = None,
    tag: Annotated[
        list[str] | None,
        Option(metavar="COLUMN|NAME=VALUE", help="Keep a column as a tag, or tag every signal."),
    ] = None,
    date_order: Annotated[DateOrder | None, Option(help="How to read dates such as 03/04/2026.")] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark of numbers such as 1.234.")] = None,
    encoding: Annotated[str | None, Option(help="The encoding of text files, such as cp1252.")] = None,
    mapping: Annotated[str | None, Option(metavar="FILE", help="A mapping; `hubbub inspect` proposes one.")] = None,
    fast: FastOption = None,
    cluster: ClusterOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Read, analyse and store posts, tables and documents."""
    with progress("Reading") as update:
        counts = workspace().ingest(
            paths,
            fast=fast,
            on_read=lambda done, total: update(completed=done, total=total or None),
            on_stored=lambda counts: update(description=str(counts)),
            source=source,
            dataset=dataset,
            id=id_column,
            time=time,
            text=text,
            tags=tag or (),
            date_order=date_order and date_order.value,
            decimal=decimal,
            encoding=encoding,
            mapping=mapping,
        )
    report(counts, form)
