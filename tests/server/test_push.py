import gzip
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import EntryPoint

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub import Workspace
from hubbub.errors import StoreError
from hubbub.plugin import Enricher, EnricherSettings
from hubbub.server.running import running
from hubbub.signal import Deletion, Reject, Signal, signal_table
from hubbub.sources import plugins
from hubbub.sources.pushed import MOST_RECORDS, Push
from tests.fixtures.serving import clients

TICKS = [{"time": "2026-03-03T10:00:00Z", "tags": {"symbol": "ACME"}, "metrics": {"bid": bid}} for bid in (1, 2, 2)]
EVENT = {
    "EventTime": "4:05 PM - 3 Mar 2026",
    "EventType": "Tick",
    "Tags": [{"Symbol": "ACME"}, {"Symbol": "ACME.AX"}, {"Site": {"Lat": -33.9, "Lon": 151.2}}],
    "Values": [{"Bid": 12.5}, {"Volume": 300}],
}


@pytest.fixture
def source():
    return uuid.uuid4().hex


@pytest.fixture
def push(caller, source):
    client = caller("write", name=source)
    return lambda body=None, **parts: client.post("/api/signals", json=body, **parts)


@pytest.fixture
def stored(site, source):
    return lambda: list(site.ws.sql(f"SELECT * FROM signals WHERE source = '{source}' ORDER BY id"))


def outcome(reply):
    return {name: count for name, count in reply.json().items() if count and isinstance(count, int)}


def test_one_signal_an_array_and_json_lines(push, stored):
    assert outcome(push(TICKS[0])) == {"new": 1}
    assert outcome(push(TICKS)) == {"new": 3}
    assert outcome(push(content="\n".join(map(json.dumps, TICKS)) + "\n\n")) == {"new": 3}
    packed = gzip.compress(json.dumps(TICKS).encode())
    assert outcome(push(content=packed, headers={"Content-Encoding": "gzip"})) == {"new": 3}
    assert len(stored()) == 10


def test_the_event_shape(push, stored):
    assert outcome(push(EVENT)) == {"new": 1}
    (row,) = stored()
    assert (row["type"], row["time"]) == ("Tick", datetime(2026, 3, 3, 16, 5, tzinfo=UTC))
    assert row["tags"] == {"symbol": ["ACME", "ACME.AX"], "site": ["-33.9,151.2"]}
    assert (row["metrics"], row["lat"], row["lon"]) == ({"bid": 12.5, "volume": 300}, -33.9, 151.2)


def test_a_time_with_no_zone_is_in_the_workspaces():
    (signal,) = Push("feed", "Australia/Sydney").read(json.dumps(EVENT).encode())
    assert signal.time == datetime(2026, 3, 3, 5, 5, tzinfo=UTC)


def test_text_is_analysed_and_found_once_the_reply_has_come(push, caller):
    push({"text": "The zeppelin was late again and nobody told us why", "author": "ada"})
    (hit,) = caller("read").get("/api/search?q=zeppelin").json()["rows"]
    assert (hit["author"], hit["lang"]) == ("ada", "en")
    assert hit["sentiment"]


def test_each_bad_record_is_reported_and_kept(push, stored, site):
    bad = ['{"time": "soon", "text": "x"}', "{broken", '{"metrics": {"a": "many"}}', '{"txet": "x"}', "{}", "7"]
    bad += ['{"time": "9999-01-01", "text": "x"}', '{"lat": 91, "lon": 0}', '{"deleted": true}'] * 8
    reply = push(content="\n".join([json.dumps(TICKS[0]), *bad, json.dumps(TICKS[1])]))
    assert (reply.status_code, outcome(reply)) == (200, {"new": 2, "rejected": 30})
    rejects = reply.json()["rejects"]
    assert [reject["position"] for reject in rejects] == [f"record {n}" for n in range(2, 32)]
    assert "'soon'" in rejects[0]["cause"]
    assert "txet" in rejects[3]["cause"]
    assert len(site.ws.sql(f"SELECT * FROM rejects WHERE source = '{stored()[0]['source']}'")) == 30


@pytest.mark.parametrize("body", [b"", b"nonsense", b"\xff\xfe", b'[{"a"', b"[" * 100_000, b'{"id": 1.5, "text": "x"}'])
def test_a_body_with_nothing_readable_gets_400(push, body):
    reply = push(content=body)
    assert reply.status_code == 400
    assert reply.json()["error"]


def test_a_cut_array_keeps_its_whole_records(push):
    reply = push(content=json.dumps(TICKS)[:-1])
    assert outcome(reply) == {"new": 3, "rejected": 1}


def test_too_many_records_or_bytes_get_413(push):
    assert push([1] * (MOST_RECORDS + 1)).status_code == 413
    assert push(content=gzip.compress(b" " * 33_000_000), headers={"Content-Encoding": "gzip"}).status_code == 413


def test_ids_are_exact_and_a_retry_changes_nothing(push, stored):
    records = [{"id": 1900000000000000001 + n, "metrics": {"n": 1}} for n in (0, 1)]
    assert outcome(push(records)) == {"new": 2}
    assert outcome(push(records)) == {"known": 2}
    assert outcome(push(records[0] | {"metrics": {"n": 5}})) == {"updated": 1}
    assert [row["id"].split(":")[1] for row in stored()] == ["1900000000000000001", "1900000000000000002"]
    assert outcome(push({"id": stored()[1]["id"], "deleted": True})) == {"deleted": 1}
    assert [row["metrics"] for row in stored()] == [{"n": 5}]


def test_two_senders_ids_do_not_collide(push, caller):
    record = {"id": "1", "metrics": {"n": 1}}
    assert outcome(push(record)) == outcome(caller("write").post("/api/signals", json=record)) == {"new": 1}


def test_an_idempotency_key_makes_a_retry_safe(push, stored):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: push(TICKS, headers={"Idempotency-Key": "a"}), range(4)))
    assert {reply.status_code for reply in replies} == {200}
    assert len(stored()) == 3, "two identical ticks stay two"
    assert outcome(push(TICKS, headers={"Idempotency-Key": "b"})) == {"new": 3}
    assert outcome(push(EVENT, headers={"Idempotency-Key": "a"})) == {"new": 1}, "a reused key overwrites nothing"


def test_a_networks_own_payload_is_taken(push, site):
    tweet = {"id_str": "5", "full_text": "Bus was early #rare", "entities": {}}
    assert outcome(push(tweet)) == {"new": 1}
    assert site.ws.signal("twitter:5")["text"] == "Bus was early #rare"


class Visits(Enricher[EnricherSettings]):
    def enrich(self, signals):
        for signal in signals:
            signal.metrics["visits"] = signal.metrics.get("visits", 0) + 1


def test_an_enricher_sees_one_pushed_tick_and_an_uploaded_post_once(tmp_path, monkeypatch):
    point = EntryPoint("visits", f"{__name__}:Visits", "hubbub.enrichers")
    monkeypatch.setitem(plugins._points("hubbub.enrichers"), "visits", point)
    (tmp_path / "hubbub.toml").write_text("[sources.enrichers.visits]\nenabled = true\n")
    with Workspace(tmp_path) as ws, running(ws) as site, clients(site) as api:
        writer = api("write")
        writer.post("/api/signals", json=TICKS[0])
        writer.post("/api/files", files={"file": ("notes.csv", "time,text\n2026-03-03,The train was late\n")})
        assert ws.sql("SELECT metrics['visits'] AS visits FROM signals").column("visits") == [1, 1]


def test_a_failed_write_is_not_acknowledged(push, site, monkeypatch):
    def full(table, rows):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(site.ws.store, "insert", full)
    reply = push(TICKS)
    assert (reply.status_code, reply.json()) == (503, {"error": "The disk is full."})


def test_files_are_uploaded_and_their_names_are_never_paths(caller, site, tmp_path):
    (tmp_path / "levels.csv").write_text("date,level\n2026-01-01,999\n")
    files = [("file", (str(tmp_path / "levels.csv"), b"date,level\n2026-01-01,1\n2026-01-02,2\n"))]
    client = caller("write")
    assert outcome(client.post("/api/files", files=files, data={"tag": "river=ouse"})) == {"new": 2}
    assert outcome(client.post("/api/files", files=files, data={"tag": "river=ouse"})) == {"known": 2}
    rows = site.ws.sql("SELECT metrics['level'] AS level FROM signals WHERE tags['river'] = ['ouse'] ORDER BY time")
    assert rows.column("level") == [1, 2]
    assert client.post("/api/files", files={"file": ("a.zip", b"PK\x03\x04 broken")}).status_code == 400


_KEYS = st.sampled_from("id time text tags metrics location lat lon Lat Lon Tags Values EventTime deleted a".split())
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
)


@given(st.lists(st.dictionaries(_KEYS, _JSON, max_size=3), min_size=1, max_size=8))
def test_every_record_is_a_signal_a_deletion_or_a_reject(values):
    body = json.dumps(values).encode()
    records = Push("s", "UTC", "key").read(body)
    assert len(records) == len(values)
    assert all(isinstance(record, Signal | Deletion | Reject) for record in records)
    assert records == Push("s", "UTC", "key").read(body)
    signal_table([record for record in records if isinstance(record, Signal)])
