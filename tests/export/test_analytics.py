import os
import random
from pathlib import Path

import pandas as pd
import pytest

from hubbub import Workspace
from hubbub.errors import HubbubError, NotFoundError
from hubbub.export.analytics import programs, running
from hubbub.server.running import running as serving
from hubbub.signal import Location
from tests.export.samples import post, signals
from tests.fixtures.serving import clients

EXAMPLE = Path(__file__).parents[2] / "examples/analytics/sentiment_grid.py"
BY_SOURCE = """
def map(signal):
    yield signal["source"], 1

def reduce(source, ones):
    return {"source": source, "signals": sum(ones)}
"""


def write(ws, name, source):
    (ws.folder / "analytics").mkdir(exist_ok=True)
    (ws.folder / f"analytics/{name}.py").write_text(source)


def run(ws, name, source):
    write(ws, name, source)
    ws.run_analytic(name)
    return sorted(ws.analytic(name), key=repr)


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("analytics")) as workspace:
        workspace.put(signals())
        yield workspace


def test_the_example_equals_the_built_in_grid(ws, monkeypatch):
    chance = random.Random(1)
    texts = ["What an awful, filthy train", "The train leaves at nine", "Lovely staff, thank you!"]
    ws.put(
        post(
            number,
            chance.choice(texts),
            type=chance.choice(["post", "post", "article"]),
            location=Location(chance.uniform(-1, 1), chance.uniform(-1, 1)),
        )
        for number in range(150)
    )
    ws.put([post(200), post(201, "", type="tick", location=Location(0.5, 0.5))])
    monkeypatch.setattr(running, "_ROWS_IN_A_TASK", 40)
    monkeypatch.setattr(running, "_BYTES_IN_A_TASK", 2_000)
    write(ws, "sentiment_grid", EXAMPLE.read_text())
    ws.run_analytic("sentiment_grid")
    ours, built_in = (
        table.to_pandas().sort_values(["south", "west"], ignore_index=True)
        for table in (ws.analytic("sentiment_grid"), ws.map_cells(zoom=6))
    )
    assert len(ours) > 9 and ours["count"].sum() < 150
    pd.testing.assert_frame_equal(ours, built_in[ours.columns])
    assert set(built_in) - set(ours) == {"place", "clause"}


def test_a_function_over_batches(space, monkeypatch):
    monkeypatch.setattr(running, "_ROWS_IN_A_TASK", 2)
    source = """
import os
QUERY = "type:post"
COLUMNS = ["source"]

def batch(signals):
    return signals.to_pandas().assign(worker=os.getpid())

def combine(rows):
    return rows.group_by("source").aggregate([("worker", "count"), ("worker", "distinct")])
"""
    reddit, twitter = run(space, "sources", source)
    assert (reddit["worker_count"], twitter["worker_count"]) == (1, 6)
    assert twitter["worker_distinct"] and os.getpid() not in twitter["worker_distinct"]


def test_map_sees_mentions_and_results_keep_their_types(space):
    source = """
from collections import namedtuple
Key = namedtuple("Key", "id role")

def map(signal):
    for fact in signal["facts"]:
        yield Key(signal["id"], fact["roles"]["buyer"]), signal

def reduce(key, signals):
    [signal] = signals
    yield {"a `name`": key[1], "names": [one["name"] for one in signal["entities"]], "time": signal["time"],
           "day": signal["time"].date(), "noise": signal["noise"], "nothing": None, "nested": {"n": 1}}
"""
    time = signals()[-2].time
    expected = {"a `name`": "Acme Rail", "names": ["Acme Rail", "Oranges Inc"], "time": time, "day": time.date()}
    assert run(space, "deals", source) == [expected | {"noise": False, "nothing": None, "nested": '{"n":1}'}]


def test_any_query_can_be_the_input(space):
    counting = "def map(row): return [('rows', 1)]\ndef reduce(key, ones): return sum(ones)\n"
    assert run(space, "rows", f"SQL = 'SELECT * FROM facts'\n{counting}") == [{"key": "rows", "value": 1}]
    assert run(space, "rows", f"SAVED = 'sentiment-grid'\n{counting}")[0]["value"] == len(space.map_cells(zoom=6))
    assert run(space, "rows", f"QUERY = 'source:nowhere'\n{counting}") == []
    assert space.analytic("rows").columns == ["key", "value"]


def test_a_result_serves_sql_saved_queries_the_api_exports_and_backups(space, tmp_path):
    rows = run(space, "by_source", BY_SOURCE)
    assert {"source": "twitter", "signals": 6} in rows
    space.save_query("busiest", "sql", {"sql": "SELECT source FROM by_source ORDER BY signals DESC LIMIT 1"})
    assert space.run_query("busiest").column("source") == ["twitter"]
    space.export(tmp_path, saved="by_source")
    assert sorted(pd.read_csv(tmp_path / "by_source.csv").to_dict("records"), key=repr) == rows
    with serving(space) as server, clients(server) as api:
        reader = api("read")
        assert sorted(reader.get("/api/analytics/by_source").json()["rows"], key=repr) == rows
        assert reader.post("/api/analytics/by_source/run").status_code == 403
        assert reader.get("/api/analytics/state").status_code == 404
        assert api("admin").delete("/api/analytics/signal_rows").status_code == 404
    space.backup(tmp_path / "backup.zip")
    with Workspace(tmp_path / "restored") as restored:
        space.close()
        restored.restore(tmp_path / "backup.zip")
        assert sorted(restored.analytic("by_source"), key=repr) == rows
    space.remove_analytic("by_source")
    with pytest.raises(NotFoundError, match="no result yet"):
        space.analytic("by_source")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (BY_SOURCE.replace("sum(ones)", "1 / 0"), r'"analytics/failing.py", line 6, in reduce\n.*1 / 0(.|\n)*ZeroDiv'),
        ("import no_such_module" + BY_SOURCE, "line 1, in <module>"),
        ("def map(:", r"analytics/failing\.py line 1"),
        ("def batch(rows): raise SystemExit(3)", "SystemExit: 3"),
        ("import os\ndef batch(rows): os._exit(3)", "ended its worker"),
        (BY_SOURCE.replace('"], 1', '"]'), "must yield pairs"),
        (BY_SOURCE.replace("sum(ones)", "len(ones) > 1 or 'one'"), "Arrow"),
        ("EVERY = 'often'" + BY_SOURCE, "not a step"),
        ("QUERY = 'a' + 'b'" + BY_SOURCE, "written out"),
        ("COLUMNS = ['sauce']" + BY_SOURCE, "COLUMNS names sauce"),
        ("x = 1", "needs a function"),
    ],
)
def test_a_failing_run_keeps_the_last_good_result(space, source, message):
    good = run(space, "failing", BY_SOURCE)
    assert space.analytic_error("failing") == ""
    with pytest.raises(HubbubError, match=message) as raised:
        run(space, "failing", source)
    assert "steps.py" not in str(raised.value) and space.analytic_error("failing") == str(raised.value)
    assert sorted(space.analytic("failing"), key=repr) == good
    [listed] = [row for row in space.analytics() if row["name"] == "failing"]
    assert listed["error"] and listed["rows"] == len(good)


@pytest.mark.parametrize("name", ["signals", "ledger", "state", "my-grid"])
def test_a_result_cannot_take_the_place_of_a_table(space, name):
    with pytest.raises(HubbubError, match=r"own tables|cannot name"):
        run(space, name, BY_SOURCE)
    assert space.search().about["total"]


def test_the_collector_runs_scheduled_ones_and_the_command_shows_a_traceback(ws, hubbub):
    ws.put([post(1)])
    write(ws, "hourly", f"EVERY = '1h'{BY_SOURCE}")
    write(ws, "on_demand", BY_SOURCE.replace('"source"]', '"sauce"]'))
    write(ws, "_helper", "x = 1")
    ws.collect(once=True)
    assert [(row["name"], row["rows"], row["error"]) for row in ws.analytics()] == [
        ("hourly", 1, ""),
        ("on_demand", None, ""),
    ]
    assert hubbub("analytics", "show", "hourly", "-f", "csv").stdout.split() == ["source,signals", "twitter,1"]
    told = hubbub("analytics", "run", "on_demand", status=1).stderr
    assert 'File "analytics/on_demand.py", line 3, in map\n' in told and told.endswith("KeyError: 'sauce'\n")


def test_an_installed_package_brings_one(space, tmp_path, monkeypatch):
    (tmp_path / "acme_counts.py").write_text(BY_SOURCE)
    (about := tmp_path / "acme_counts-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-counts\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[hubbub.analytics]\nacme = acme_counts\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(programs, "_installed", programs._installed.__wrapped__)
    assert space.run_analytic("acme") == len({one.source for one in signals()})


def test_dask_workers_need_no_workspace_folder(space, cluster):
    cluster.scheduler()
    cluster.worker()
    write(space, "remote", BY_SOURCE)
    with Workspace(space.folder, cluster=cluster.address) as remote:
        assert remote.run_analytic("remote") == len({one.source for one in signals()})
        write(space, "remote", BY_SOURCE.replace("sum(ones)", "open('/no/such/file')"))
        with pytest.raises(HubbubError, match=r"line 6, in reduce\n.*no/such/file"):
            remote.run_analytic("remote")
