"""Seconds from a post on a live stream to the alert's webhook, through `hubbub serve`.

The stream is a loopback server that speaks Bluesky's Jetstream. The workspace already holds `--size` posts.
"""

import argparse
import json
import queue
import statistics
import tempfile
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

from websockets import ConnectionClosed
from websockets.sync.server import serve

from benchmarks.serving import served
from benchmarks.synthetic import fill
from hubbub import Signal, Workspace
from tests.fixtures.service import Service

_numbers = count()
# For each kind of alert: its settings, and how many accounts post at once.
KINDS = {"match": ({}, 1), "threshold": ({"above": 5}, 6), "spike": ({}, 15)}


def jetstream_event(text: str) -> str:
    number, now = next(_numbers), datetime.now(UTC)
    record = {"$type": "app.bsky.feed.post", "text": text, "createdAt": now.isoformat(), "langs": ["en"]}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": f"r{number}", "record": record}
    return json.dumps(
        {"did": f"did:plc:user{number}", "time_us": int(now.timestamp() * 1e6), "kind": "commit", "commit": commit}
    )


def prepare(ws: Workspace, size: int, rounds: int, stream: str, hook: str) -> None:
    fill(ws, posts=size)
    # A spike needs earlier days of the same source.
    days = [datetime.fromtimestamp(time.time() - day * 86_400, UTC) for day in range(1, 9)]
    ws.put(Signal(id=f"old:{day}", source="stream", type="post", time=day) for day in days)
    ws.add_source("bluesky", "*", "stream", base_url=stream)
    ws.add_alert("ready", "warmup", "match", to=hook)
    for kind, (settings, _) in KINDS.items():
        for number in range(rounds):
            ws.add_alert(f"{kind}{number}", f"{kind}{number}", kind, to=hook, **settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300_000, help="posts already stored")
    parser.add_argument("--rounds", type=int, default=5, help="alerts of each kind; all are running at once")
    options = parser.parse_args()
    connections, arrivals = queue.Queue(), queue.Queue()

    def accept(connection) -> None:
        connections.put(connection)
        with suppress(ConnectionClosed):
            list(connection)

    def receive(request) -> str:
        arrivals.put((request.json()["alert"], time.perf_counter()))
        return "ok"

    with tempfile.TemporaryDirectory() as folder, Service() as hooks, serve(accept, "127.0.0.1", 0) as stream:
        threading.Thread(target=stream.serve_forever, daemon=True).start()
        with Workspace(folder).create() as ws:
            address = f"ws://127.0.0.1:{stream.socket.getsockname()[1]}"
            prepare(ws, options.size, options.rounds, address, hooks.on("/hook", receive))
        with served(folder):
            connection = connections.get(timeout=120)
            connection.send(jetstream_event("A warmup post, so that the model is loaded"))
            arrivals.get(timeout=120)
            print(
                "| Alert | Posts stored | Alerts running | Trials | Median, s | Worst, s |\n|---|--:|--:|--:|--:|--:|"
            )
            for kind, (_, accounts) in KINDS.items():
                delays = []
                for number in range(options.rounds):
                    started = time.perf_counter()
                    for car in range(accounts):
                        connection.send(jetstream_event(f"The doors of car {car} are stuck again at {kind}{number}"))
                    name, arrived = arrivals.get(timeout=120)
                    assert name == f"{kind}{number}", name
                    delays.append(arrived - started)
                print(
                    f"| {kind} | {options.size:,} | {3 * options.rounds + 1} | {len(delays)} "
                    f"| {statistics.median(delays):.2f} | {max(delays):.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
