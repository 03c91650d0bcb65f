"""Options that commands of several areas take."""

from collections.abc import Iterable
from typing import Annotated

from typer import Option

from hubbub.cli.context import choose_cluster
from hubbub.errors import UsageError

FastOption = Annotated[
    bool | None,
    Option("--fast/--full", help="Leave the model at its early exit: about three times the speed."),
]
ClusterOption = Annotated[
    str | None, Option(metavar="ADDRESS", callback=choose_cluster, help="Analyse on this Dask scheduler's workers.")
]


def pairs(flag: str, given: Iterable[str] | None) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option."""
    parts = [pair.partition("=") for pair in given or ()]
    if not all(sign for _, sign, _ in parts):
        raise UsageError(f"{flag} takes NAME=VALUE.")
    return {name.strip(): value for name, _, value in parts}
