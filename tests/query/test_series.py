import json
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import pytest

from hubbub.errors import NotFoundError, UsageError
from hubbub.signal import Signal
from tests.query.samples import Mention, Sample, store, workspace

ACME = [Mention("cashtag", "$ACME")]


def price(day, close, adjusted):
    metrics = {"close": close, "adj_close": adjusted}
    return Sample(f"price:{day}", f"{day}T00:00+10:00", type="row", tags={"file": ["ACME"]}, metrics=metrics)


@pytest.fixture(scope="module")
def sydney(tmp_path_factory):
    start = datetime(2026, 4, 3, tzinfo=UTC)
    hourly = [
        Sample(f"h{first}:{hour}", start + timedelta(days=first, hours=hour), type="pulse")
        for first in (0, 182)
        for hour in range(96)
    ]
    levels = [
        Sample(f"l{day}", f"2026-01-0{day}T02:00", type="gauge", metrics={"yield": level})
        for day, level in ((1, 2.0), (2, 4.0), (3, 9.0), (5, 3.0), (6, 6.0))
    ]
    posts = [
        Sample("early", "2026-06-09T20:00Z", "$ACME down", "negative", mentions=ACME),
        Sample("friday", "2026-06-12T17:00-04:00", "$ACME up", "positive", mentions=ACME),
        Sample("holiday", "2026-06-16T12:00-04:00", "$ACME flat", "neutral", mentions=ACME),
    ]
    # The shares split in two on the 15th, and the market is shut on the 16th.
    closes = [("09", 100, 50), ("10", 100, 50), ("11", 100, 50), ("12", 100, 50), ("15", 55, 55), ("17", 44, 44)]
    with workspace(tmp_path_factory.mktemp("sydney"), "Australia/Sydney") as ws:
        store(ws, [*hourly, *levels, *posts, *(price(f"2026-06-{day}", *values) for day, *values in closes)])
        yield ws


def by_day(table):
    return {row["time"].day: row["value"] for row in table}


def test_days_are_those_of_the_zone(sydney):
    assert sydney.timeline("down", every="1d")[0]["time"].date() == date(2026, 6, 10)
    hours = {row["time"].date(): row["value"] for row in sydney.measure("count()", "type:pulse", every="1d")}
    assert (hours[date(2026, 4, 4)], hours[date(2026, 4, 5)], hours[date(2026, 10, 4)]) == (24, 25, 23)
    steps = sydney.measure("count()", "type:pulse", "2026-04-05", "2026-04-05", "1h")
    assert steps.column("value") == [1] * 25


@pytest.mark.parametrize("every", ["5m", "6h", "1w", "1mo", "1q", "1y", "auto"])
def test_every_step_counts_each_signal_once(sydney, every):
    series = sydney.measure("count()", "type:pulse", every=every)
    assert series.columns == ["time", "value"] and sum(series.column("value")) == 192
    assert all(a.timestamp() < b.timestamp() for a, b in pairwise(series.column("time")))


def test_a_day_with_no_posts_counts_0_and_has_no_sentiment(sydney):
    assert [(row["count"], row["sentiment"]) for row in sydney.timeline(every="1d")][:2] == [(1, -1), (0, None)]
    assert by_day(sydney.measure("sentiment()", every="1d"))[11] is None
    assert by_day(sydney.measure("count()", every="1d"))[11] == 0


def test_what_is_said_after_the_close_belongs_to_the_next_trading_day(sydney):
    sentiment = by_day(sydney.measure("sentiment()", "ticker:ACME", every="trading-day"))
    assert sentiment == {9: -1, 10: None, 11: None, 12: None, 15: 1, 17: 0}


def test_prices_sought_by_a_word_are_explained(sydney):
    with pytest.raises(UsageError, match=r"first measure.* by their ticker"):
        sydney.correlate("returns", "count()", "organization:Acme")


def test_trading_days_end_with_the_period(ws):
    days = [datetime(2026, 6, day, tzinfo=UTC) for day in range(8, 13)]
    ws.put([Signal(id=f"bar:{day}", source="bars", type="tick", time=day, metrics={"close": day.day}) for day in days])
    assert by_day(ws.measure("price()", since="2026-06-09", until="2026-06-10", every="trading-day")) == {9: 9, 10: 10}


@pytest.mark.parametrize("every", ["1d", "trading-day"])
def test_returns_come_from_the_adjusted_close(sydney, every):
    returns = by_day(sydney.measure("returns()", "ticker:ACME", since="2026-06-15", every=every))
    assert {day: value for day, value in returns.items() if value} == pytest.approx({15: 0.1, 17: -0.2})


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("lag(avg(yield), 2)", [None, None, 2, 4, 9, None]),
        ("change(avg(yield))", [None, 2, 5, None, -6, 3]),
        ("rolling(avg(yield), 2)", [2, 3, 6.5, 9, 3, 4.5]),
        ("rolling_sum(count('type:gauge'), 3)", [1, 2, 3, 2, 2, 2]),
        ("rolling_max(fill(avg(yield)), 2) - 2 ^ 3 / 4", [0, 2, 7, 7, 7, 4]),
        ("zscore(avg(yield), 2)", [None, None, 6 / 2**0.5, None, None, None]),
        ("smooth(sum(yield), 3)", [2, 10 / 3, 46 / 7, 46 / 15, 94 / 31, 286 / 63]),
        ("1 / sum(yield) + log(sum(yield)) * 0", [1 / 2, 1 / 4, 1 / 9, None, 1 / 3, 1 / 6]),
    ],
)
def test_windows_do_not_depend_on_where_the_period_starts(sydney, formula, values):
    assert sydney.measure(formula, every="1d").column("value") == pytest.approx(values)
    assert sydney.measure(formula, since="2026-01-03", every="1d").column("value") == pytest.approx(values[2:])


def test_a_running_total_starts_with_the_period(sydney):
    assert sydney.measure("cumulative(sum(yield))", since="2026-01-03", every="1d").column("value") == [9, 9, 12, 18]


@pytest.mark.parametrize(
    ("formula", "every", "message"),
    [("change(count())", None, "needs a step"), ("avg(file)", None, "numbers"), ("count()", "2y", "not a step")],
)
def test_explains_a_measure_that_cannot_be_worked_out(sydney, formula, every, message):
    with pytest.raises(UsageError, match=message):
        sydney.measure(formula, every=every)


def test_saved_measures_are_models(sydney):
    sydney.save_query("level", "measure", {"expression": "avg(yield)", "every": "1d"})
    sydney.save_query("doubled", "measure", {"expression": "2 * level", "by": "type"})
    assert list(sydney.run_query("doubled", "yield:<5")) == [{"type": "gauge", "value": 6.0}]
    assert sydney.run_query("level", since="2026-01-05", limit=1).column("value") == [3]
    with pytest.raises(UsageError, match="doubled -> level -> doubled"):
        sydney.save_query("level", "measure", {"expression": "doubled / 2"})
    sydney.delete_query("level")
    with pytest.raises(UsageError, match="no function or saved measure 'level'"):
        sydney.run_query("doubled")
    with pytest.raises(NotFoundError):
        sydney.delete_query("level")


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [("search", {"q": "(a"}), ("search", {"colour": 1}), ("top", {}), ("map", {"zoom": "far"}), ("drop", {})],
)
def test_a_bad_query_is_not_saved(sydney, kind, arguments):
    with pytest.raises(UsageError):
        sydney.save_query("bad", kind, arguments)
    assert "bad" not in sydney.saved_queries().column("name")


def test_packs_bring_queries_and_models(sydney):
    pack = sydney.folder / "packs" / "mine"
    pack.mkdir(parents=True)
    (pack / "queries.toml").write_text('[glum]\nq = "sentiment:negative"\nsince = 2026-06-01\n')
    (pack / "models.toml").write_text("[gloom]\nexpression = 'share(\"sentiment:negative\")'\n")
    assert sydney.run_query("glum").column("id") == ["early"]
    assert sydney.measure("3 * gloom").column("value") == [1]
    for row in sydney.saved_queries():
        if row["origin"] != "workspace":
            assert sydney.run_query(row["name"]).columns


def test_commands(ws, hubbub):
    store(ws, [price("2026-06-09", 100, 50), price("2026-06-10", 110, 55), Sample("p", "2026-06-09", "late")])
    monthly = hubbub("measure", "avg(close)", "--every", "1mo", "-f", "jsonl").stdout
    assert json.loads(monthly) == {"time": "2026-06-01T00:00:00Z", "value": 105}
    hubbub("query", "save", "not-buses", "-bus", "--description", "All but buses")
    hubbub("query", "save", "files", "top", "file", "--option", "contains=ac")
    assert "All but buses" in hubbub("query", "list").stdout
    assert "late" in hubbub("query", "run", "not-buses").stdout
    assert ws.run_query("files").column("count") == [2]
