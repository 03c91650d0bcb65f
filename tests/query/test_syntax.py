from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.errors import UsageError
from hubbub.query.models import Aggregate, Model, Operation, read_expression
from hubbub.query.periods import Period, Step
from hubbub.query.syntax import And, Not, Or, QueryError, Range, Term, all_of, clause, parse, with_filters

NOW = datetime(2026, 6, 10, 3, tzinfo=UTC)


def shape(node):
    if isinstance(node, Term):
        return f"{node.field}={node.text}" if node.field else node.text
    if isinstance(node, Range):
        return f"{node.field}={'(['[node.with_low]}{node.low},{node.high}{')]'[node.with_high]}"
    if isinstance(node, Not):
        return f"!{shape(node.part)}"
    return "(" + {And: " & ", Or: " | "}[type(node)].join(map(shape, node.parts)) + ")"


@pytest.mark.parametrize(
    ("query", "meaning"),
    [
        ("late OR delayed -bus", "((late | delayed) & !bus)"),
        ("a AND b OR c && NOT d", "((a & b) | (c & !d))"),
        ("+a !b and or", "(a & !b & and & or)"),
        ("topic:(wifi OR -seat)", "(topic=wifi | !topic=seat)"),
        ("score:[-1 TO -0.5}", "score=[-1,-0.5)"),
        ("score:>=-0.5 fare:(-1 OR 2)", "(score=[-0.5,None] & (fare=-1 | fare=2))"),
        ("time:2026-03-01T10:00+01:00", "time=2026-03-01T10:00+01:00"),
        (
            "url:https://example.org/~a?b=1 https://example.org",
            "(url=https://example.org/~a?b=1 & https://example.org)",
        ),
        ("“air con” 10:30 año.nuevo: sí", "(air con & 10:30 & año.nuevo=sí)"),
        ("ORD ANDES NOTE", "(ORD & ANDES & NOTE)"),
    ],
)
def test_reads_queries(query, meaning):
    assert shape(parse(query)) == meaning


@pytest.mark.parametrize(
    ("query", "position"),
    [("a (b OR c", 3), ('a "b c', 3), ("a b)", 4), ("AND a", 1), ("a OR", 5), ("x:[1 TO", 3), ("a x:", 5), ("a ()", 3)],
)
def test_a_bad_query_gets_the_position_of_its_fault(query, position):
    with pytest.raises(QueryError, match=f"position {position} ") as caught:
        parse(query)
    assert caught.value.position == position


@pytest.mark.parametrize("query", ["(" * 5000, "NOT " * 4000 + "a", "a " * 20_000])
def test_refuses_queries_past_the_limits(query):
    with pytest.raises(QueryError, match="at most"):
        parse(query)


@settings(max_examples=200)
@given(st.text(min_size=1), st.text() | st.sampled_from(["OR", "*", "-a", 'a" OR "b', "\\"]))
def test_a_clause_keeps_any_field_and_value_as_text(field, value):
    term = parse(clause(field, value))
    assert (term.field, term.text, term.pattern) == (field, value, "")


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'()"\\:[]{}~^*?+-<>=, 1a', " TO ", " OR ", "NOT ", "avg", "lag"])).map("".join))
def test_any_text_is_read_or_explained(text):
    with suppress(UsageError):
        assert parse(text) is not None
    with suppress(UsageError):
        assert read_expression(text, {}) is not None


def test_filters_on_one_field_are_alternatives():
    joined = with_filters("a OR b", ["line:x", "-line:z", "lang:en", "line:y"])
    assert shape(parse(joined)) == "((a | b) & ((line=x | line=y) & !line=z) & lang=en)"
    with pytest.raises(QueryError):
        all_of("author:me", "x) OR (y")


@pytest.mark.parametrize(
    ("since", "until", "expected"),
    [
        ("2026-03", "2026-03", ("2026-02-28T13:00", "2026-03-31T13:00")),
        ("yesterday", "yesterday", ("2026-06-08T14:00", "2026-06-09T14:00")),
        ("36h", "now", ("2026-06-08T15:00", "2026-06-10T03:00")),
        ("3mo", "9 June 2026", ("2026-03-10T02:00", "2026-06-09T14:00")),
        ("2026-06-01T00:00Z", "2026-06-02T00:00", ("2026-06-01T00:00", "2026-06-01T14:00")),
    ],
)
def test_reads_periods_in_the_zone(since, until, expected):
    period = Period.read(since, until, "Australia/Sydney", NOW)
    assert tuple(f"{end:%Y-%m-%dT%H:%M}" for end in (period.since, period.until)) == expected


@pytest.mark.parametrize("since", ["soon", "2026-13", "999999999y", "03/04/2026"])
def test_explains_a_bad_time(since):
    with pytest.raises(UsageError, match="is not a time"):
        Period.read(since, None, "UTC", NOW)


@given(
    st.datetimes(datetime(1960, 1, 1), datetime(2040, 1, 1), timezones=st.just(UTC)),
    st.sampled_from("1s 7s 5m 1h 2h 5h 12h 1d 3d 1w 1mo 1q 1y".split()),
    st.sampled_from(["UTC", "Asia/Kathmandu", "America/Sao_Paulo", "Australia/Lord_Howe"]),
)
def test_buckets_cover_the_period_once(last, every, zone):
    step = Step.of(every)
    first = step.before(last, zone, 40)
    edges = step.edges(first, last, zone)
    assert edges[0] <= first.timestamp() < edges[1] and edges[-2] <= last.timestamp() < edges[-1]
    assert all(start < end for start, end in pairwise(edges))


def test_models_are_written_out_with_their_filters():
    models = {"anger": Model('share("sentiment:negative")', "source:x"), "Trend": Model("-anger ^ 2")}
    anger = Aggregate("share", query="(lang:en) AND (source:x)", part="sentiment:negative")
    assert read_expression('trend("lang:en")', models) == Operation("-", (0.0, Operation("^", (anger, 2.0))))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("a", "a -> b -> a"),
        ("1 + cuont()", "position 5 .* Did you mean count"),
        ("close", r"avg\(close\)"),
        ("avg()", r"write avg\(FIELD\)"),
        ("rolling(count())", "STEPS"),
        ("lag(count(), -1)", "whole number"),
        ("count(topic:wifi)", "quotation marks"),
        ("__import__('os').getcwd()", "operator should be here"),
        ("broken", "In broken: At position 8"),
        ("(" * 200, "at most"),
    ],
)
def test_explains_a_bad_formula(formula, message):
    models = {"a": Model("b + 1"), "b": Model("2 * a"), "broken": Model("count(1")}
    with pytest.raises(UsageError, match=message):
        read_expression(formula, models)
