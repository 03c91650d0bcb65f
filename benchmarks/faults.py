"""The long forms of the fault tests: many kills, how promptly hubbub stops, and a soak under mixed load."""

import random
import signal
import tempfile
from pathlib import Path

import typer

from tests.faults import kills, load

app = typer.Typer(add_completion=False)


@app.command()
def kill(each: int = 20, seed: int = 1) -> None:
    """SIGKILL each kind of work at random moments, then check every signal."""
    print("| Work | Kills | Before it had finished | Signals, each exactly once |\n|---|---|---|---|")
    for name, scenario in kills.SCENARIOS.items():
        with tempfile.TemporaryDirectory() as folder:
            killer = kills.Killer(each, random.Random(seed))
            signals = scenario(Path(folder), killer)
            print(f"| {name} | {each} | {killer.cut_short} | {signals:,} |", flush=True)


@app.command()
def stop() -> None:
    """Seconds from the signal until no process is left."""
    print("| Signal, during `ingest` | Seconds to stop |\n|---|---|")
    for sent in (signal.SIGINT, signal.SIGTERM):
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {sent.name} | {load.interrupt_ingest(Path(folder), sent):.2f} |", flush=True)


@app.command()
def soak(minutes: float = 30) -> None:
    """Posts, ticks, edits, deletes and searches over HTTP, with the server's use of resources."""
    print("| Minute | Signals | Memory, MB | File handles | Parts |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for sample in load.soak(Path(folder), minutes * 60, samples=6):
            print(f"| {sample.seconds / 60:.0f} | {sample.signals:,} | {sample.megabytes:.0f} | ", end="")
            print(f"{sample.handles} | {sample.parts} |", flush=True)


if __name__ == "__main__":
    app()
