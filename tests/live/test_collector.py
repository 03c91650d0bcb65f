import threading
import time
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from hubbub.errors import NotFoundError, StoreError, UsageError
from hubbub.pipeline.collecting.intake import Intake
from hubbub.pipeline.loader import Loader
from hubbub.plugin import Checkpoint, Deletion, Reject, SourceError
from hubbub.signal import signal_table
from hubbub.table import to_json
from hubbub.workspace.periodic import PROVIDERS, Job
from tests.live.reading import eventually
from tests.live.scripted import add, tick


def by_name(table):
    return {row["name"]: row for row in table}


def counting(cursors):
    def script(reader, cursor):
        cursors.append(cursor)
        yield tick()
        yield Checkpoint((cursor or 0) + 1)

    return script


def test_a_run_stores_counts_labels_and_resumes(space):
    old = tick(time=datetime.now(UTC) - timedelta(hours=1))
    cursors = []

    def script(reader, cursor):
        cursors.append(cursor)
        yield from (old, Deletion("test:gone"), Reject("test", "line 1", "Broken."), Checkpoint({"page": 2}))

    add(space, "desk", script, tag=["team=north"])
    assert space.status()[0]["state"] == "new"
    first, second = space.collect(once=True)[0], space.collect(once=True)[0]
    assert (first["new"], first["deleted"], first["rejected"], second["new"], second["known"]) == (1, 1, 1, 0, 2)
    assert cursors == [None, {"page": 2}]
    status = space.status()[0]
    assert (status["state"], status["new"], status["rejected"]) == ("ok", 1, 2)
    assert status["last_success"] and 3_600 <= status["lag"] < 3_900
    assert space.store.value("SELECT tags['team'] FROM signals WHERE source = 'desk'") == ["north"]


def test_a_failing_source_stops_no_other_and_keeps_what_it_read(space):
    cursors = []

    def half(reader, cursor):
        yield from counting(cursors)(reader, cursor)
        raise SourceError("It broke.", "Mend it.")

    add(space, "half", half)
    add(space, "bug", lambda reader, cursor: [1 / 0])
    add(space, "junk", lambda reader, cursor: [{"not": "a record"}])
    add(space, "exit", lambda reader, cursor: exit(3))
    add(space, "fine", counting([]))
    rows = by_name(space.collect(once=True))
    assert [name for name, row in rows.items() if row["state"] != "failing"] == ["fine"]
    assert (rows["half"]["new"], rows["half"]["error"], rows["half"]["remedy"]) == (1, "It broke.", "Mend it.")
    assert "ZeroDivisionError" in rows["bug"]["error"] and "not dict" in rows["junk"]["error"]
    assert by_name(space.collect(once=True))["half"]["failures"] == 2 and cursors == [None, 1]


def test_the_cursor_stays_when_the_write_fails(space, monkeypatch):
    def full(*arguments, **options):
        raise StoreError("The disk is full.")

    cursors = []
    add(space, "desk", counting(cursors))
    with monkeypatch.context() as patch:
        patch.setattr(Loader, "load", full)
        assert space.collect(once=True)[0]["error"] == "The disk is full."
    assert space.collect(once=True)[0]["state"] == "ok" and cursors == [None, None]


def test_a_servers_wait_outlasts_a_restart_and_a_final_error_pauses(space):
    calls = []

    def failing(**how):
        def script(reader, cursor):
            calls.append(reader.context.name)
            raise SourceError("No.", **how)

        return script

    add(space, "limited", failing(retry_after=900))
    add(space, "gone", failing(final=True))
    space.collect(once=True)
    space.collect(once=True)
    assert sorted(calls) == ["gone", "limited"] and space.status().column("state") == ["paused", "failing"]


def test_secrets_reach_no_status_record_or_log(space, monkeypatch, caplog):
    monkeypatch.setenv("DESK_TOKEN", "s3cret/value+0123456")

    def leaky(reader, cursor):
        token = reader.context.secret("DESK_TOKEN")
        reader.context.warn(f"saw {token}")
        yield tick(raw=f'{{"next": "?t={token}"}}', tags={"next": [token]})
        yield signal_table([tick(), tick(url=token, tags={"a": ["b"], "next": [token]})]).slice(1)
        yield Reject("test", "page 1", "Broken.", token)
        raise ValueError("?t=s3cret%2Fvalue%2B0123456")

    add(space, "leaky", leaky)
    with space.collector():
        eventually(lambda: space.status()[0]["error"])
    stored = [space.store.query(f"SELECT * FROM {table}").to_pylist() for table in ("signal_rows", "rejects", "state")]
    everything = to_json([stored, list(space.status()), caplog.text])
    assert "s3cret" not in everything and "[secret]" in caplog.text and space.status()[0]["new"] >= 2


def test_a_running_collector_follows_additions_pauses_and_removals(space):
    cursors, streaming = [], threading.Event()

    def stream(reader, cursor):
        cursors.append(cursor)
        streaming.set()
        try:
            yield from (tick(), Checkpoint(len(cursors)))
            reader.context.sleep(600)
        finally:
            streaming.clear()

    with space.collector():
        add(space, "live", stream, stream=True)
        eventually(lambda: space.status()[0]["new"] == 1)
        space.pause_source("live")
        eventually(lambda: not streaming.is_set())
        space.resume_source("live")
        eventually(lambda: space.status()[0]["new"] == 2)
        space.remove_source("live")
        add(space, "live", stream, stream=True)
        eventually(lambda: len(cursors) == 3)
    assert cursors == [None, 1, None]
    eventually(lambda: not streaming.is_set())


def test_a_failing_stream_is_reopened(space):
    cursors = []

    def flaky(reader, cursor):
        yield from counting(cursors)(reader, cursor)
        raise SourceError("It dropped.")

    add(space, "flaky", flaky, stream=True)
    with space.collector():
        eventually(lambda: len(cursors) >= 3)
    assert cursors[:3] == [None, 1, 2]


def test_a_source_runs_in_one_collector_and_passes_on_when_that_stops(space):
    cursors = []
    add(space, "desk", counting(cursors), every="1h")
    with space.collector():
        eventually(lambda: space.status()[0]["new"])
        assert space.collect(once=True)[0]["state"] == "elsewhere"
    eventually(lambda: space.collect(once=True)[0]["new"])
    assert cursors == [None, 1]


def test_jobs_run_on_their_own_and_remember_their_last_run(space, monkeypatch):
    runs, release = [], threading.Event()
    jobs = [
        Job("quick", 0.2, lambda: runs.append("quick")),
        Job("hourly", 3_600, lambda: runs.append("hourly")),
        Job("broken", 3_600, lambda: 1 / 0),
        Job("stuck", 3_600, release.wait),
    ]
    monkeypatch.setitem(PROVIDERS, "test", lambda workspace: jobs)
    monkeypatch.setitem(PROVIDERS, "unreadable", lambda workspace: {}["oops"])
    with space.collector():
        eventually(lambda: runs.count("quick") >= 3)
        release.set()
    assert {job["name"] for job in space.status().about["jobs"] if job["error"]} == {"broken", "unreadable"}
    space.collect(once=True)
    assert runs.count("hourly") == 1


def test_a_reader_waits_when_nothing_takes_its_records():
    produced, stop = count(), threading.Event()
    intake = Intake(lambda: (tick(raw=str(number)) for number in produced), stop)
    taken = intake.take().records
    time.sleep(0.5)
    assert next(produced) <= len(taken) + 3_001
    taken += intake.take().records
    assert [signal.raw for signal in taken] == list(map(str, range(len(taken))))
    intake.close()


def test_adding_again_adjusts_and_adding_another_makes_another(space, service):
    def names(*arguments, **settings):
        return space.add_source(*arguments, base_url=service.url, **settings)

    assert names("x", "Acme Rail") == names("x", "Acme Rail", monthly_cap=50, every="10m") == ["x-acme-rail"]
    assert '"monthly_cap":50' in space.sources()[0]["settings"]
    assert names("x", "acme, rail") == ["x-acme-rail-2"]
    with pytest.raises(UsageError, match="already a source"):
        names("mastodon", "trains", name="x-acme-rail")
    with pytest.raises(NotFoundError):
        space.pause_source("nobody")


@pytest.mark.parametrize(
    ("kind", "target", "settings", "words"),
    [
        ("myspace", "a", {}, "Choose from"),
        ("x", "a", {"evry": "5m"}, "evry: no such setting"),
        ("x", "a", {"every": "soon"}, "such as 30s"),
        ("x", "a", {"every": "0s"}, "every"),
        ("x", "a", {"token_env": "AAAAhunter22%3D"}, "not the secret itself"),
        ("x", "a", {"name": "a/b"}, "name has up to 80"),
        ("mastodon", "a", {"stream": True}, "needs a user's token"),
        ("scripted", "postgresql://ada:hunter22@127.0.0.1/db", {}, "holds a password"),
    ],
)
def test_bad_settings_are_refused_without_repeating_them(space, kind, target, settings, words):
    with pytest.raises(UsageError, match=words) as caught:
        space.add_source(kind, target, **settings)
    assert "hunter22" not in str(caught.value) and not len(space.status())


def test_a_key_in_an_address_is_not_shown(space):
    assert space.add_source("scripted", "http://127.0.0.1/feed?a=1&api_key=hunter22") == ["127.0.0.1"]
    assert space.status()[0]["target"] == space.sources()[0]["target"] == "http://127.0.0.1/feed?a=1&api_key=[secret]"


def test_an_api_key_can_add_only_harmless_sources(space, service):
    for kind, settings in [
        ("scripted", {}),
        ("folder", {}),
        ("sql", {}),
        ("x", {"base_url": service.url}),
        ("reddit", {"auth_url": service.url}),
        ("mastodon", {"token_env": "HOME"}),
    ]:
        with pytest.raises(UsageError, match="local owner"):
            space.add_public_source(kind, "a", settings=settings)
    space.add_public_source("mastodon", f"{service.url}/tags/trains")
    assert "private address" in space.collect(once=True)[0]["error"] and not service.requests

    space.add_source("mastodon", "trains", name="owned", base_url=service.url)
    with pytest.raises(UsageError, match="already a source"):
        space.add_public_source("mastodon", f"{service.url}/tags/buses", name="owned")


def test_every_kind_describes_its_settings(space):
    kinds = {kind["kind"]: kind for kind in space.source_kinds() if kind["kind"] != "scripted"}
    assert kinds.keys() >= set("x bluesky mastodon reddit facebook feed web http sql folder prices".split())
    for kind in kinds.values():
        assert kind["settings"] and all(setting["description"] for setting in kind["settings"]), kind
        assert all(setting["owner_only"] for setting in kind["settings"] if setting["name"].endswith("_env"))
