from typing import Annotated

import typer

from hubbub.cli.context import workspace
from hubbub.cli.output import Format, FormatOption, show

app = typer.Typer()


@app.command()
def sql(statement: Annotated[str, typer.Argument(metavar="SQL")], form: FormatOption = Format.table) -> None:
    """Run read-only SQL on the views signals, entities, topics, facts and rejects."""
    show(workspace().sql(statement), form)
