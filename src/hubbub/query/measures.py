"""Works out formulas over time and by fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.query.aggregates import ZERO_WHEN_EMPTY, Measured, Question
from hubbub.query.buckets import Buckets
from hubbub.query.models import WINDOWS, Aggregate, Expression, Operation, aggregates, parts
from hubbub.query.periods import Period, Step, from_micros, micros
from hubbub.query.results import TEXT, time_type
from hubbub.query.trading import TRADING_DAY, trading_buckets
from hubbub.query.windows import Grid, evaluate, history_needed
from hubbub.table import Table

MAX_CELLS = 5_000_000
Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Series:
    """Several formulas on the same buckets and groups."""

    every: str | None
    # In Unix microseconds; one dummy when there is no step.
    times: list[int]
    groups: list[tuple[str, ...]]
    values: list[Grid]


class Measures:
    def __init__(self, question: Question, expressions: Sequence[Expression]) -> None:
        for field in question.by:
            if not field.has_values:
                raise UsageError(f"A measure cannot be split by {field.name}.")
        self._question, self._expressions = question, expressions
        wanted = dict.fromkeys(one for expression in expressions for one in aggregates(expression))
        if not wanted:
            raise UsageError("A measure needs an aggregate, such as count() or avg(close).")
        self.measured = {aggregate: Measured(question, aggregate) for aggregate in wanted}

    def span(self) -> Span | None:
        spans = [span for one in self.measured.values() if (span := one.matches.span())]
        return (min(first for first, _ in spans), max(last for _, last in spans)) if spans else None

    def series(self, every: str | None, span: Span | None = None, trading: bool = False) -> Series:
        """With a `span`, its first and last buckets are whole; otherwise the period cuts them."""
        question, period = self._question, self._question.period
        buckets, start = None, 0
        if every:
            trading = trading or every == TRADING_DAY
            buckets, start = self._buckets(every, span or self.span(), trading)
            if buckets.labels and (start or span or trading):
                # A bare date is moved by up to a day and a half to its trading day.
                margin = timedelta(days=2 * trading)
                until = from_micros(buckets.edges[-1]) + margin if span or trading else period.until
                period = Period(from_micros(buckets.edges[0]) - margin, until)
        elif any(_is_window(part) for expression in self._expressions for part in parts(expression)):
            raise UsageError("The formula looks at earlier steps, so it needs a step, such as --every 1d.")
        found = {aggregate: one.values(buckets, period) for aggregate, one in self.measured.items()}
        groups = self._groups(list(found.values()))
        starts = buckets.edges[:-1] if buckets else [0]
        shape = (len(groups), len(starts))
        if shape[0] * shape[1] > MAX_CELLS:
            raise UsageError("The measure has too many rows. Take a longer step, or split by fewer fields.")
        grids = {one: _grid(one, rows, list(groups), starts, len(question.by)) for one, rows in found.items()}
        values = [evaluate(one, grids, shape, start)[:, start:] for one in self._expressions]
        times = buckets.labels[start:] if buckets else [0]
        return Series(buckets.name if buckets else None, times, list(groups.values()), values)

    def _buckets(self, every: str, span: Span | None, trading: bool) -> tuple[Buckets, int]:
        """The buckets, and how many of the first are only history."""
        zone = self._question.request.zone
        if span is None:
            return Buckets.over(None, "1d" if every == TRADING_DAY else every, zone), 0
        every = Step.fitting(span[1] - span[0]).name if every == "auto" else every
        measured = list(self.measured.values())

        def cut(earlier: int) -> Buckets:
            if trading:
                return trading_buckets(self._question, measured, span, every, earlier)
            return Buckets.over(span, every, zone, earlier)

        shown = cut(0)
        history = max(map(history_needed, self._expressions))
        if history:
            # Before the first signal nothing is known, which is not the same as a count of 0.
            firsts = [replace(one.matches, period=Period()).totals.first for one in measured]
            known = shown.edges[0] - min((micros(first) for first in firsts if first), default=shown.edges[0])
            if known > 0:
                longer = cut(min(history, known // Step.of(_calendar(every)).seconds // 10**6 + 2))
                unknown = sum(end <= shown.edges[0] - known for end in longer.edges[1:])
                longer = replace(longer, edges=longer.edges[unknown:], labels=longer.labels[unknown:])
                return longer, len(longer.labels) - len(shown.labels)
        return shown, 0

    def _groups(self, found: list[pa.Table]) -> dict[tuple[str, ...], tuple[str, ...]]:
        """Each combination of values that has signals: folded, and as shown."""
        size = len(self._question.by)
        if not size:
            return {(): ()}
        names = [f"{form}_{number}" for form in ("folded", "shown") for number in range(size)]
        groups: dict[tuple[str, ...], tuple[str, ...]] = {}
        for row in sorted({row for rows in found for row in _tuples(rows, names)}):
            groups.setdefault(row[:size], row[size:])
        return groups


def _calendar(every: str) -> str:
    return "1d" if every == TRADING_DAY else every


def _is_window(part: Expression) -> bool:
    return isinstance(part, Operation) and part.function in WINDOWS


def _tuples(rows: pa.Table, names: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(rows[name].to_pylist() for name in names), strict=True))


def _grid(aggregate: Aggregate, rows: pa.Table, groups: list[tuple[str, ...]], starts: list[int], by: int) -> Grid:
    grid = np.full((len(groups), len(starts)), 0.0 if aggregate.function in ZERO_WHEN_EMPTY else np.nan)
    index = {group: at for at, group in enumerate(groups)}
    down = [index[group] for group in _tuples(rows, [f"folded_{n}" for n in range(by)])] if by else 0
    values = np.array(rows["value"].to_pylist(), float)
    grid[down, np.searchsorted(starts, rows["start"].to_pylist())] = np.where(np.isinf(values), np.nan, values)
    return grid


def measure(question: Question, expression: Expression, every: str | None) -> Table:
    measures = Measures(question, [expression])
    series = measures.series(every)
    values, groups = series.values[0], series.groups
    if question.by and not every:
        order = np.argsort(-values[:, 0], kind="stable")
        values, groups = values[order], [groups[at] for at in order]
    columns = {}
    if every:
        times = np.repeat(np.array(series.times, np.int64), len(groups))
        columns["time"] = pa.array(times, time_type(question.request.zone))
    for number, field in enumerate(question.by):
        name = f"tag.{field.name}" if field.name == "value" else field.name
        columns[name] = pa.array([group[number] for group in groups] * len(series.times), TEXT)
    flat = values.T.ravel()
    counts = isinstance(expression, Aggregate) and expression.function in ("count", "distinct")
    columns["value"] = pa.array(flat.astype(np.int64)) if counts else pa.array(flat, mask=np.isnan(flat))
    largest = max((one.matches for one in measures.measured.values()), key=lambda one: one.totals.total)
    return Table(pa.table(columns), largest.about(every=series.every))
