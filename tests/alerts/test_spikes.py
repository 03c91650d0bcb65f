"""Spikes and drops against earlier days, on a fortnight with a morning peak."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub import Deletion
from hubbub.alerts.subjects import _counts

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
# Clocks in London went forward on 29 March.
START = datetime(2026, 3, 20, tzinfo=ZoneInfo("Europe/London"))
LATER = START + 10 * DAY


def spread(post, start, length, number, **fields):
    return [post(start + length * (n + 0.5) / number, **fields) for n in range(number)]


@pytest.fixture
def city(ws, post):
    """Two posts an hour at night, ten by day, and eighty from eight to nine."""
    (ws.folder / "hubbub.toml").write_text('timezone = "Europe/London"')
    ws.reload_settings()
    random = np.random.default_rng(1)
    ws.put(
        post(START + DAY * day + HOUR * (hour + part))
        for day in range(14)
        for hour in range(24)
        for part in random.random(random.poisson(80 if hour == 8 else 10 if 6 <= hour < 22 else 2))
    )
    ws.add_alert("busy", "type:post")
    return ws


def fired(ws, name="busy", explained=0, **period):
    return [row for row in ws.replay_alert(name, explained=explained, **period) if row["kind"] == "fired"]


def test_the_usual_morning_peak_is_no_alert_even_when_clocks_change(city):
    assert fired(city) == []
    city.add_alert("fixed", "type:post", "threshold", above=20)
    assert len(fired(city, "fixed")) == 14


def test_one_angry_account_at_night_is_no_alert_but_many_are(city, post):
    city.put(spread(post, LATER + 2 * HOUR, HOUR / 6, 8, author="angry"))
    city.put(spread(post, LATER + 4 * HOUR, HOUR / 6, 60, author="angrier"))
    assert fired(city) == []
    city.put(spread(post, LATER + DAY + 2 * HOUR, HOUR / 6, 20))
    assert [row["time"].replace(minute=0) for row in fired(city)] == [LATER + DAY + 2 * HOUR]


def test_a_new_source_is_warming_up_and_later_counts(city, post):
    stray = [post(START - 40 * DAY, source="new"), post(START + DAY, source="new")]
    city.put([*stray, *spread(post, START + 9 * DAY, 5 * DAY, 60 * 24 * 5, source="new")])
    assert fired(city) == []
    city.put(spread(post, START + 13 * DAY + 3 * HOUR, HOUR / 4, 90, source="new"))
    assert len(fired(city)) == 1


def test_a_source_with_a_short_past_does_not_lower_the_bar(ws, post):
    for source, days in {"old": range(7), "young": (2, 3, 4, 5, 6)}.items():
        ws.put(post(START + DAY * day + HOUR * 12, source=source) for day in days if source == "old" or day % 2 == 0)
    ws.put(spread(post, START + 7 * DAY + 12 * HOUR, HOUR / 6, 4, source="old"))
    ws.add_alert("busy", "type:post")
    assert fired(ws) == []


def test_a_first_source_is_warming_up(ws, post):
    ws.add_alert("busy", "type:post")
    ws.put(spread(post, datetime.now(UTC) - HOUR, HOUR, 60))
    assert len(ws.check_alerts()) == 0
    assert ws.alerts()[0]["state"] == "warming up"


def test_many_quiet_sources_add_up(ws, post):
    ws.put(
        post(START.astimezone(UTC) + DAY * day + HOUR * (8 + n / 60), source=f"feed{(n + day * 60) % 150}")
        for day in range(20)
        for n in range(60)
    )
    ws.add_alert("busy", "type:post")
    assert fired(ws, since=(START + 12 * DAY).isoformat()) == []


def test_a_spike_says_what_drove_it_then_recovers(city, post):
    start = LATER + 14 * HOUR
    texts = [f"Stuck for {n} minutes and the wifi is broken #leedsline" for n in range(40)]
    city.put(post(start + timedelta(seconds=10 * n), text) for n, text in enumerate(texts))
    incident, recovery = city.replay_alert("busy")
    assert start < incident["time"] <= start + HOUR / 6
    assert incident["value"] > 4 * incident["expected"]
    assert "leedsline" in [driver["value"].lstrip("#") for driver in incident["drivers"]]
    assert len({example["author"] for example in incident["examples"]}) == 3
    assert all(example["text"] in texts for example in incident["examples"])
    assert recovery["kind"] == "recovered"
    assert recovery["time"] < start + HOUR
    assert len(city.alert_history()) == 0, "a replay records nothing"


def test_a_live_check_agrees_with_the_replay(ws, post):
    now = datetime.now(UTC)
    ws.put(spread(post, now - 5 * DAY, 5 * DAY, 1200))
    ws.add_alert("busy", "type:post")
    assert len(ws.check_alerts()) == 0
    ws.put(spread(post, now - HOUR / 12, HOUR / 12, 40))
    (notice,) = ws.check_alerts()
    assert notice["title"] == "busy: 45 accounts in 30m, against a usual 5"
    assert ws.alerts()[0]["state"] == "firing"
    assert len(ws.check_alerts()) == 0
    assert len(fired(ws)) == 1


def test_a_missing_peak_is_a_drop(city, post):
    peak = city.search("type:post", since=str(LATER + 8 * HOUR), until=str(LATER + 9 * HOUR), limit=500)
    city.add_alert("quiet", "type:post", "drop")
    assert fired(city, "quiet") == []
    city.put(map(Deletion, peak.column("id")))
    (drop,) = fired(city, "quiet", explained=1)
    assert LATER + 8 * HOUR < drop["time"] < LATER + 9 * HOUR
    assert drop["drivers"][0]["value"] == "street"


def test_the_end_of_loaded_history_is_no_drop(ws, post):
    ws.add_alert("quiet", "type:post", "drop")
    ws.put(spread(post, datetime.now(UTC) - 9 * DAY, 8.9 * DAY, 12_000))
    assert len(ws.check_alerts()) == 0


def test_a_saved_measure_spikes(ws, post):
    now = datetime.now(UTC)
    ws.put(post(now - HOUR / 4 * n, type="tick", metrics={"heat": 20.5 + n % 5 / 10}) for n in range(1, 500))
    ws.save_query("heat", "measure", {"expression": "avg(heat)"})
    ws.add_alert("hot", saved="heat")
    assert len(ws.check_alerts()) == 0
    ws.put([post(type="tick", metrics={"heat": 61.0})])
    assert ws.check_alerts()[0]["expected"] == pytest.approx(20.7, abs=0.3)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 30))), st.integers(1, 12))
def test_counts_of_accounts_match_a_plain_count(posts, window):
    rows = [{"voice": v, "second": s, "signals": posts.count((v, s))} for v, s in sorted(set(posts))]
    ends = np.arange(45)
    inside = [[voice for voice, second in posts if end - window < second <= end] for end in ends]
    expected = [voices.count(0) + len(set(voices) - {0}) for voices in inside]
    if rows:
        assert _counts(pa.Table.from_pylist(rows), ends, window).tolist() == expected
