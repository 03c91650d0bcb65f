import csv
import json
from bisect import bisect_left
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from scipy import signal, stats

from hubbub.errors import UsageError
from hubbub.query.statistics import changes, correlations, trends
from tests.query.samples import Mention, Sample, store, workspace

NEW_YORK = ZoneInfo("America/New_York")


def claims(a, b):
    a, b = (changes(one) if trends(one) else one for one in (a, b))
    return [one.lag for one in correlations(a, b, 5) if one.significant]


UNRELATED = {
    "random walks": lambda rng, n: np.cumsum(rng.normal(size=n)),
    "drifting walks with wild steps": lambda rng, n: np.cumsum(0.2 + rng.standard_t(2, n)),
    "slow drift": lambda rng, n: signal.lfilter([1], [1, -0.8], rng.normal(size=n)),
    "steady growth": lambda rng, n: rng.normal(size=n) + np.linspace(0, 3, n),
    "weekly rhythm": lambda rng, n: rng.poisson(np.where(np.arange(n) % 7 < 5, 30, 10)).astype(float),
    "walks with gaps": lambda rng, n: np.where(rng.random(n) < 0.3, np.nan, np.cumsum(rng.normal(size=n))),
}


@pytest.mark.parametrize("kind", UNRELATED)
@pytest.mark.parametrize("length", [40, 400])
def test_independent_series_are_called_related_at_most_5_percent_of_the_time(kind, length):
    rng, make, pairs = np.random.default_rng(1), UNRELATED[kind], 300
    assert sum(bool(claims(make(rng, length), make(rng, length))) for _ in range(pairs)) <= 0.05 * pairs


def test_finds_a_planted_lag_in_random_walks():
    rng, found = np.random.default_rng(2), 0
    for _ in range(50):
        steps = rng.normal(size=253)
        found += 3 in claims(np.cumsum(steps[3:]), np.cumsum(0.4 * steps[:-3] + rng.normal(size=250)))
    assert found >= 48


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    """Each evening's posts foretell the return of the next trading day but one."""
    rng, first = np.random.default_rng(3), date(2026, 1, 5)
    days = [day for day in (first + timedelta(n) for n in range(150)) if day.weekday() < 5]
    moods = rng.integers(0, 3, len(days))
    closes = 100 * np.cumprod(1 + 0.01 * (np.roll(moods, 2) - 1) + rng.normal(0, 0.005, len(days)))
    samples = []
    for number, (day, mood, close) in enumerate(zip(days, moods, closes, strict=True)):
        tone, evening = ("negative", "neutral", "positive")[mood], datetime.combine(day, time(17), NEW_YORK)
        tags = {"region": [f"r{number % 20}"]}
        samples.append(Sample(f"p{day}", evening, "$ACME", tone, tags=tags, mentions=[Mention("cashtag", "$ACME")]))
        for symbol in ("ACME", "KO"):
            metrics = {"adj_close": close, "close": close * (2 if number < 50 else 1), "volume": 5 + number % 7}
            samples.append(Sample(f"{symbol}{day}", str(day), type="row", tags={"file": [symbol]}, metrics=metrics))
    with workspace(tmp_path_factory.mktemp("market")) as ws:
        store(ws, samples)
        yield ws


@pytest.mark.parametrize("prices", ["returns", "price()", "last(close)"])
def test_finds_the_lag_in_trading_days(market, prices):
    found = market.correlate("sentiment", prices, "ticker:ACME")
    assert (found.about["related"], found.about["best_lag"]) == (True, 1)
    assert [row["lag"] for row in found if row["significant"]] == [1]
    assert found[6]["low"] < found[6]["pearson"] < found[6]["high"] and found[6]["pearson"] > 0.75
    assert "sentiment ahead by 1 trading day" in found.about["summary"]


def test_the_volume_of_a_day_goes_by_trading_days_too(market):
    found = market.correlate("count()", "sum(volume)", "ticker:ACME", lags=0)
    assert found.about["every"] == "trading-day"
    assert all(point["time"].weekday() < 5 for point in found.about["points"])


def test_compares_across_regions(market):
    found = market.correlate("sentiment", 'share("sentiment:negative")', by="region")
    a, b = ([point[side] for point in found.about["points"]] for side in "ab")
    assert (len(found), found[0]["n"], found.about["related"]) == (1, 20, True)
    assert found[0]["spearman"] == pytest.approx(stats.spearmanr(a, b).statistic)
    assert (found[0]["low"], found[0]["high"]) == pytest.approx(stats.pearsonr(a, b).confidence_interval())


def test_explains_what_cannot_be_compared(market):
    with pytest.raises(UsageError, match=r"several tickers \(ACME, KO\)"):
        market.correlate("sentiment", "returns")
    with pytest.raises(UsageError, match="first measure"):
        market.correlate("sentiment", "returns", "ticker:KO")
    assert "Too little" in market.correlate("sentiment", "returns", "ticker:ACME", every="1mo").about["summary"]


def test_real_tweets_against_real_prices_agree_with_scipy(ws, hubbub, shared, tmp_path):
    prices = shared / "corpora/markets/prices/BA.csv"
    ws.ingest([shared / "corpora/posts/cashtag-tweets/BA.jsonl.gz", prices], fast=True)
    plot = tmp_path / "plot.svg"
    done = hubbub("correlate", "sentiment", "returns", "--query", "ticker:BA", "-f", "jsonl", "--plot", plot)
    rows = {row["lag"]: row for row in map(json.loads, done.stdout.splitlines())}

    with prices.open() as file:
        closes = {date.fromisoformat(row["Date"]): float(row["Adj Close"]) for row in csv.DictReader(file)}
    returns = [None, *(today / before - 1 for before, today in pairwise(closes.values()))]
    bells = [datetime.combine(day, time(16), NEW_YORK).astimezone(UTC) for day in closes]
    tones = defaultdict(list)
    mentioning = "SELECT signal_id FROM entities WHERE match(ticker, '(^|:)BA$') AND salience > 0"
    mentioning += " UNION ALL SELECT id FROM signals WHERE arrayExists(tag -> upper(tag) = 'BA', tags['cashtag'])"
    for post in ws.sql(f"SELECT time, sentiment FROM signals WHERE id IN ({mentioning}) AND NOT noise"):
        if post["sentiment"]:
            tones[bisect_left(bells, post["time"])].append({"negative": -1, "positive": 1}.get(post["sentiment"], 0))
    for lag in (-2, 0, 1):
        days = [day for day in tones if min(tones) <= day + lag <= max(tones)]
        a, b = [np.mean(tones[day]) for day in days], [returns[day + lag] for day in days]
        assert rows[lag]["n"] == len(days) > 300
        assert rows[lag]["pearson"] == pytest.approx(stats.pearsonr(a, b).statistic)
        assert rows[lag]["spearman"] == pytest.approx(stats.spearmanr(a, b).statistic)
    assert len(ElementTree.parse(plot).findall("{*}circle")) == rows[0]["n"] + 11
