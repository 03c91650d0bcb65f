"""The options and notes that all commands that ask questions share."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from hubbub.cli.output import Format, note, show

if TYPE_CHECKING:
    from hubbub.table import Table


class Counting(StrEnum):
    auto = "auto"
    signals = "signals"
    stories = "stories"


Query = Annotated[str, typer.Option("--query", "-q", metavar="QUERY", help="Only the signals that match.")]
Since = Annotated[
    str | None, typer.Option(metavar="TIME", help="From this time: 2026-03-25, 2026-03-25T14:30, today, 7d.")
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Up to this time, or to the end of this day.")]
Limit = Annotated[int, typer.Option("--limit", "-n", help="The most rows to print.")]
Count = Annotated[
    Counting, typer.Option(help="What counts once. With auto: each story of articles, and each other signal.")
]
Noise = Annotated[bool, typer.Option("--noise", help="Include spam and other noise.")]


class TakesQuery(TyperCommand):
    """Lets an argument start with a minus sign: `-wifi` is a query, not the option -w."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {name: one for one in self.get_params(ctx) for name in one.opts if name.startswith("-")}
        shielded = list(args)
        for index, argument in enumerate(args):
            before = options.get(args[index - 1]) if index else None
            is_value = before is not None and not getattr(before, "is_flag", False)
            is_option = argument in options or argument.startswith("--") or argument[1:].lstrip("n").isdigit()
            if argument.startswith("-") and not is_value and not is_option:
                shielded[index] = " " + argument
        return super().parse_args(ctx, shielded)


class _NoPandas:
    def find_spec(self, fullname: str, path: object, target: object = None, /) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError(name=fullname)


@contextmanager
def without_pandas() -> Iterator[None]:
    """Arrow imports pandas wherever it can, only to check types. That would double the time of a small search."""
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


def hit_columns(hits: "Table") -> list[str]:
    filled = [name for name in ("author", "sentiment", "title", "snippet") if any(hits.column(name))]
    if not filled:
        return ["time", "type", "tags", "metrics"]
    outlet = ["source"] if not all(hits.column("author")) else []
    copies = ["copies"] if any((number or 0) > 1 for number in hits.column("copies")) else []
    return ["time", *outlet, *copies, *filled]


def answer(table: "Table", form: Format, columns: Sequence[str] = ()) -> None:
    """Prints the rows, then says on standard error what they were drawn from."""
    about = table.about
    if len(table) or form is not Format.table:
        show(table, form, columns)
    parts = []
    if "total" in about:
        parts.append(f"{about['total']:,} {'match' if about['total'] == 1 else 'matches'}")
    if about.get("truncated") and "values" in about:
        parts.append(f"{len(table):,} of {about['values']:,} values shown")
    elif about.get("truncated") or about.get("next"):
        parts.append(f"{len(table):,} shown (--limit shows more)")
    if about.get("hidden_noise"):
        parts.append(f"{about['hidden_noise']:,} hidden as noise (--noise shows them)")
    if parts:
        note("; ".join(parts) + ".")
    if about.get("summary"):
        note(about["summary"])
