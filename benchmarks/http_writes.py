"""How fast `hubbub serve` takes numeric signals. Each reply comes after a synced write."""

import argparse
import asyncio
import random
import re
import statistics
import tempfile
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import httpx
import msgspec

from benchmarks.serving import served
from hubbub import Workspace


def ticks(number: int, shape: str) -> Iterator[dict]:
    start, chance = datetime.now(UTC) - timedelta(days=1), random.Random(0)
    for n in range(number):
        moment, symbol = (start + timedelta(milliseconds=20 * n)).isoformat(), f"S{chance.randrange(500)}"
        bid, volume = round(chance.uniform(1, 200), 2), chance.randrange(1, 5000)
        if shape == "event":
            values = [{"Bid": bid}, {"Volume": volume}]
            yield {"EventTime": moment, "EventType": "Tick", "Tags": [{"Symbol": symbol}], "Values": values}
        else:
            tick = {"time": moment, "tags": {"symbol": symbol}, "metrics": {"bid": bid, "volume": volume}}
            yield tick | {"id": n} if shape == "ids" else tick


def requests(key: str, source: str, records: list[dict], batch: int, retry_key: bool) -> list[bytes]:
    """Made beforehand, so that the sender takes little of the machine."""
    made = []
    for start in range(0, len(records), batch):
        body = msgspec.json.Encoder().encode_lines(records[start : start + batch])
        head = f"POST /api/signals?source={source} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
        head += f"Idempotency-Key: {uuid.uuid4()}\r\n" if retry_key else ""
        made.append(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
    return made


async def send(port: int, made: list[bytes], connections: int) -> list[float]:
    """Returns each request's seconds."""
    waiting, seconds = iter(made), []

    async def sender() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in waiting:
            started = time.perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            assert head.startswith(b"HTTP/1.1 200"), body
            seconds.append(time.perf_counter() - started)
        writer.close()

    await asyncio.gather(*(sender() for _ in range(connections)))
    return seconds


def cpu_seconds(client: httpx.Client) -> float:
    found = re.search(r"^process_cpu_seconds_total (.+)", client.get("/metrics").text, re.MULTILINE)
    return float(found[1]) if found else float("nan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=500_000, help="signals in each run of batches")
    size = parser.parse_args().size
    runs = [
        ("Batches of 10,000, with ids", "ids", size, 10_000, 4),
        ("Batches of 10,000, with Idempotency-Key", "keyed", size, 10_000, 4),
        ("Batches of 10,000, EventTime shape", "event", size, 10_000, 4),
        ("Batches of 1,000, with ids", "ids", size // 2, 1_000, 16),
        ("Single signals", "ids", size // 25, 1, 256),
        ("Single signals", "ids", max(20, size // 5000), 1, 1),
    ]
    with tempfile.TemporaryDirectory() as folder:
        with Workspace(folder) as ws:
            key = ws.create_key("benchmark", "admin")
        with (
            served(folder) as url,
            httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120) as client,
        ):
            client.post("/api/signals", json={"metrics": {"warm": 1}}).raise_for_status()
            print("| Requests | Connections | Signals | Signals/s | Median reply, ms | Server CPU, µs a signal |")
            print("|---|--:|--:|--:|--:|--:|")
            for number, (label, shape, signals, batch, connections) in enumerate(runs):
                made = requests(key, f"run{number}", list(ticks(signals, shape)), batch, shape == "keyed")
                cpu, started = cpu_seconds(client), time.perf_counter()
                seconds = asyncio.run(send(urlsplit(url).port, made, connections))
                rate, cpu = signals / (time.perf_counter() - started), cpu_seconds(client) - cpu
                sql = f"SELECT count() AS stored FROM signals WHERE source = 'run{number}'"
                assert client.post("/api/sql", json={"sql": sql}).json()["rows"] == [{"stored": signals}]
                print(
                    f"| {label} | {connections} | {signals:,} | {rate:,.0f} "
                    f"| {statistics.median(seconds) * 1e3:,.0f} | {cpu / signals * 1e6:,.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
