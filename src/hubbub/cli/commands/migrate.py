from typing import Annotated

import typer

from hubbub.cli.context import workspace
from hubbub.cli.output import Format, FormatOption, note, progress, show

app = typer.Typer()


@app.command()
def migrate(
    url: Annotated[str, typer.Argument(help="Such as https://USER@HOST:8443/DATABASE.")],
    password_env: Annotated[str, typer.Option(metavar="VARIABLE", help="Holds that user's password.")] = "",
    sql_user: Annotated[str, typer.Option(help="A read-only user of the server, for users' SQL.")] = "",
    sql_password_env: Annotated[str, typer.Option(metavar="VARIABLE", help="Holds its password.")] = "",
    cluster: Annotated[str, typer.Option(help="The ClickHouse cluster to shard and replicate over.")] = "",
    form: FormatOption = Format.table,
) -> None:
    """Move this workspace's data to a ClickHouse server, and verify it."""
    with progress("Copying") as update:
        copied = workspace().migrate(
            url,
            lambda table: update(description=f"Copying {table}"),
            password_env=password_env,
            sql_user=sql_user,
            sql_password_env=sql_password_env,
            cluster=cluster,
        )
    show(copied, form)
    note("The copy is verified, and hubbub.toml now names the server. You can delete .hubbub/store.")
