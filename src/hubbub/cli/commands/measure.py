from pathlib import Path
from typing import Annotated

import typer

from hubbub.cli.asking import Count, Counting, Noise, Query, Since, TakesQuery, Until, answer
from hubbub.cli.context import workspace
from hubbub.cli.output import Format, FormatOption

app = typer.Typer()
_STEP = "From 1s to 1y, such as 5m, 1h, 1d, 1w or 1mo; or auto, or trading-day."


@app.command(cls=TakesQuery)
def measure(
    expression: Annotated[str, typer.Argument(metavar="FORMULA")],
    query: Query = "",
    since: Since = None,
    until: Until = None,
    every: Annotated[str | None, typer.Option(metavar="STEP", help=_STEP)] = None,
    by: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Split by this field. Repeatable.")] = None,
    count: Count = Counting.auto,
    noise: Noise = False,
    form: FormatOption = Format.table,
) -> None:
    """Work out a formula, over time and by fields.

    \b
    hubbub measure 'avg(close)' --query ticker:KO --every 1mo
    hubbub measure 'rolling(share("sentiment:negative"), 7)' --every 1d --by source

    \b
    Aggregates, each with an optional query last, as in avg(close, "ticker:KO"):
      count() distinct(f) sum(f) avg(f) min(f) max(f) first(f) last(f) median(f) stddev(f)
      percentile(f, 95) wavg(f, weight) share("QUERY") sentiment() price()
    Over steps: lag(x, n) change(x) returns(x) rolling(x, n) rolling_sum(x, n) rolling_min(x, n)
      rolling_max(x, n) smooth(x, n) zscore(x, n) cumulative(x) fill(x)
    Also + - * / ^ abs log sqrt exp, and saved measures by name.
    """
    answer(workspace().measure(expression, query, since, until, every, by, count.value, noise), form)


@app.command(cls=TakesQuery)
def correlate(
    a: Annotated[str, typer.Argument(metavar="A")],
    b: Annotated[str, typer.Argument(metavar="B")],
    query: Query = "",
    since: Since = None,
    until: Until = None,
    every: Annotated[str, typer.Option(metavar="STEP", help=_STEP)] = "1d",
    by: Annotated[str | None, typer.Option(metavar="FIELD", help="Compare across its values, not time.")] = None,
    lags: Annotated[int, typer.Option(help="How many steps to try each way. Positive: A comes first.")] = 5,
    raw: Annotated[bool, typer.Option("--raw", help="Keep prices and trends as they are.")] = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Also draw the result here.")] = None,
    count: Count = Counting.auto,
    noise: Noise = False,
    form: FormatOption = Format.table,
) -> None:
    """Show how two formulas move together.

    \b
    hubbub correlate sentiment returns --query ticker:BA
    hubbub correlate 'count("topic:delay")' sentiment --by location
    """
    from hubbub.cli.plots import correlation_svg, with_bars

    found = workspace().correlate(a, b, query, since, until, every, by, lags, raw, count.value, noise)
    if plot:
        plot.write_text(correlation_svg(found, a, b), "utf-8")
    if form is Format.table:
        found = with_bars(found)
    answer(found, form, [name for name in found.columns if name != "effective_n"])
