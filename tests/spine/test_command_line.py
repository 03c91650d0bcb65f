import csv
import io
import json
import subprocess
import sys
from datetime import UTC, datetime

from hubbub import Signal
from hubbub.cli import build
from hubbub.cli.contents import SECTIONS


def test_help_imports_nothing_heavy():
    script = "import sys, hubbub.cli; hubbub.cli.build(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pyarrow", "pydantic", "numpy", "rich", "chdb", "httpx"} & set(modules)


def test_analyze_keeps_the_order_across_workers_and_stores_nothing(hubbub, tmp_path):
    texts = [f"{'The coffee was lovely. ' * 8}#n{number}" for number in range(250)]
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    output = hubbub("analyze", "--fast", "--input", "-", stdin=lines).stdout.splitlines()
    hashtags = [one["text"] for line in output for one in json.loads(line)["entities"] if one["type"] == "hashtag"]
    assert hashtags == [f"#n{number}" for number in range(250)]
    assert not (tmp_path / "workspace").exists()


def test_a_bad_line_is_named_and_the_others_keep_their_places(hubbub):
    done = hubbub("analyze", "--input", "-", stdin='{"text": "Great"}\noops\n{"text": "Awful"}\n', status=1)
    assert [json.loads(line)["sentiment"] is None for line in done.stdout.splitlines()] == [False, True, False]
    assert "line 2" in done.stderr


def test_exit_statuses(hubbub, tmp_path):
    assert "no-such-file" in hubbub("ingest", tmp_path / "no-such-file", status=2).stderr
    done = hubbub("ingest", "-", stdin='{"text": "Fine", "time": "2026-01-01"}\n{broken\n', status=1)
    assert done.stdout == "1 new, 0 updated, 0 known, 0 deleted, 1 rejected\n"
    assert "line 2" in done.stderr


def test_users_text_stays_text_in_terminals_and_spreadsheets(ws, hubbub):
    ws.put([Signal(id="a:1", source="a", type="tick", author="=SUM(A1) [red]\x1b[2J", metrics={"change": -1.5})])
    sql = "SELECT author, metrics['change'] AS change FROM signals"
    assert "[red] [2J" in hubbub("sql", sql).stdout
    row = next(csv.DictReader(io.StringIO(hubbub("sql", sql, "--format", "csv").stdout)))
    assert row["author"].startswith("'=SUM")
    assert row["change"] == "-1.5"


def test_the_help_has_a_place_for_every_command():
    assert sorted(" ".join(SECTIONS.values()).split()) == sorted(build().commands)


def test_a_few_groups_stand_side_by_side_in_a_table_only(ws, hubbub):
    hours = [datetime(2026, 3, 3, hour, tzinfo=UTC) for hour in (9, 9, 10)]
    ws.put(
        Signal(id=f"a:{n}", source="a", type="tick", time=hour, tags={"line": [line]})
        for n, (hour, line) in enumerate(zip(hours, ("red", "blue", "red"), strict=True))
    )
    measure = ("measure", "count()", "--every", "1h", "--by", "line")
    heading, _, *rows = (line.split() for line in hubbub(*measure).stdout.splitlines())
    assert heading == ["time", "blue", "red"] and [row[2:] for row in rows] == [["1", "1"], ["0", "1"]]
    assert hubbub(*measure, "--format", "csv").stdout.splitlines()[0] == "time,line,value"

    ws.save_query("repeats", "sql", {"sql": "SELECT time, source, 1 AS value FROM signals"})
    assert len(hubbub("query", "run", "repeats").stdout.splitlines()) == 2 + 3
