import json
from datetime import UTC, datetime, timedelta

import pytest

from hubbub.errors import InputError, NotFoundError, UsageError
from hubbub.pipeline import batching, stored
from hubbub.signal import Deletion, Signal

RULES = """
[entities.station]
"Tarrow Cross" = ["TWX"]
[[fields]]
name = "booking"
regex = 'ref (\\w+)'
"""


def posts(count):
    start = datetime(2026, 3, 1, tzinfo=UTC)
    return [
        Signal(
            id=f"demo:{number}",
            source="odd" if number % 2 else "even",
            type="note" if number % 3 else "post",
            time=start + timedelta(minutes=number // 4),
            text=f"Stuck at TWX, ref B{number}",
            tags={"line": ["red"]},
        )
        for number in range(count)
    ]


@pytest.fixture
def pack(tmp_path):
    (tmp_path / "rail").mkdir()
    (tmp_path / "rail/pack.toml").write_text(RULES)
    return tmp_path / "rail"


def stations(ws):
    return ws.sql("SELECT count() AS n FROM entities WHERE type = 'station' AND name = 'Tarrow Cross'")[0]["n"]


def test_new_rules_reach_the_stored_signals_that_match(ws, pack):
    ws.put([*posts(8), Signal(id="tick:1", source="odd", type="tick", metrics={"close": 1.0}), Deletion("demo:1")])
    facts = "SELECT id, time, received_at, text, tags FROM signals ORDER BY id"
    before = list(ws.sql(facts))
    ws.add_pack(pack)
    assert (ws.reanalyze("source:odd").updated, stations(ws)) == (3, 3)
    assert (ws.reanalyze().updated, stations(ws)) == (7, 7)
    assert ws.sql("SELECT tags['booking'] AS found FROM signals WHERE id = 'demo:4'")[0]["found"] == ["B4"]
    assert ws.put(posts(8)).known == 8

    ws.remove_pack("rail")
    ws.reanalyze()
    assert stations(ws) == 0
    assert list(ws.sql(facts)) == before


def test_a_stopped_run_goes_on_unless_the_rules_changed(ws, pack, monkeypatch):
    monkeypatch.setattr(stored, "_PAGE", 5)
    monkeypatch.setattr(batching, "_TEXTS", 5)
    ws.put(posts(40))
    ws.add_pack(pack)

    def stop_part_way():
        def stop(done, total):
            if done:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            ws.reanalyze(on_progress=stop)

    stop_part_way()
    assert 0 < stations(ws) < 40
    assert 0 < ws.reanalyze().updated <= 35
    assert stations(ws) == 40

    stop_part_way()
    ws.add_pack(pack)
    assert ws.reanalyze().updated == 40


def test_packs_from_the_command_line(hubbub, pack):
    def listed():
        return {row["name"]: row for row in map(json.loads, hubbub("pack", "list", "-f", "jsonl").stdout.splitlines())}

    hubbub("pack", "add", pack)
    hubbub("pack", "remove", "finance")
    packs = listed()
    assert (packs["rail"]["entities"], packs["rail"]["on"], packs["finance"]["on"]) == (1, True, False)
    assert hubbub("reanalyze").stdout.startswith("0 new, 0 updated")

    (pack / "pack.toml").write_text(RULES + "colour = 1\n")
    assert "pack.toml line 7: there is no key 'colour'" in hubbub("pack", "check", pack, status=1).stderr


def test_a_faulty_pack_leaves_the_installed_one(ws, pack):
    ws.add_pack(pack)
    (pack / "queries.toml").write_text("[angry\n")
    with pytest.raises(InputError, match=r"queries\.toml line 1"):
        ws.add_pack(pack)
    assert [path.name for path in (ws.folder / "packs/rail").iterdir()] == ["pack.toml"]
    assert len(ws.check_pack()) == len(ws.packs())


def test_a_built_in_pack_can_be_turned_off_and_on(ws):
    ws.remove_pack("finance")
    assert ws.settings.rules.off == ["finance"]
    ws.add_pack("finance")
    assert ws.settings.rules.off == []
    assert not (ws.folder / "packs").exists()


def test_wrong_names_and_folders_are_refused(ws, pack, tmp_path):
    with pytest.raises(NotFoundError):
        ws.remove_pack("..")
    with pytest.raises(NotFoundError):
        ws.add_pack(tmp_path / "nothing")
    with pytest.raises(UsageError):
        ws.add_pack(pack, "../outside")
    with pytest.raises(UsageError, match="workspace itself"):
        ws.add_pack(tmp_path)
