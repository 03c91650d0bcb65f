"""How two measures move together, over time or across the values of a field."""

from dataclasses import asdict, replace

import numpy as np
import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.query import statistics
from hubbub.query.aggregates import Measured, Question
from hubbub.query.measures import Measures, Series, Span
from hubbub.query.models import Aggregate, Expression, Operation, aggregates
from hubbub.query.periods import Step
from hubbub.query.request import between
from hubbub.query.results import NUMBER, WHOLE, table_of
from hubbub.query.statistics import Correlation
from hubbub.query.trading import TRADING_DAY, tickers_of
from hubbub.table import Table

_COLUMNS = {
    "lag": WHOLE,
    "n": WHOLE,
    **dict.fromkeys(("effective_n", "pearson", "spearman", "low", "high", "p"), NUMBER),
    "significant": pa.bool_(),
}
_MOST_POINTS = 5000


def correlate(question: Question, pair: list[Expression], names: list[str], every: str, lags: int, raw: bool) -> Table:
    """With `raw`, the series are compared as they are."""
    between("lags", lags, 0, 200)
    treated = ["as it is", "as it is"]
    if question.by:
        series, lags = Measures(question, pair).series(None), 0
        values = [grid[:, 0] for grid in series.values]
        points = [{"value": ", ".join(group)} for group in series.groups]
    else:
        for side, expression in enumerate(pair):
            if not raw and (returns := _as_returns(question, expression)):
                pair[side], treated[side] = returns, "returns"
        series = _over_time(question, pair, every)
        values = [grid[0] for grid in series.values]
        for side, one in enumerate(values):
            if not raw and treated[side] != "returns" and statistics.trends(one):
                values[side], treated[side] = statistics.changes(one), "changes"
        points = [{"time": question.request.local(time)} for time in series.times]  # type: ignore[dict-item]
    found = statistics.correlations(values[0], values[1], lags, ordered=not question.by)
    best = _strongest(found)
    paired = np.flatnonzero(~np.isnan(values[0] + values[1]))[-_MOST_POINTS:]
    described = [
        name if how == "as it is" else f"the {how} of {name}" for name, how in zip(names, treated, strict=True)
    ]
    about = {
        "summary": _summary(best, found, described, series),
        "related": bool(best and best.significant),
        "best_lag": best and best.lag,
        "a": treated[0],
        "b": treated[1],
        "every": series.every,
        "points": [points[at] | {"a": float(values[0][at]), "b": float(values[1][at])} for at in paired],
    }
    return table_of(map(asdict, found), _COLUMNS, about)


def _strongest(found: list[Correlation]) -> Correlation | None:
    """Of the significant lags, that with the largest coefficient; failing those, the nearest to being significant."""
    if significant := [one for one in found if one.significant]:
        return max(significant, key=lambda one: abs(one.pearson or 0))
    tested = [one for one in found if one.p is not None]
    return min(tested, key=lambda one: (one.p, -abs(one.pearson or 0)), default=None)


def _as_returns(question: Question, expression: Expression) -> Expression | None:
    """A price becomes the returns of the adjusted close, in which a split or a dividend is no crash."""
    levels = ("price", "last", "first", "avg", "median", "min", "max")
    if isinstance(expression, Aggregate) and expression.function in levels:
        measured = Measured(question, expression)
        if measured.is_price and _is_market(measured):
            return Operation("returns", (Aggregate("price", query=expression.query),), 1)
    return None


def _is_market(measured: Measured) -> bool:
    """A column that is merely called `price` may be that of a ticket."""
    return measured.aggregate.function == "price" or "close" in "".join(measured.aggregate.fields)


def _over_time(question: Question, pair: list[Expression], every: str) -> Series:
    measures = Measures(question, pair)
    prices = [one for one in measures.measured.values() if one.is_price and _is_market(one)]
    for one in prices:
        _check_single(one)
    # Outside the time that a series covers, its counts are unknown rather than 0.
    spans: list[Span] = []
    for expression in pair:
        totals = [measures.measured[aggregate].matches.totals for aggregate in aggregates(expression)]
        ends = [end for one in totals for end in (one.first, one.last) if end]
        if not ends:
            priced = any(measures.measured[aggregate].is_price for aggregate in aggregates(expression))
            hint = " Prices are found by their ticker, as in ticker:ACME, not by a company's name." if priced else ""
            raise UsageError(f"No signals match the {'second' if spans else 'first'} measure.{hint}")
        spans.append((min(ends), max(ends)))
    first, last = max(first for first, _ in spans), min(last for _, last in spans)
    if first > last:
        periods = " and ".join(f"from {start:%Y-%m-%d} to {end:%Y-%m-%d}" for start, end in spans)
        raise UsageError(f"The two measures share no time: they run {periods}.")
    every = Step.fitting(last - first).name if every == "auto" else every
    on_a_market = bool(prices) or any(one.reads_bars for one in measures.measured.values())
    trading = every == TRADING_DAY or (on_a_market and Step.of(every).unit != "second")
    series = measures.series(every, (first, last), trading)
    return replace(series, every=TRADING_DAY) if trading and every == "1d" else series


def _check_single(prices: Measured) -> None:
    if len(tickers := tickers_of(prices.matches)) > 1:
        raise UsageError(
            f"The prices are those of several tickers ({', '.join(tickers)}). "
            f"Choose one, as with --query ticker:{tickers[0]}."
        )


def _summary(best: Correlation | None, found: list[Correlation], names: list[str], series: Series) -> str:
    pair = f"{names[0]} and {names[1]}"
    if best is None:
        most = max(one.n for one in found)
        cause = "one of them hardly varies" if most >= statistics.FEWEST_POINTS else f"they share {most} points"
        return f"Too little to tell whether {pair} are related: {cause}."
    figures = f"Pearson {best.pearson:.2f}, 95% interval {best.low:.2f} to {best.high:.2f}, {best.n} points"
    if not best.significant:
        strongest = f"strongest at lag {best.lag}: " * (len(found) > 1)
        return f"No relation beyond chance between {pair} ({strongest}{figures})."
    direction = "together" if (best.pearson or 0) > 0 else "in opposite directions"
    unit = "trading day" if series.every == TRADING_DAY else "step"
    lead = f", with {names[best.lag < 0]} ahead by {abs(best.lag)} {unit}{'s' * (abs(best.lag) > 1)}"
    return f"There is a relation: {pair} move {direction}{lead * bool(best.lag)} ({figures})."
