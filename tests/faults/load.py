"""Stopping under load, and running under it for a long time."""

import random
import subprocess
import time
from itertools import count
from typing import NamedTuple

import psutil

from hubbub import Workspace
from tests.faults.commands import column, serving, start, write_posts


def interrupt_ingest(folder, sent):
    """Gives the seconds from the signal until the command and its workers are gone."""
    path = write_posts(folder / "posts.jsonl", range(20_000))
    with start(folder / "ws", "ingest", path, stderr=subprocess.PIPE) as process:
        family = psutil.Process(process.pid)
        while sum(child.cpu_times().user for child in family.children()) < 3:
            assert process.poll() is None
            time.sleep(0.1)
        children, began = family.children(recursive=True), time.monotonic()
        process.send_signal(sent)
        errors = process.communicate(timeout=60)[1]  # the pipe closes when its last holder is gone
        seconds = time.monotonic() - began
    assert process.returncode != 0
    assert b"Traceback" not in errors, errors
    _, left = psutil.wait_procs(children, timeout=5)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in left)
    return seconds


class Sample(NamedTuple):
    seconds: float
    signals: int
    megabytes: float
    handles: int
    parts: int


def soak(folder, seconds, samples):
    rng, numbers, live = random.Random(1), count(), set()
    with serving(folder) as (server, client):
        process, began = psutil.Process(server.pid), time.monotonic()
        for step in range(1, samples + 1):
            while time.monotonic() - began < seconds * step / samples:
                posts = [{"id": str(next(numbers)), "text": f"Train {rng.randrange(999)} was late"} for _ in range(3)]
                ticks = [{"id": str(next(numbers)), "metrics": {"price": rng.random()}} for _ in range(100)]
                client.post("/api/signals", json=posts + ticks).raise_for_status()
                client.post("/api/signals", json=posts[0] | {"text": "It came in the end"}).raise_for_status()
                client.post("/api/signals", json={"id": posts[1]["id"], "deleted": True}).raise_for_status()
                live |= {one["id"] for one in posts + ticks} - {posts[1]["id"]}
                client.get("/api/search", params={"q": "late"}).raise_for_status()
                time.sleep(0.5)
            with Workspace(folder) as ws:
                parts = ws.store.value("SELECT count() FROM system.parts WHERE active AND database = 'hubbub'")
            assert column(folder, "SELECT count() FROM signals") == [len(live)]
            family = [process, *process.children(recursive=True)]
            memory = sum(one.memory_info().rss for one in family) / 1e6
            yield Sample(time.monotonic() - began, len(live), memory, process.num_fds(), parts)
