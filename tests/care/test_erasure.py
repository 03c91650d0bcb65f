import json
from datetime import UTC, datetime, timedelta

import pytest

from hubbub import Deletion, HubbubError, Signal
from hubbub.signal import Reject


def post(number, author, text="", **fields):
    return Signal(id=f"a:{number}", source="a", type="post", author=author, text=text, raw=f"<{author}>", **fields)


def ids(ws):
    return sorted(ws.sql("SELECT id FROM signals").column("id"))


def configure(ws, text):
    (ws.folder / "hubbub.toml").write_text(text)
    ws.reload_settings()


def test_forget_asks_first_erases_everywhere_and_outlasts_a_replay(ws, hubbub):
    records = [post(1, "Ann", "Zebedee Quill was rude"), post(2, "anna"), post(3, "bo", erased_with=["a:1"])]
    records += [Reject("a", "line 4", "cut short", '{"user": "ann"'), Reject("a", "line 5", "cut short", "anna")]
    ws.put(records)
    refused = hubbub("forget", "--author", "@ann", stdin="n\n", status=1)
    assert "Zebedee" in refused.stdout
    assert "1 rejects" in refused.stderr
    assert len(ids(ws)) == 3

    ws.forget(authors=["@ann"], confirm=True)
    for _ in range(2):
        assert ids(ws) == ["a:2"]
        assert ws.sql("SELECT raw FROM rejects").column("raw") == ["anna"]
        ws.put([*records, post(9, "ANN")])
    for table in ("signal_rows", "name_keys", "ledger"):
        assert "zebedee" not in str(ws.store.query(f"SELECT * FROM {table}").to_pylist()).lower()


def test_forget_by_id_and_by_query(ws):
    ws.put([post(1, "ann", "Room 101 was cold"), post(2, "bo", "Fine"), post(3, "cy", "Good")])
    ws.put([Reject("a", "line 4", "cut short", "in room 101")])
    assert ws.forget(query='"room 101"', confirm=True).about == {"signals": 1, "rejects": 1, "erased": True}
    ws.forget(ids=["a:2"], confirm=True)
    assert ids(ws) == ["a:3"]
    with pytest.raises(HubbubError, match="Name an author"):
        ws.forget(query=" ", confirm=True)


def test_each_source_keeps_its_own_days(ws):
    now = datetime.now(UTC)
    ticks = [
        Signal(id=f"{source}:{age}", source=source, type="tick", time=now - timedelta(days=age))
        for source in ("brief", "kept", "other")
        for age in (1, 10, 100)
    ]
    configure(ws, '[data.retention_days]\nbrief = 2\nkept = 365\n"*" = 30')
    for _ in range(2):
        ws.put(ticks)
        ws.purge()
        assert ids(ws) == ["brief:1", "kept:1", "kept:10", "kept:100", "other:1", "other:10"]


def test_pseudonyms_leave_no_trace_of_an_author_and_deletes_still_find_their_posts(ws, tmp_path):
    configure(ws, "[data]\npseudonymise = true")
    user = {"id_str": "777001", "screen_name": "AdaQuill", "name": "Ada Realname"}
    tweets = [
        {"id_str": f"90000000{n}", "text": text, "user": user, "created_at": "Tue Mar 03 08:15:00 +0000 2026"}
        for n, text in enumerate(["Ask @adaquill or ada@quill.example", "See https://twitter.com/AdaQuill/status/1"])
    ]
    (tmp_path / "tweets.jsonl").write_text("\n".join([*map(json.dumps, tweets), '{"screen_name": "AdaQuill"']))
    assert ws.ingest(tmp_path / "tweets.jsonl").new == 2
    assert ws.ingest(tmp_path / "tweets.jsonl").known == 2
    ws.reanalyze()
    stored = str([ws.store.query(f"SELECT * FROM {name}").to_pylist() for name in ("signal_rows", "reject_rows")])
    assert not any(trace in stored.lower() for trace in ("quill", "realname", "777001", "900000000"))
    (author,) = set(ws.sql("SELECT author FROM signals").column("author"))
    assert len(ws.search(f'"{author}"')) == 1  # the handle in the text has the author's stand-in

    assert ws.put([Deletion("twitter:900000000")]).deleted == 1
    assert len(ids(ws)) == ws.forget(authors=["adaquill"]).about["signals"] == 1


def test_pseudonyms_are_not_mixed_with_real_authors(ws):
    ws.put([post(1, "ann")])
    configure(ws, "[data]\npseudonymise = true")
    with pytest.raises(HubbubError, match="already holds real authors"):
        ws.put([post(1, "ann")])


def test_doctor_names_what_to_fix(ws, hubbub):
    assert set(ws.doctor().column("state")) == {"ok"}
    configure(ws, '[alerts.channels.team]\nurl_env = "HUBBUB_TEST_UNSET"')
    assert "Export HUBBUB_TEST_UNSET" in hubbub("doctor", "--format", "csv", status=1).stdout
