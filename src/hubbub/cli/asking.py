"""The options and notes that all commands that ask questions share."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from hubbub.cli.output import Format, note, show

if TYPE_CHECKING:
    from hubbub.table import Table

_MOST_SIDE_BY_SIDE = 8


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


def hit_columns(hits: "Table") -> list[str]:
    filled = [name for name in ("author", "sentiment", "title", "snippet") if any(hits.column(name))]
    if not filled:
        return ["time", "type", "tags", "metrics"]
    outlet = ["source"] if not all(hits.column("author")) else []
    copies = ["copies"] if any((number or 0) > 1 for number in hits.column("copies")) else []
    return ["time", *outlet, *copies, *filled]


def _side_by_side(table: "Table") -> "Table":
    """A measure over time of a few groups, with a column for each."""
    from hubbub.table import Table

    if len(table.columns) != 3 or table.columns[::2] != ["time", "value"]:
        return table
    field = table.columns[1]
    groups = {str(group) for group in table.column(field)}
    repeats = len({(row["time"], str(row[field])) for row in table}) < len(table)
    if len(groups) > _MOST_SIDE_BY_SIDE or "time" in groups or repeats:
        return table
    steps: dict[Any, dict[str, Any]] = {}
    for row in table:
        steps.setdefault(row["time"], {"time": row["time"]} | dict.fromkeys(sorted(groups)))
        steps[row["time"]][str(row[field])] = row["value"]
    return Table.of(steps.values())


def answer(table: "Table", form: Format, columns: Sequence[str] = ()) -> None:
    """Prints the rows, then says on standard error what they were drawn from."""
    about = table.about
    if form is not Format.table:
        show(table, form)
    elif len(table):
        spread = _side_by_side(table)
        show(spread, form, columns if spread is table else ())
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
