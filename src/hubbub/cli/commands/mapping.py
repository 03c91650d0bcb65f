from typing import Annotated

import typer
from typer import Argument, Option

from hubbub.cli.context import workspace
from hubbub.cli.options import pairs
from hubbub.cli.output import Format, FormatOption, progress, report, show

app = typer.Typer()

Pairs = list[str] | None


@app.command()
def inspect(
    target: Annotated[str, Argument(metavar="FILE|URL", help="A file, an API's address or a database's.")],
    encoding: Annotated[str | None, Option(help="The encoding of a text file, such as cp1252.")] = None,
    param: Annotated[Pairs, Option(metavar="NAME=VALUE", help="A query parameter for the API.")] = None,
    header: Annotated[Pairs, Option(metavar="NAME=VALUE", help="A request header for the API.")] = None,
    body: Annotated[str | None, Option(help="A JSON object to POST to the API.")] = None,
    token_env: Annotated[str | None, Option(help="The variable that holds the API's token.")] = None,
    auth: Annotated[str | None, Option(help="How the token is sent, as for `hubbub add http`.")] = None,
    auth_name: Annotated[str | None, Option(help="The token's header or parameter, or the user.")] = None,
    token_url: Annotated[str | None, Option(help="Where OAuth tokens are issued.")] = None,
    table: Annotated[str | None, Option(help="The database's table.")] = None,
    query: Annotated[str | None, Option(help="A SELECT to look at instead.")] = None,
    password_env: Annotated[str | None, Option(help="The variable with the database's password.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Show a sample's fields, and propose a mapping to edit: hubbub inspect FILE > mapping.toml"""
    import msgspec

    from hubbub.table import Table

    settings = {
        "encoding": encoding,
        "param": pairs("--param", param),
        "header": pairs("--header", header),
        "body": body,
        "token_env": token_env,
        "auth": auth,
        "auth_name": auth_name,
        "token_url": token_url,
        "table": table,
        "query": query,
        "password_env": password_env,
    }
    proposal = workspace().inspect(target, **{name: value for name, value in settings.items() if value})
    if form is Format.table:
        print(proposal.as_toml(), end="")
    else:
        show(Table.of(msgspec.to_builtins(proposal.fields)), form)


@app.command()
def remap(
    source: Annotated[str, Argument(help="The source whose rows to map again, such as reviews.json.")],
    mapping: Annotated[
        str | None, Option(metavar="FILE", help="The changed mapping. Default: the live source's own.")
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Apply a changed mapping to stored rows, without fetching them again."""
    with progress("Mapping") as update:
        counts = workspace().remap(source, mapping, on_stored=lambda so_far: update(description=str(so_far)))
    report(counts, form)
