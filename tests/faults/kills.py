"""Each scenario kills one kind of work again and again, checks the outcome, and gives the number of signals."""

import json
import os
import sqlite3
import subprocess
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count
from random import Random

import httpx

from hubbub import Deletion, Signal, Workspace
from tests.faults.commands import column, finish, serving, start, tweet
from tests.fixtures.clickhouse import Front, fresh_database

TICKS, POSTS = 20_000, 10


@dataclass
class Killer:
    kills: int
    random: Random
    cut_short: int = 0

    def kill(self, process, usual_seconds):
        """The first half of a run is mostly imports, so the moment is drawn from the second."""
        with suppress(subprocess.TimeoutExpired):
            process.wait(self.random.uniform(0.45, 1) * usual_seconds)
        process.kill()
        self.cut_short += process.wait() != 0


def write_round(inbox, number):
    """Undated ticks, each twice over; new posts; an edit that moves an earlier post's month; and a delete."""
    inbox.mkdir(exist_ok=True)
    first = (number + 1) * 100
    posts = [tweet(first + n, f"Late again {n}") for n in range(POSTS)]
    if number:
        posts += [tweet(first - 100, "Late again, and now edited", "Apr")]
        posts += [json.dumps({"delete": {"status": {"id_str": str(first - 99)}}})]
    files = {
        f"{number}.csv": ["round,price", *(f"{number},{n // 2}.5" for n in range(TICKS))],
        f"{number}.jsonl": posts,
    }
    for name, lines in files.items():
        (inbox / name).write_text("\n".join(lines) + "\n")
        os.utime(inbox / name, (1e9, 1e9))
    return [inbox / name for name in files]


def check_rounds(ws, rounds):
    ids = column(ws, "SELECT id FROM signals")
    assert len(ids) == len(set(ids)) == rounds * (TICKS + POSTS) - (rounds - 1)
    assert column(ws, "SELECT count() FROM signals WHERE text LIKE '%edited'") == [rounds - 1]
    return len(ids)


def ingest(folder, killer):
    ws, inbox = folder / "ws", folder / "inbox"
    usual = finish(ws, "ingest", *write_round(inbox, 0))
    for number in range(1, killer.kills + 1):
        killer.kill(start(ws, "ingest", *write_round(inbox, number)), usual)
    finish(ws, "ingest", inbox)
    return check_rounds(ws, killer.kills + 1)


def collect(folder, killer):
    ws, inbox = folder / "ws", folder / "inbox"
    write_round(inbox, 0)
    finish(ws, "add", "folder", inbox, "--settle", 0)
    usual = finish(ws, "collect", "--once")
    for number in range(1, killer.kills + 1):
        write_round(inbox, number)
        killer.kill(start(ws, "collect", "--once"), usual)
    finish(ws, "collect", "--once")  # a cursor that ran ahead of the store would skip files here
    return check_rounds(ws, killer.kills + 1)


def http_writes(folder, killer):
    acknowledged, numbers = set(), count()
    for _ in range(killer.kills):
        with serving(folder) as (server, client), suppress(httpx.TransportError):
            timer = threading.Timer(killer.random.uniform(0, 0.7), server.kill)
            while True:
                ids = [f"n{next(numbers)}" for _ in range(20)]
                client.post("/api/signals", json=[{"id": one, "tags": {"n": one}} for one in ids]).raise_for_status()
                acknowledged.update(ids)
                if not timer.ident:
                    timer.start()
        killer.cut_short += 1
    stored = column(folder, "SELECT tags['n'][1] FROM signals")
    assert len(stored) == len(set(stored))
    assert acknowledged <= set(stored)
    return len(acknowledged)


def change(ws, number):
    with Workspace(ws) as opened:
        ticks = [Signal(id=f"t:{number}-{n}", source="t", type="tick", metrics={"n": n}) for n in range(TICKS // 4)]
        opened.put([*ticks, Deletion(f"t:{number - 1}-0")])
    return (number + 1) * (TICKS // 4) - number


def export(folder, killer):
    ws, target = folder / "ws", folder / "out.db"

    def exported():
        with closing(sqlite3.connect(target)) as database:
            return {database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("signals", "metrics")}

    whole = [change(ws, 0)]
    usual = finish(ws, "export", f"sqlite:///{target}")
    for number in range(1, killer.kills + 1):
        whole.append(change(ws, number))
        killer.kill(start(ws, "export", f"sqlite:///{target}"), usual)
        (rows,) = exported()
        assert rows in whole  # never half of an export
    finish(ws, "export", f"sqlite:///{target}")
    assert exported() == {whole[-1]}
    return whole[-1]


def migrate(folder, killer):
    ws, front = folder / "ws", Front(folder / "server")
    signals = change(ws, 0)

    def embedded_again():
        (ws / "hubbub.toml").write_text("[store]\nlease_seconds = 3\n")
        return ["migrate", fresh_database(front.url), "--sql-user", "default"]

    try:
        usual = finish(ws, *embedded_again())
        for _ in range(killer.kills):
            killer.kill(start(ws, *(command := embedded_again())), usual)
            assert column(ws, "SELECT count() FROM signals") == [signals]  # wherever it now is
            if not Workspace(ws).settings.store.url:
                finish(ws, *command)
                assert column(ws, "SELECT count() FROM signals") == [signals]
    finally:
        front.kill()
    return signals


SCENARIOS = {"ingest": ingest, "collect": collect, "HTTP writes": http_writes, "export": export, "migrate": migrate}
