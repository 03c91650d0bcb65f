"""Streams on loopback: Jetstream events filtered a second, a post's delay until it is searchable, and stopping."""

import asyncio
import json
import multiprocessing
import random
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer
from websockets.asyncio.client import connect
from websockets.server import ServerProtocol

from benchmarks.processes import HUBBUB
from hubbub import Signal, Workspace
from tests.fixtures.jetstream import JetstreamServer, post_event

_WORDS = ("acmerail", "acme rail", "#acmefail", "northline", "harbourtram")
# One post in this many has a wanted word, and one event in this many is a delete.
_WANTED, _DELETES = 1_000, 20


def _events(data: Path, count: int) -> list[bytes]:
    """Recorded post events, each under a key of its own. A reader asks Jetstream for posts alone."""
    folder = data / "corpora/posts/bluesky"
    recorded = [
        json.loads(line) for path in folder.glob("jetstream-*.jsonl") for line in path.read_bytes().splitlines()
    ]
    recorded += json.loads((folder / "jetstream-posts-array.json").read_bytes())
    posts = [event for event in recorded if "text" in event.get("commit", {}).get("record", {})]
    start, choose, lines = time.time_ns() // 1000 - 3_600_000_000, random.Random(1).choice, []
    for number in range(count):
        event = choose(posts)
        commit = event["commit"] | {"rkey": f"k{number}"}
        if number % _WANTED == 1:
            commit["record"] = commit["record"] | {"text": f"{commit['record']['text']} {choose(_WORDS)}"}
        elif number % _DELETES == 0:
            commit = {"operation": "delete", "collection": commit["collection"], "rkey": f"old{number}"}
        lines.append(json.dumps(event | {"time_us": start + number, "commit": commit}, ensure_ascii=False).encode())
    return lines


def _serve(listener: socket.socket, data: Path, count: int, ready) -> None:
    """Sends frames that were made beforehand, so that the server is not what is measured."""
    from websockets.frames import Close, Frame, Opcode

    frames = [
        *(Frame(Opcode.TEXT, line) for line in _events(data, count)),
        Frame(Opcode.CLOSE, Close(1000, "").serialize()),
    ]
    stream = b"".join(frame.serialize(mask=False) for frame in frames)
    ready.set()
    while True:
        with listener.accept()[0] as connection:
            protocol = ServerProtocol()
            protocol.receive_data(connection.recv(65_536))
            protocol.send_response(protocol.accept(protocol.events_received()[0]))
            connection.sendall(b"".join(protocol.data_to_send()))
            connection.sendall(stream)
            connection.recv(1_024)


async def _usual_script(url: str) -> int:
    kept = 0
    async with connect(url, proxy=None) as stream:
        async for message in stream:
            text = json.loads(message).get("commit", {}).get("record", {}).get("text", "").lower()
            kept += any(word in text for word in _WORDS)
    return kept


def _collected(ws: Workspace, names: list[str]) -> int:
    result = ws.collect(once=True, names=names)[0]
    if result["error"]:
        raise SystemExit(result["error"])
    return result["new"]


def _filtering(ws: Workspace, data: Path, count: int) -> None:
    spawn = multiprocessing.get_context("spawn")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ready = spawn.Event()
        server = spawn.Process(target=_serve, args=(listener, data, count, ready), daemon=True)
        server.start()
        ready.wait(600)
        url = f"ws://127.0.0.1:{listener.getsockname()[1]}"
    names = ws.add_source("bluesky", ",".join(_WORDS), base_url=url)
    ws.put([Signal(id="warm:1", source="warm", type="post", text="Loads the model in Paris, before the clock starts.")])
    for label, run in {
        "hubbub: filtered, analysed and stored": lambda: _collected(ws, names),
        "websockets and json: filtered only": lambda: asyncio.run(_usual_script(url)),
    }.items():
        wall, cpu = time.perf_counter(), time.process_time()
        kept = run()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(
            f"| {label}, {kept:,} of {count:,} kept | {count / wall:,.0f} events/s ({count / cpu:,.0f} a CPU second) |"
        )
    ws.remove_source(names[0])
    server.terminate()


def _delay(ws: Workspace, jetstream: JetstreamServer, number: int) -> float:
    began = time.perf_counter()
    jetstream.publish(post_event(number, f"The acmerail train is late again, says passenger{number}"))
    while not len(ws.search(f"passenger{number}", noise=True)):
        if time.perf_counter() - began > 120:
            raise SystemExit("The post never arrived.")
        time.sleep(0.02)
    return time.perf_counter() - began


def _latency(ws: Workspace, posts: int) -> None:
    with JetstreamServer() as jetstream:
        ws.add_source("bluesky", "acmerail", base_url=jetstream.url)
        ws.close()  # so that the collector owns the store, as it does in use
        with subprocess.Popen([*HUBBUB, "-w", ws.folder, "collect"], stderr=subprocess.DEVNULL) as collector:
            try:
                while not jetstream.queries and collector.poll() is None:
                    time.sleep(0.1)
                first, *delays = (_delay(ws, jetstream, number) for number in range(posts + 1))
                median = statistics.median(delays)
                print(f"| A streamed post is searchable | median {median:.2f} s, most {max(delays):.2f} s |")
                print(f"| The first one, with the model's loading | {first:.2f} s |")
                ws.close()
                jetstream.publish(*(post_event(f"b{n}", f"acmerail coach {n} is far too hot") for n in range(20_000)))
                time.sleep(5)
            finally:
                began = time.perf_counter()
                collector.terminate()
        print(
            f"| SIGTERM to exit, with a backlog | {time.perf_counter() - began:.2f} s, status {collector.returncode} |"
        )


def main(
    data: Annotated[Path, typer.Option(help="The folder with `corpora`.")],
    events: Annotated[int, typer.Option(help="Jetstream events to filter.")] = 500_000,
    posts: Annotated[int, typer.Option(help="Posts whose delay is measured.")] = 30,
) -> None:
    print("| Measure | Result |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder, Workspace(folder).create() as ws:
        _filtering(ws, data, events)
        _latency(ws, posts)


if __name__ == "__main__":
    typer.run(main)
