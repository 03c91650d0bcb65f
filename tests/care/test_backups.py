import stat
import threading
import zipfile
from datetime import UTC, datetime
from itertools import count

import pytest

from hubbub import Deletion, Signal, Workspace
from hubbub.errors import InputError, UsageError
from hubbub.signal import Reject
from hubbub.store import backups

TEXTS = ["Acme Rail agreed to buy Borel Buses", "Lovely staff in Madrid", "Dirty seats, regrettably"]
POSTS = [
    Signal(
        id=f"a:{n}", source="a", type="post", time=datetime(2026, 1, n + 1, tzinfo=UTC), text=text, tags={"k": ["é"]}
    )
    for n, text in enumerate(TEXTS)
]


def answers(ws):
    views = [
        sorted(map(repr, ws.sql(f"SELECT * FROM {v}"))) for v in ("signals", "entities", "topics", "facts", "rejects")
    ]
    asked = (ws.search("staff"), ws.top("companies"), ws.measure("count()", every="1d"), ws.run_query("mine"))
    return [*views, *map(list, asked)]


def test_every_answer_is_the_same_after_a_restore(ws, tmp_path):
    (ws.folder / "hubbub.toml").write_text('timezone = "Australia/Sydney"\n')
    ws.reload_settings()
    ws.put([*POSTS, Deletion("a:2"), Reject("a", "line 4", "unreadable", "{")])
    (tmp_path / "list.csv").write_text("Company name,Code\nAcme Rail Ltd,ACR\n")
    ws.add_master(tmp_path / "list.csv")
    ws.save_query("mine", "search", {"q": "acme"})
    before = answers(ws)
    ws.backup(tmp_path / "backup.zip")
    assert stat.S_IMODE((tmp_path / "backup.zip").stat().st_mode) == 0o600
    with pytest.raises(UsageError, match="already holds"):
        ws.restore(tmp_path / "backup.zip")
    ws.close()

    with Workspace(tmp_path / "restored") as restored:
        restored.restore(tmp_path / "backup.zip")
        assert answers(restored) == before
        assert restored.put(POSTS).known == 3


def test_a_backup_during_writes_is_of_one_moment(ws, hubbub, tmp_path):
    stop = threading.Event()

    def write():
        for batch in count():
            ws.put(Signal(id=f"t:{batch}-{n}", source="t", type="tick") for n in range(10))
            if stop.wait(0.05):
                return

    ws.put([Signal(id=f"t:{n}", source="t", type="tick") for n in range(10)])
    (writer := threading.Thread(target=write)).start()
    try:
        path = hubbub("backup", tmp_path).stdout.strip()
    finally:
        stop.set()
        writer.join()
    ws.close()
    with Workspace(tmp_path / "restored") as restored:
        rows = {row["table"]: row["rows"] for row in restored.restore(path)}
        assert rows["signal_rows"] == rows["ledger"] == len(restored.sql("SELECT id FROM signals"))
        assert rows["ledger"] % 10 == 0 < rows["ledger"]


def test_writes_go_on_while_the_signals_are_copied(ws, tmp_path, monkeypatch):
    ws.put([Signal(id=f"t:{n}", source="t", type="tick") for n in range(10)])
    write_table = backups._write_table

    def after_a_write(contents, *rest):
        if contents.table == "signal_rows":
            ws.put([Signal(id="t:late", source="t", type="tick")])
        write_table(contents, *rest)

    monkeypatch.setattr(backups, "_write_table", after_a_write)
    rows = {row["table"]: row["rows"] for row in ws.backup(tmp_path / "backup.zip")}
    assert rows["signal_rows"] == rows["ledger"] == 10
    assert len(ws.sql("SELECT id FROM signals")) == 11


def test_a_damaged_backup_restores_nothing(ws, tmp_path):
    ws.put([Signal(id="t:1", source="t", type="tick")])
    ws.backup(path := tmp_path / "backup.zip")
    ws.close()
    with zipfile.ZipFile(path) as archive:
        member = archive.getinfo("tables/signal_rows.arrow")
    data = bytearray(path.read_bytes())
    data[member.header_offset + member.file_size - 40] ^= 0xFF
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        Workspace(tmp_path / "restored").restore(path)
    assert not list((tmp_path / "restored").iterdir())
