import os
import resource
import shutil
import signal
import subprocess
import sys
from random import Random

import pytest

from hubbub import Signal, Workspace
from hubbub.errors import StoreError
from hubbub.pipeline import batching
from hubbub.store import Store
from tests.conftest import missing
from tests.faults import kills, load
from tests.faults.commands import column, finish, start, write_posts


@pytest.mark.parametrize("work", kills.SCENARIOS)
def test_a_kill_loses_and_doubles_nothing(work, tmp_path):
    assert kills.SCENARIOS[work](tmp_path, kills.Killer(2, Random(1))) > 0


def test_a_write_cut_short_before_the_ledger_is_finished_by_the_next(ws, monkeypatch):
    undated, insert = [Signal(id="a:1", source="a", type="tick")], Store.insert

    def fail_at_the_ledger(store, table, rows):
        if table == "ledger":
            raise StoreError("The disk is full.")
        insert(store, table, rows)

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(Store, "insert", fail_at_the_ledger)
        ws.put(undated)
    ws.put(undated)
    assert ws.sql("SELECT id FROM signals").column("id") == ["a:1"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_process_and_work_resumes(tmp_path, sent):
    load.interrupt_ingest(tmp_path, sent)
    finish(tmp_path / "ws", "ingest", write_posts(tmp_path / "few.jsonl", range(5)))
    assert column(tmp_path / "ws", "SELECT count() FROM signals WHERE id IN ('twitter:0', 'twitter:4')") == [2]


def test_a_full_disk_is_an_error_and_work_goes_on_once_there_is_room(tmp_path):
    def no_room():  # writes past this size fail, as they do on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    ws = tmp_path / "ws"
    first, second = (kills.write_round(tmp_path, number)[0] for number in range(2))
    finish(ws, "ingest", first)
    process = start(ws, "ingest", second, preexec_fn=no_room, stderr=subprocess.PIPE, text=True)
    errors = process.communicate()[1]
    assert (process.returncode, "The store failed" in errors, "Traceback" in errors) == (1, True, False)
    finish(ws, "ingest", second)
    assert column(ws, "SELECT count() FROM signals") == [2 * kills.TICKS]


def test_a_read_only_folder_is_an_error(tmp_path):
    # Root ignores permissions until it gives up that power.
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if powerless and not shutil.which("setpriv"):
        missing("setpriv, when run as root")
    ws, ticks = tmp_path / "ws", kills.write_round(tmp_path, 0)[0]
    finish(ws, "ingest", ticks)
    subprocess.run(["chmod", "-R", "a-w", ws], check=True)
    done = subprocess.run([*powerless, sys.executable, "-m", "hubbub", "-w", ws, "ingest", ticks], capture_output=True)
    subprocess.run(["chmod", "-R", "u+w", ws], check=True)
    assert (done.returncode, b"Permission denied" in done.stderr, b"Traceback" in done.stderr) == (1, True, False)
    assert column(ws, "SELECT count() FROM signals") == [kills.TICKS]


def test_commands_started_at_once_share_a_new_workspace(tmp_path):
    files = [kills.write_round(tmp_path, number)[0] for number in range(2)]
    processes = [start(tmp_path / "ws", "ingest", *paths) for paths in (files, files[::-1], files[:1])]
    assert [process.wait(300) for process in processes] == [0, 0, 0]
    assert column(tmp_path / "ws", "SELECT count() FROM signals") == [2 * kills.TICKS]


def test_reading_waits_for_analysis_and_searches_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr(batching, "_TEXTS", 50)
    ahead = []
    with Workspace(tmp_path).create() as ws:

        def flood():
            for number in range(1_500):
                if number % 100 == 0:
                    ahead.append(number - ws.search("late", noise=True).about["total"])
                yield Signal(id=f"a:{number}", source="a", type="post", text=f"Train {number} was late")

        assert ws.put(flood(), fast=True).new == 1_500
    assert max(ahead) <= 500 + 3 * 50  # what the enrichers gather, and the batches under way


def test_a_short_soak_keeps_count_and_leaks_no_handles(tmp_path):
    first, last = load.soak(tmp_path, 8, samples=2)
    assert last.handles < first.handles + 30
