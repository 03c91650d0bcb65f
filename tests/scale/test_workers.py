import os
import signal
import subprocess
from datetime import UTC, datetime

import pytest

from hubbub import HubbubError, Signal, Workspace
from hubbub.pipeline import batching, tasks, workers
from tests.fixtures.dask_cluster import Cluster
from tests.scale.poison import analyse_or_die

ROWS = "SELECT * EXCEPT received_at FROM signals ORDER BY id"


def posts(count):
    time = datetime(2026, 1, 1, tzinfo=UTC)
    texts = (f"Train {n} to Lisbon had {('lovely', 'rude')[n % 2]} staff" for n in range(count))
    return [Signal(id=f"a:{n}", source="a", type="post", time=time, text=text) for n, text in enumerate(texts)]


def on(cluster, folder, **settings):
    folder.mkdir()
    lines = [f"{name} = {value!r}" for name, value in settings.items()]
    (folder / "hubbub.toml").write_text("\n".join(["[analysis]", "fast = true", "[cluster]", *lines]))
    return Workspace(folder, cluster=cluster.address)


def test_rows_are_the_same_although_workers_die_or_hang_and_the_scheduler_restarts(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(batching, "_TEXTS", 20)
    monkeypatch.setattr(workers, "TASK_SIZE", 400)
    scheduler, doomed, hanging = cluster.scheduler(), cluster.worker(), cluster.worker()

    def disturbed(signals):
        for number, one in enumerate(signals):
            if number == 60:
                doomed.kill()
                cluster.worker()
            elif number == 120:
                os.kill(hanging.pid, signal.SIGSTOP)
            elif number == 180:
                scheduler.kill()
                scheduler.wait()
                cluster.scheduler(), cluster.worker()
            yield one

    with on(cluster, tmp_path / "remote", task_seconds=10) as remote:
        assert remote.put(disturbed(posts(240))).new == 240
        rows = list(remote.sql(ROWS))
    with Workspace(tmp_path / "local") as local:
        local.put(posts(240), fast=True)
        assert list(local.sql(ROWS)) == rows


def test_a_worker_of_another_version_refuses_and_tls_is_passed_through(cluster, tmp_path, monkeypatch):
    key, cert = str(tmp_path / "key.pem"), str(tmp_path / "cert.pem")
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1", "-keyout", key, "-out", cert]
    subprocess.run(["openssl", *request], check=True, capture_output=True)
    secure = Cluster(tmp_path / "dask", "tls", ["--tls-ca-file", cert, "--tls-cert", cert, "--tls-key", key])
    monkeypatch.setattr("hubbub.pipeline.dask_workers.version", lambda name: "0.0.1")
    try:
        secure.scheduler(), secure.worker()
        with on(secure, tmp_path / "ws", tls_ca_file=cert, tls_cert=cert, tls_key=key) as ws:
            with pytest.raises(HubbubError, match=r"not 0\.0\.1"):
                ws.put(posts(3))
            assert not ws.sql(ROWS)
    finally:
        secure.close()


def test_no_scheduler_is_an_error_in_the_end(cluster, tmp_path):
    with on(cluster, tmp_path / "ws", patience_seconds=1) as ws, pytest.raises(HubbubError, match="No worker"):
        ws.put(posts(1))


def test_a_text_that_kills_workers_is_rejected_and_the_rest_load(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "analyse_table", analyse_or_die)
    monkeypatch.setattr(workers, "WORTH_STARTING", 0)
    (tmp_path / "hubbub.toml").write_text("[analysis]\nworkers = 1\nfast = true")
    signals = posts(4)
    signals[2].text = "poison"
    with Workspace(tmp_path) as ws:
        counts = ws.put(signals)
        assert (counts.new, counts.known, counts.rejected) == (3, 0, 1)
        assert list(ws.sql("SELECT position, raw FROM rejects")) == [{"position": "a:2", "raw": "poison"}]
