"""Real hubbub processes, and invented input for them."""

import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

from hubbub import Workspace


def start(folder, *arguments, **options):
    # A test run in the background ignores Ctrl-C, and its children would inherit that.
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    command = [sys.executable, "-m", "hubbub", "-w", folder, *arguments]
    return subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)


def finish(folder, *arguments):
    """Gives the seconds that it took."""
    began = time.monotonic()
    assert start(folder, *arguments).wait(600) == 0
    return time.monotonic() - began


def column(folder, sql):
    with Workspace(folder) as ws:
        return ws.sql(sql).to_arrow()[0].to_pylist()


def tweet(number, text, month="Mar"):
    when = f"Tue {month} 03 08:15:00 +0000 2026"
    return json.dumps({"id_str": str(number), "text": text, "created_at": when, "user": {"screen_name": "demo"}})


def write_posts(path, numbers):
    path.write_text("".join(tweet(n, f"Train {n} was late and the staff were rude about it") + "\n" for n in numbers))
    return path


@contextmanager
def serving(folder):
    """Yields the process once it answers, and a client with an admin key."""
    with Workspace(folder).create() as ws:
        key = ws.create_key(f"key {time.time_ns()}", ["admin"])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    headers = {"Authorization": f"Bearer {key}"}
    with (
        start(folder, "serve", "--port", port, stderr=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120, trust_env=False) as client,
    ):
        try:
            for _ in range(600):
                try:
                    client.get("/health")
                    break
                except httpx.TransportError:
                    assert server.poll() is None
                    time.sleep(0.2)
            yield server, client
        finally:
            server.terminate()
