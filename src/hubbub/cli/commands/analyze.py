import json
import sys
from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from hubbub.cli.context import workspace
from hubbub.cli.options import FastOption
from hubbub.errors import InputError, UsageError

app = typer.Typer()


@app.command()
def analyze(
    texts: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]...")] = None,
    lines: Annotated[
        typer.FileBinaryRead | None,
        typer.Option("--input", metavar="FILE", help="JSON Lines with a `text` key, or - for standard input."),
    ] = None,
    fast: FastOption = None,
    form: Annotated[str, typer.Option("--format", "-f", hidden=True)] = "jsonl",
) -> None:
    """Print one analysis as JSON for each text, in order. Nothing is stored."""
    from hubbub.table import to_json

    if (texts is None) == (lines is None):
        raise UsageError("Give either a text or --input FILE.")
    if form != "jsonl":
        raise UsageError("An analysis is nested, so it prints as JSON Lines only.")
    faults: list[str] = []
    given = (text.encode(errors="replace").decode() for text in texts or _texts(lines or (), faults))
    for analysis in workspace().analyze_many(given, fast):
        sys.stdout.write(to_json(analysis) + "\n")
    if faults:
        raise InputError(
            f"Each line must be a JSON object with a `text` string. Read as empty: line {', '.join(faults[:20])}."
        )


def _texts(lines: Iterable[bytes], faults: list[str]) -> Iterator[str]:
    """A bad line gives an empty text, so that the results still line up with the input."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield json.loads(line)["text"] + ""
            except (ValueError, KeyError, TypeError, RecursionError):
                faults.append(str(number))
                yield ""
