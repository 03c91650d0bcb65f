import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from hubbub import Deletion, Signal, Workspace
from hubbub.errors import StoreError, UsageError
from hubbub.store.cluster import on_cluster
from tests.fixtures.clickhouse import Front, fresh_database, on_server

HOLD_LEASES = """
import sys
from hubbub import Workspace
store = Workspace(sys.argv[1]).store
store.claim("feed")
with store.lock("write"):
    print(flush=True)
    sys.stdin.read()
"""
VIEWS = ("signals", "entities", "topics", "facts", "rejects")


def post(number, text="", version=0):
    time = datetime(2026, 1 + version, 1, tzinfo=UTC)
    return Signal(id=f"a:{number}", source="a", type="post", time=time, text=text, version=version, tags={"k": ["v"]})


def answers(ws):
    views = [sorted(map(repr, ws.sql(f"SELECT * FROM {view}"))) for view in VIEWS]
    return [*views, list(ws.search("staff OR madri*")), list(ws.top("topics"))]


def test_migrate_moves_every_answer_and_the_ledger(ws, clickhouse_address):
    ws.put([post(1, "Lovely staff at Acme Rail in Madrid"), post(2, "Dirty seats"), post(3), Deletion("a:2")])
    ws.store.state.put("cursors", "feed", 7)
    before, url = answers(ws), fresh_database(clickhouse_address)
    ws.migrate(url, sql_user="default")
    with Workspace(ws.folder) as moved:
        assert moved.settings.store.url == url
        assert answers(moved) == before
        assert moved.store.state.get("cursors", "feed", int) == 7
        assert moved.put([post(2, "Dirty seats"), post(3)]).known == 2


def test_migrate_leaves_another_workspaces_data_and_takes_no_password(ws, clickhouse_address, tmp_path):
    url = fresh_database(clickhouse_address)
    with on_server(tmp_path / "other", url) as other:
        other.put([post(1)])
        with pytest.raises(StoreError, match="already holds signals"):
            ws.migrate(url)
        assert len(other.sql("SELECT id FROM signals")) == 1
    with pytest.raises(UsageError, match="password_env") as refusal:
        ws.migrate("http://me:hunter2@127.0.0.1:1/x")
    assert "hunter2" not in str(refusal.value)


def test_two_writers_that_meet_on_one_id_leave_one_row(clickhouse_address, tmp_path):
    url = fresh_database(clickhouse_address)

    def write(machine):
        with on_server(tmp_path / str(machine), url) as ws:
            return sum(ws.put([post(n, version=(n + machine) % 2)]).new for n in range(6))

    with ThreadPoolExecutor(2) as machines:
        assert sum(machines.map(write, range(2))) == 6
    with Workspace(tmp_path / "0") as ws:
        assert [row["time"].month for row in ws.sql("SELECT time FROM signals")] == [2] * 6


def test_a_claim_has_one_holder_and_lapses_when_that_dies(clickhouse_address, tmp_path):
    with on_server(tmp_path / "ws", fresh_database(clickhouse_address)) as ws:
        command = [sys.executable, "-c", HOLD_LEASES, str(ws.folder)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
            other.stdout.readline()
            assert ws.store.claim("feed") is None
            other.kill()
        with ws.store.lock("write") as interrupted:
            assert interrupted
        release = ws.store.claim("feed")
        assert ws.store.claim("feed") is None
        release()
        assert ws.store.claim("feed")


def test_writing_goes_on_after_the_server_was_away(tmp_path):
    front = Front(tmp_path / "server")

    def ticks():
        yield from map(post, range(30_000))
        front.kill()
        threading.Timer(1, front.start).start()
        time.sleep(0.1)
        yield from map(post, range(30_000, 60_000))

    try:
        with on_server(tmp_path / "ws", fresh_database(front.url)) as ws:
            ws.put(ticks())
            assert list(ws.sql("SELECT count() AS n, uniqExact(id) AS ids FROM signals")) == [
                {"n": 60_000, "ids": 60_000}
            ]
    finally:
        front.kill()


def test_on_a_cluster_signals_are_sharded_by_id_and_the_rest_is_everywhere():
    local, router = on_cluster("CREATE TABLE IF NOT EXISTS ledger (id String) ENGINE = ReplacingMergeTree(rank)", "c")
    assert local == (
        "CREATE TABLE IF NOT EXISTS ledger_local ON CLUSTER 'c' (id String) "
        "ENGINE = ReplicatedReplacingMergeTree('/hubbub/{uuid}/{shard}', '{replica}', rank)"
    )
    assert router.endswith("ENGINE = Distributed('c', currentDatabase(), ledger_local, cityHash64(id))")
    assert "'/hubbub/{uuid}/all'" in on_cluster("CREATE TABLE state (a String) ENGINE = MergeTree ORDER BY a", "c")[0]


def test_the_engine_can_parse_the_whole_schema_as_spelt_for_a_cluster(ws):
    from hubbub.store.schema import MIGRATIONS, statements

    for statement in [*statements(MIGRATIONS / "001"), "OPTIMIZE TABLE signal_rows FINAL", "EXCHANGE TABLES a AND b"]:
        for spelt in on_cluster(statement, "c"):
            assert "ON CLUSTER c" in ws.store.value("SELECT formatQuery({sql:String})", {"sql": spelt})
