import json
import shutil
import stat
import subprocess
import sys

import pytest

from hubbub import Deletion, HubbubError, Signal, Workspace
from hubbub.errors import StoreError, UsageError
from hubbub.store import schema

HOLD_OPEN = """
import sys
from hubbub import Signal, Workspace
with Workspace(sys.argv[1]) as ws:
    ws.put([Signal(id="a:1", source="a", type="tick")])
    print(flush=True)
    sys.stdin.read()
"""


def tick(number):
    return Signal(id=f"a:{number}", source="a", type="tick", metrics={"close": 1.5})


def count(ws):
    return ws.sql("SELECT count() AS n FROM signals")[0]["n"]


@pytest.mark.parametrize("ending", ["closes", "is killed"])
def test_a_guest_works_through_the_owner_and_takes_over_when_it_ends(ws, ending):
    command = [sys.executable, "-c", HOLD_OPEN, str(ws.folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        address = ws.folder / ".hubbub" / "owner.json"
        assert stat.S_IMODE(address.stat().st_mode) == 0o600
        assert ws.put([tick(2)]).new == 1
        assert json.loads(address.read_text())["pid"] == owner.pid
        assert sum(map(len, ws.store.stream("SELECT id FROM signals"))) == 2
        if ending == "is killed":
            owner.kill()
    assert ws.put([tick(2), tick(3)]).new == 1
    assert count(ws) == 3


def test_a_second_command_works_while_this_process_owns_the_store(ws, hubbub):
    ws.put([tick(1)])
    assert hubbub("ingest", "-", stdin="time,close\n2026-01-01,2.5\n").stdout.startswith("1 new")
    assert hubbub("sql", "SELECT count() AS n FROM signals", "--format", "csv").stdout.split() == ["n", "2"]


def test_two_workspaces_can_be_open_in_one_process(ws, tmp_path):
    ws.put([tick(1)])
    with Workspace(tmp_path / "other") as other:
        other.put([tick(1), tick(2)])
        assert (count(ws), count(other)) == (1, 2)


def test_sql_can_only_read_signals(ws, tmp_path):
    ws.put([tick(1)])
    (tmp_path / "private.csv").write_text("secret\n")
    for statement in (
        f"SELECT * FROM file('{tmp_path}/private.csv')",
        f"SELECT 1 INTO OUTFILE '{tmp_path}/out.csv'",
        "SELECT * FROM state",
        "SELECT * FROM signal_rows SETTINGS final = 0",
        "DROP TABLE ledger",
        "INSERT INTO ledger (id) VALUES ('x')",
        "SELEKT",
    ):
        with pytest.raises(UsageError):
            ws.sql(statement)
    assert count(ws) == 1
    assert not (tmp_path / "out.csv").exists()


def test_deleted_text_leaves_the_disk_at_the_purge(ws):
    ws.put([Signal(id=f"a:{n}", source="a", type="post", text=text) for n, text in enumerate(["Regrettable", "Fine"])])
    ws.put([Deletion("a:0")])
    assert ws.sql("SELECT text FROM signal_rows").column("text") == ["Fine"]
    ws.purge()
    assert sorted(ws.store.query("SELECT text FROM signal_rows")["text"].to_pylist()) == ["", "Fine"]


def test_a_workspace_is_migrated_and_an_older_hubbub_then_refuses_it(ws, tmp_path, monkeypatch):
    ws.put([tick(1)])
    ws.close()
    later = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations") / f"{schema.format_version() + 1:03}"
    later.mkdir()
    (later / "note.sql").write_text("ALTER TABLE ledger ADD COLUMN IF NOT EXISTS note String DEFAULT 'migrated';\n")
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", later.parent)
        assert (ws.store.value("SELECT note FROM ledger"), count(ws)) == ("migrated", 1)
        ws.close()
    with pytest.raises(StoreError, match="Upgrade hubbub"):
        count(ws)


def test_reading_does_not_create_a_workspace(tmp_path):
    with pytest.raises(HubbubError, match="not a workspace"):
        count(Workspace(tmp_path))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [('timezone = "Mars/Olympus"', "not a zone"), ("[analysis]\nfats = true", "analysis.fats: no such"), ("[", "TOML")],
)
def test_a_faulty_setting_is_named(tmp_path, text, message):
    (tmp_path / "hubbub.toml").write_text(text)
    with pytest.raises(HubbubError, match=message):
        Workspace(tmp_path)


def test_results_turn_into_arrow_and_pandas(ws):
    ws.put([tick(1)])
    result = ws.sql("SELECT id, metrics FROM signals")
    assert result.to_arrow().num_rows == 1
    assert result.to_pandas().metrics[0] == {"close": 1.5}
