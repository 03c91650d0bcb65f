"""Replay, order and batching change nothing; edits replace; deletes erase; nothing is dropped in silence."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub import Deletion, Signal, Workspace
from hubbub.signal import LATEST, Reject
from tests.fixtures.clickhouse import fresh_database, on_server

START = datetime(2026, 1, 30, tzinfo=UTC)
TEXTS = ["Lovely staff", "The seats in Madrid were filthy", "Acme Rail runs to Lisbon on Monday", ""]
namespaces = count()

posts = st.tuples(st.just("post"), st.integers(0, 4), st.integers(0, 2), st.sampled_from(TEXTS))
reposts = st.tuples(st.just("repost"), st.integers(0, 4))
deletes = st.tuples(st.just("delete"), st.integers(0, 4))
histories = st.lists(st.one_of(posts, posts, reposts, deletes), min_size=1, max_size=10)


@pytest.fixture(scope="module", params=["embedded", "server"])
def ws(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("invariants")
    if request.param == "server":
        on_server(folder, fresh_database(request.getfixturevalue("clickhouse_address")))
    with Workspace(folder).create() as workspace:
        yield workspace


def record(space, kind, number, version=0, text=""):
    if kind == "delete":
        return Deletion(f"{space}:{number}")
    if kind == "repost":
        embedded = [f"{space}:{number}"]
        return Signal(id=f"{space}:r{number}", source=space, type="post", time=START, text="RT", erased_with=embedded)
    # An edit can move a signal to another month, and so to another partition.
    time = START + timedelta(days=version)
    return Signal(id=f"{space}:{number}", source=space, type="post", time=time, text=text, version=version)


def expected(records):
    deleted = {one.id for one in records if isinstance(one, Deletion)}
    signals = [one for one in records if isinstance(one, Signal) and not deleted & {one.id, *one.erased_with}]
    return {one.id: (one.time, one.text) for one in sorted(signals, key=lambda one: (one.version, one.digest()))}


def stored(ws, space):
    rows = list(ws.sql(f"SELECT id, time, text FROM signals WHERE source = '{space}'"))
    assert len(rows) == len({row["id"] for row in rows})
    return {row["id"]: (row["time"], row["text"]) for row in rows}


@settings(max_examples=25)
@given(histories, st.randoms(use_true_random=False))
def test_any_order_and_batching_gives_the_same_rows_and_replay_changes_nothing(ws, history, random):
    space = f"n{next(namespaces)}"
    records = [record(space, *event) for event in history]
    random.shuffle(records)
    cuts = sorted(random.randint(0, len(records)) for _ in range(2))
    for start, stop in zip([0, *cuts], [*cuts, len(records)], strict=True):
        counts = ws.put(records[start:stop])
        assert counts.new + counts.updated + counts.known + counts.deleted == stop - start
    assert stored(ws, space) == expected(records)

    again = ws.put(reversed(records))
    assert (again.new, again.updated, again.deleted, again.known) == (0, 0, 0, len(records))
    assert stored(ws, space) == expected(records)


@settings(max_examples=10)
@given(st.lists(st.sampled_from(TEXTS[:3]), min_size=1, max_size=3))
def test_a_row_and_its_analysis_change_together(ws, edits):
    space = f"n{next(namespaces)}"
    for version, text in enumerate(edits):
        ws.put([record(space, "post", 0, version, text)])
        analysis = ws.analyze(text)
        assert (
            ws.sql(f"SELECT sentiment FROM signals WHERE source = '{space}'")[0]["sentiment"]
            == analysis.sentiment.label
        )
        for view, mentions in (("entities", analysis.entities), ("topics", analysis.topics)):
            rows = ws.sql(f"SELECT char_start, text FROM {view} WHERE signal_id = '{space}:0'")
            assert sorted(tuple(row.values()) for row in rows) == sorted((one.start, one.text) for one in mentions)


@settings(max_examples=10)
@given(st.lists(st.sampled_from(["good", "year 1500", "not text", "rejected"]), max_size=8))
def test_every_record_is_stored_or_rejected_with_a_cause(ws, kinds):
    space = f"n{next(namespaces)}"

    def make(number, kind):
        common = {"id": f"{space}:{number}", "source": space, "type": "tick"}
        return {
            "good": Signal(**common, metrics={"close": 1.0}),
            "year 1500": Signal(**common, time=datetime(1500, 1, 1, tzinfo=UTC)),
            "not text": Signal(**common, tags={"a": [1]}),
            "rejected": Reject(space, f"line {number}", "unreadable", "raw"),
        }[kind]

    for _ in range(2):
        counts = ws.put(make(*numbered) for numbered in enumerate(kinds))
        causes = ws.sql(f"SELECT cause FROM rejects WHERE source = '{space}'").column("cause")
        assert len(stored(ws, space)) == kinds.count("good")
        assert counts.rejected == len(causes) == len(kinds) - kinds.count("good")
        assert all(causes)


def test_without_edit_times_the_last_to_arrive_wins(ws):
    def row(status):
        return Signal(id="table:1", source="table", type="row", tags={"status": [status]}, version=LATEST)

    seen = []
    for status in ("open", "closed", "closed", "open"):
        counts = ws.put([row(status)])
        seen.append((counts.new, counts.updated, counts.known))
        assert ws.sql("SELECT tags FROM signals WHERE id = 'table:1'").column("tags") == [{"status": [status]}]
    assert seen == [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, 0)]


def test_a_closed_account_takes_its_posts_and_no_others(ws):
    ws.put(Signal(id=name, source="account", type="post") for name in ("a:ann/1", "a:ann/2", "a:anna/1"))
    assert ws.put([Deletion("a:ann/", prefix=True)]).deleted == 2
    assert set(stored(ws, "account")) == {"a:anna/1"}


def test_an_archive_of_many_years_loads_at_once(ws):
    months = [Signal(id=f"old:{n}", source="old", type="tick", time=START - timedelta(days=31 * n)) for n in range(130)]
    assert ws.put(months).new == len(stored(ws, "old")) == 130
