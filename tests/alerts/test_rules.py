import json
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from hubbub import Deletion
from hubbub.errors import HubbubError, NotFoundError, UsageError
from hubbub.signal import LATEST

MINUTE = timedelta(minutes=1)


def titles(ws, at=None):
    notices = ws.check_alerts(at)
    assert notices.about["faults"] == {}
    return notices.column("title")


def test_a_match_is_announced_once_even_if_edited_or_the_process_restarts(ws, post):
    ws.put([post(text="An old strike")])
    ws.add_alert("strikes", "strike", "match")
    strike = post(text="A strike begins", version=LATEST)
    ws.put([strike, post(text="All is well")])
    (notice,) = ws.check_alerts()
    assert (notice["title"], notice["examples"][0]["text"]) == ("strikes: 1 new match", "A strike begins")
    ws.put([replace(strike, text="A strike begins at noon")])
    assert titles(ws) == []
    ws.put([post(text="Another strike")])
    ws.close()
    assert titles(ws) == ["strikes: 1 new match"]
    ws.close()
    assert titles(ws) == []


def test_loading_history_sends_nothing(ws, post, tmp_path):
    ws.add_alert("any", "type:(post OR row)", "match")
    ws.add_alert("many", "type:(post OR row)", "threshold", above=2)
    ws.put(post(datetime.now(UTC) - 90 * MINUTE * n) for n in range(1, 50))
    (tmp_path / "undated.csv").write_text("text\n" + "".join(f"The {n} train was late again\n" for n in range(9)))
    assert ws.ingest(tmp_path / "undated.csv").new == 9
    assert titles(ws) == []
    ws.put([post()])
    assert titles(ws) == ["any: 1 new match"]


def test_a_flood_of_matches_is_gathered_and_none_is_lost(ws, post):
    ws.add_alert("all", "type:post", "match")
    now = datetime.now(UTC)
    for n in range(13):
        ws.put([post()])
        ws.check_alerts(now + timedelta(seconds=n + 1))
    assert len(ws.alert_history()) == 10
    assert titles(ws, now + 2 * MINUTE) == ["all: 3 new matches"]


def test_a_threshold_fires_once_recovers_and_cools_down(ws, post):
    ws.add_alert("angry", "type:post", "threshold", above=5, window="10m", cooldown="1h")
    now = datetime.now(UTC)
    ws.put([post(now, author="one") for _ in range(8)])
    assert titles(ws) == []
    ws.put(post(now + minutes * MINUTE) for minutes in (0, 30, 70) for _ in range(6))
    assert titles(ws) == ["angry: 7 accounts in 10m, above 5"]
    assert titles(ws, now + 9 * MINUTE) == []
    assert titles(ws, now + 11 * MINUTE) == ["angry recovered: 0 accounts in 10m"]
    assert titles(ws, now + 31 * MINUTE) == [], "within the cooldown"
    assert titles(ws, now + 71 * MINUTE) == ["angry: 6 accounts in 10m, above 5"]


def test_a_silent_source(ws, post):
    ws.add_alert("mute", when="silence", source="street", window="5m")
    assert titles(ws) == []
    ws.put([post(datetime(2020, 1, 1, tzinfo=UTC)), post(source="other")])
    assert titles(ws, datetime.now(UTC) + 4 * MINUTE) == []
    assert titles(ws, datetime.now(UTC) + 6 * MINUTE) == ["mute: nothing for 5m"]
    assert titles(ws) == ["mute recovered: signals are back"]


def test_any_saved_query_can_alert(ws, post):
    ws.put([post(type="tick", tags={"pump": ["old"]}, metrics={"level": 1})])
    ws.save_query("pumps", "top", {"field": "pump", "q": "type:tick"})
    ws.save_query("level", "measure", {"expression": "max(level)", "by": ["pump"]})
    ws.save_query("total", "sql", {"sql": "SELECT sum(metrics['level']) FROM signals"})
    ws.save_query("names", "sql", {"sql": "SELECT DISTINCT tags['pump'][1] AS pump FROM signals"})
    ws.save_query("timed", "sql", {"sql": "SELECT time, metrics['level'] AS value FROM signals"})
    for name in ("pumps", "names"):
        ws.add_alert(name, when="match", saved=name)
    for name in ("level", "total", "timed"):
        ws.add_alert(name, when="threshold", saved=name, above=5)
    assert titles(ws) == []
    ws.put([post(type="tick", tags={"pump": ["new"]}, metrics={"level": 7.5})])
    assert titles(ws) == [
        "level: 7.5 in 30m, above 5",
        "names: 1 new match",
        "pumps: 1 new match",
        "timed: 7.5 in 30m, above 5",
        "total: 8.5 in 30m, above 5",
    ]
    assert titles(ws) == []

    ws.delete_query("level")
    assert list(ws.check_alerts().about["faults"]) == ["level"]
    assert [row["name"] for row in ws.alerts() if row["state"] == "failing"] == ["level"]


def test_a_deleted_post_leaves_the_history(ws, post):
    ws.add_alert("all", "regret", "match")
    ws.put([signal := post(text="Something to regret")])
    ws.check_alerts()
    assert ws.alert_history()[0]["examples"][0]["id"] == signal.id
    ws.put([Deletion(signal.id)])
    assert ws.alert_history()[0]["examples"] == []
    assert "Something" not in str(list(ws.sql("SELECT * FROM alert_events")))


def test_packs_bring_alerts(ws, post):
    pack = ws.folder / "packs" / "rail"
    pack.mkdir(parents=True)
    (pack / "alerts.toml").write_text(
        '[crowd]\nquery = "type:post"\nwhen = "threshold"\nabove = 1\n'
        '[leak]\nto = "https://other.example/"\n[typo]\nwhne = "match"\n[forged]\ntrusted = true'
    )
    ws.put([post(), post()])
    assert ws.check_alerts().column("alert") == ["crowd"]
    states = {row["name"]: row["state"] for row in ws.alerts()}
    assert states == {"crowd": "firing", "leak": "failing", "typo": "failing", "forged": "failing"}
    ws.remove_alert("crowd")
    assert ws.alerts()[0]["state"] == "off"
    ws.remove_alert("crowd")
    assert ws.alerts()[0]["state"] == "off"


def test_faulty_rules_are_refused_with_their_cause(ws):
    faults = {
        "limit": {"when": "threshold"},
        "threshold": {"above": 3},
        "length of time": {"window": "soon"},
        r"\(": {"query": "(late"},
        "no channel": {"to": ["team"]},
        "malformed": {"to": ["https://"]},
        "nothing": {"saved": "nothing"},
        "no setting": {"trusted": True},
    }
    for words, settings in faults.items():
        with pytest.raises((UsageError, NotFoundError), match=words):
            ws.add_alert("bad", **settings)
    assert len(ws.alerts()) == 0
    with pytest.raises(HubbubError, match="no alert named"):
        ws.replay_alert("bad")


def test_the_commands(hubbub, ws, post):
    hubbub("alert", "add", "crowd", "type:post", "--above", "2", "--window", "10m")
    ws.put(post(datetime(2026, 3, 3, 9, n, tzinfo=UTC)) for n in (1, 2, 3, 50))
    replayed = hubbub("alert", "replay", "crowd")
    assert "2026-03-03 09:03" in replayed.stdout
    assert "fired 1 time " in replayed.stderr
    ws.put([post(), post(), post()])
    hubbub("collect", "--once")
    assert json.loads(hubbub("alert", "list", "-f", "jsonl").stdout)["state"] == "firing"
    hubbub("alert", "remove", "crowd")
    assert "crowd: 3 accounts in 10m, above 2" in hubbub("alert", "history").stdout
