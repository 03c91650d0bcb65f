"""The SQL of one aggregate, by time and by fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.query.buckets import Buckets
from hubbub.query.conditions import Condition
from hubbub.query.field import Field
from hubbub.query.fields import TONES, find_field
from hubbub.query.matches import Matches
from hubbub.query.models import Aggregate
from hubbub.query.periods import Period
from hubbub.query.request import Request
from hubbub.query.words import fold_sql

# The first that a row has is its price.
PRICE_METRICS = ("adj_close", "adjusted_close", "adjclose", "close_adjusted", "close", "close_last", "price", "last")
# With no signals these are 0; the others are missing.
ZERO_WHEN_EMPTY = ("count", "distinct", "sum")
_UNMOVED_BY_REPEATS = ("distinct", "min", "max", "first", "last", "price")
_MOST_ROWS = 5_000_000
_OF_NUMBERS = {
    "sum": "sumKahan(x0)",
    "avg": "avg(x0)",
    "min": "min(x0)",
    "max": "max(x0)",
    "first": "argMin(x0, (time, id))",
    "last": "argMax(x0, (time, id))",
    "price": "argMax(x0, (time, id))",
    "stddev": "stddevSampStable(x0)",
    "median": "quantileExactInclusive({fraction})(x0)",
    "percentile": "quantileExactInclusive({fraction})(x0)",
    "wavg": "sum(x0 * x1) / sum(x1)",
}


@dataclass(frozen=True)
class Question:
    """What all the aggregates of a formula share."""

    request: Request
    query: str
    period: Period
    by: Sequence[Field]
    count: str
    noise: bool


class Measured:
    def __init__(self, question: Question, aggregate: Aggregate) -> None:
        request = question.request
        queries = [Condition(request, question.query), Condition(request, aggregate.query)]
        self.aggregate, self._by = aggregate, [_as_named(field.quickest, queries) for field in question.by]
        self._fields = [find_field(request, name) for name in aggregate.fields]
        self._part = Condition(request, aggregate.part)
        self._numbers = []
        if aggregate.function == "price":
            self._numbers = [_first_known(request, PRICE_METRICS) or "CAST(NULL, 'Nullable(Float64)')"]
        elif aggregate.function in _OF_NUMBERS:
            self._numbers = [_number(request, field) for field in self._fields]
        elif not all(field.has_values for field in self._fields):
            raise UsageError(f"distinct cannot count the values of {self._fields[0].name}.")
        admits = bool(self._numbers) or any(field.admits_numbers for field in (*self._fields, *self._by))
        noise = question.noise or self._part.admits_noise
        count = "signals" if self._numbers or self._fields else question.count
        self.matches = Matches.of(request, queries, question.period, count, noise, admits).where(
            *(f"isNotNull({number})" for number in self._numbers)
        )

    @property
    def is_price(self) -> bool:
        return self.aggregate.function == "price" or any(
            name.removeprefix("metric.") in PRICE_METRICS for name in self.aggregate.fields
        )

    @cached_property
    def reads_bars(self) -> bool:
        """Whether its numbers come from rows that have a closing price, as a day's volume does."""
        close = _first_known(self.matches.request, [name for name in PRICE_METRICS if "close" in name])
        return bool(self._numbers and close and self.matches.where(f"isNotNull({close})").totals.total)

    def values(self, buckets: Buckets | None, period: Period) -> pa.Table:
        """Columns `start`, `value`, and for each field that it is split by, `folded_N` and `shown_N`."""
        matches = replace(self.matches, period=period)
        rows = f"(SELECT *, {self._part.sql} AS is_part FROM {matches.rows})"
        if self.aggregate.part:  # only in a WHERE on the table can a search of words use the index
            inside = matches.where(self._part.sql).rows
            outside = matches.where(f"NOT ({self._part.sql})").rows
            rows = f"(SELECT *, 1 AS is_part FROM {inside} UNION ALL SELECT *, 0 AS is_part FROM {outside})"
        function = self.aggregate.function
        distinct = [field.quickest for field in self._fields] if function == "distinct" else []
        groups = [f"folded_{number}" for number in range(len(self._by))]
        repeats = any(field.many for field in self._by) and function not in _UNMOVED_BY_REPEATS
        if repeats:
            rows = f"(SELECT *, rowNumberInAllBlocks() AS row FROM {rows})"
        for number, field in enumerate([*self._by, *distinct]):
            rows = _with_value(rows, field, number)
        if repeats:  # a signal counts once for a value, however often it has it
            tone = [self._tone] if function == "sentiment" else []
            rows = f"(SELECT * FROM {rows} LIMIT 1 BY {', '.join(['row', *groups, *tone])})"
        columns = [
            f"{buckets.start_sql if buckets else 'toInt64(0)'} AS start",
            f"toFloat64({self._sql(matches)}) AS value",
            *groups,
            *(f"min(spelling_{number}) AS shown_{number}" for number in range(len(groups))),
        ]
        numbers = "".join(f", toFloat64(assumeNotNull({sql})) AS x{n}" for n, sql in enumerate(self._numbers))
        found = matches.request.ask(
            f"SELECT {', '.join(columns)} FROM (SELECT *{numbers} FROM {rows}) "
            f"WHERE {buckets.inside_sql if buckets else '1'} GROUP BY {', '.join(['start', *groups])} "
            f"HAVING count() > 0 LIMIT {_MOST_ROWS}"
        )
        if len(found) == _MOST_ROWS:
            raise UsageError("The measure has too many rows. Take a longer step, or split by fewer fields.")
        return found

    @property
    def _tone(self) -> str:
        """Split by a topic or a name, the sentiment is that towards the topic or name."""
        return next((f"tone_{n}" for n, field in enumerate(self._by) if field.kind == "mention"), "sentiment")

    def _sql(self, matches: Matches) -> str:
        function, counted = self.aggregate.function, matches.counted
        if function == "count":
            return counted()
        if function == "distinct":
            return f"uniqExact(folded_{len(self._by)})"
        if function == "share":
            return f"{counted('is_part')} / {counted()}"
        if function != "sentiment":
            return _OF_NUMBERS[function].format(fraction=self.aggregate.fraction)
        negative, neutral, positive = (counted(f"{self._tone} = '{tone}'") for tone in TONES)
        return f"({positive} - {negative}) / ({negative} + {neutral} + {positive})"


def _as_named(field: Field, queries: Sequence[Condition]) -> Field:
    """A query that names two people is split by those two, and not by everyone who is mentioned beside them."""
    tests = [test for query in queries for test in query.named.get(field.name, ())]
    return replace(field, keep=f"{field.keep} AND ({' OR '.join(tests)})") if tests else field


def _with_value(rows: str, field: Field, number: int) -> str:
    """A row for each value that a signal has, as often as it has it."""
    keyed = (
        f"SELECT signals.*, {field.key} AS key, {field.tone} AS tone_{number} FROM {rows} AS signals "
        f"{field.array_join()} WHERE {field.keep} AND isNotNull(key)"
    )
    return (
        f"(SELECT * EXCEPT (key, value), assumeNotNull(value) AS spelling_{number}, "
        f"{fold_sql(f'spelling_{number}')} AS folded_{number} FROM ({field.values_of(keyed)}))"
    )


def _number(request: Request, field: Field) -> str:
    if field.kind != "number" and field.name in {metric.lower() for metric in request.catalog.metrics}:
        field = find_field(request, f"metric.{field.name}")
    if field.kind != "number":
        advice = "Use sentiment() or avg(score)." if field.name == "sentiment" else "Count it with distinct()."
        raise UsageError(f"{field.name} does not hold numbers. {advice}")
    return field.key


def _first_known(request: Request, metrics: Sequence[str]) -> str:
    """SQL for the first of them that a row has; empty if no row has any."""
    known = {metric.lower() for metric in request.catalog.metrics}
    keys = [find_field(request, f"metric.{name}").key for name in metrics if name in known]
    return f"coalesce({', '.join(keys)})" if keys else ""
