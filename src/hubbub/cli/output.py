"""Results go to standard output; progress and notes go to standard error."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from hubbub.pipeline.loader import Counts
    from hubbub.table import Table

# Users' text must not move the cursor, retitle the window or reverse the line.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_PIPED_WIDTH = 200


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


FormatOption = Annotated[Format, typer.Option("--format", "-f", help="How to print the result.")]


def harmless(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def note(message: str) -> None:
    print(harmless(message), file=sys.stderr)


def log_to_terminal(verbose: bool = False) -> None:
    import logging

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            note(self.format(record))

    handler = Notes()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.getLogger("hubbub").addHandler(handler)
    logging.getLogger("hubbub").setLevel(logging.DEBUG if verbose else logging.INFO)


def show(table: "Table", form: Format, columns: Sequence[str] = ()) -> None:
    """`columns` picks the few that fit a terminal; JSON Lines and CSV always have all."""
    if form is Format.jsonl:
        sys.stdout.writelines(table.json_lines())
    elif form is Format.csv:
        sys.stdout.writelines(table.csv_lines())
    elif table.columns:
        _draw(table, [name for name in columns if name in table.columns] or table.columns)


def report(counts: "Counts", form: Format) -> None:
    """Prints the counts and the first rejects. Exits with 1 if there are any."""
    from hubbub.table import Table

    for reject in counts.rejects:
        note(f"{reject.position}: {reject.cause}")
    if counts.rejected > len(counts.rejects):
        note('... and more. See them all with: hubbub sql "SELECT * FROM rejects"')
    if form is Format.table:
        print(counts)
    else:
        show(Table.of([{name: getattr(counts, name) for name in counts.__struct_fields__[:-1]}]), form)
    if counts.rejected:
        raise typer.Exit(1)


def _draw(table: "Table", columns: Sequence[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    rows = list(table)
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    cells = {name: [_cell(row[name]) for row in rows] for name in columns}
    for name in columns:
        numeric = any(type(row[name]) in (int, float) for row in rows)
        short = max(map(len, cells[name]), default=0) <= 24
        grid.add_column(Text(harmless(name)), justify="right" if numeric else "left", overflow="fold", no_wrap=short)
    for row in zip(*cells.values(), strict=True):
        grid.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(grid)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return "; ".join(f"{_cell(name)}: {_cell(part)}" for name, part in value.items())
    if isinstance(value, list):
        return ", ".join(f"({_cell(part)})" if isinstance(part, list | dict) else _cell(part) for part in value)
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d %H:%M:%S")
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 1 else f"{value:.3f}".rstrip("0").rstrip(".")
    return harmless(str(value))


@contextmanager
def progress(label: str) -> Iterator[Callable[..., None]]:
    """Yields `update(completed=, total=, description=)`. The bar shows on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda **state: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda **state: bar.update(task, **state)
