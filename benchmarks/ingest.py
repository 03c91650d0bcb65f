"""From file to searchable: posts and CSV ticks through the command line."""

import json
import random
import tempfile
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.csv
import typer

from benchmarks.labelled import rows
from benchmarks.processes import HUBBUB, measure, quickest

_POST_SETS = "*tweet* *twitter* xlmt_* afrisenti* mitchell* btc* wnut* iros* isarc* complaints* unlabelled*".split()
_START = datetime(2026, 3, 1, tzinfo=UTC)


def real_posts(data: Path, count: int) -> list[str]:
    """Distinct texts of real posts, from the labelled sets."""
    paths = sorted({path for pattern in _POST_SETS for path in data.glob(f"*/{pattern}")})
    texts = sorted({row["text"] for path in paths for row in rows(path) if row.get("origin") != "news"})
    if count > len(texts):
        raise typer.BadParameter(f"{data} has only {len(texts):,} distinct posts.")
    return random.Random(1).sample(texts, count)


def write_posts(path: Path, texts: list[str]) -> Path:
    with path.open("w") as file:
        for number, text in enumerate(texts):
            user = {
                "id_str": str(number % 9973),
                "screen_name": f"user{number % 9973}",
                "followers_count": number % 997,
            }
            sent = (_START + timedelta(seconds=number)).strftime("%a %b %d %H:%M:%S +0000 %Y")
            tweet = {"id_str": str(10**18 + number), "created_at": sent, "text": text, "user": user, "entities": {}}
            file.write(json.dumps(tweet) + "\n")
    return path


def _write_ticks(path: Path, count: int) -> Path:
    rng = np.random.default_rng(1)
    columns = {
        "time": np.datetime64("2026-03-01", "ms") + np.cumsum(rng.integers(0, 200, count)),
        "symbol": rng.choice([f"S{number:03}" for number in range(200)], count),
        "price": np.round(100 + rng.normal(0, 5, count), 2),
        "volume": rng.integers(1, 5000, count),
    }
    pyarrow.csv.write_csv(pa.table(columns), path)
    return path


class Part(StrEnum):
    ticks = "ticks"
    analyze = "analyze"
    ingest = "ingest"
    analyze_fast = "analyze-fast"
    ingest_fast = "ingest-fast"
    small = "small"


def _report(work: str, count: int, *arguments: object) -> None:
    cost = measure(*HUBBUB, *arguments)
    cells = f"{count:,} | {cost.seconds:.1f} | {count / cost.seconds:,.0f} | {cost.megabytes:,.0f}"
    print(f"| {work} | {cells} |", flush=True)


def _time_posts(parts: list[Part], folder: Path, texts: list[str]) -> None:
    file, count = write_posts(folder / "posts.jsonl", texts), len(texts)
    # Its bytes differ, so that each post has to be read and looked up.
    other = folder / "reversed.jsonl"
    other.write_text("".join(reversed(file.read_text().splitlines(keepends=True))))
    for flag, analyze, ingest in (
        ("--full", Part.analyze, Part.ingest),
        ("--fast", Part.analyze_fast, Part.ingest_fast),
    ):
        shown = "" if flag == "--full" else f" {flag}"
        if analyze in parts:
            _report(f"`analyze{shown}` posts", count, "-w", folder, "analyze", flag, "--input", file)
        if ingest in parts:
            command = ("-w", folder / ingest, "ingest", flag)
            _report(f"`ingest{shown}` posts", count, *command, file)
            _report("The same file again", count, *command, file)
            _report("The same posts in another file", count, *command, other)


def _time_small_commands(folder: Path, texts: list[str]) -> None:
    workspace = ("-w", folder / "small")
    _report("`ingest` of a few posts", len(texts), *workspace, "ingest", write_posts(folder / "few.jsonl", texts))
    commands = {"A small search": ("search", "coffee"), "`analyze` of one text": ("analyze", texts[0])}
    for work, arguments in (commands | {"`--help`": ("--help",)}).items():
        print(f"| {work} | | {quickest(*HUBBUB, *workspace, *arguments):.2f} | | |", flush=True)


def main(
    data: Annotated[Path, typer.Option(exists=True, help="Folder with `data` and `corpora`.")],
    posts: Annotated[int, typer.Option(help="Distinct real posts; there are over 190,000.")] = 20_000,
    ticks: int = 3_000_000,
    only: Annotated[list[Part] | None, typer.Option(help="Run just this part. It can be repeated.")] = None,
) -> None:
    parts, texts = only or list(Part), real_posts(data / "data", posts)
    print("| Work | Records | Seconds | A second | Peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in (ticks // 3, ticks) if Part.ticks in parts else ():
            file = _write_ticks(folder / "ticks.csv", count)
            _report("`ingest` CSV ticks", count, "-w", folder / str(count), "ingest", file)
        _time_posts(parts, folder, texts)
        if Part.small in parts:
            _time_small_commands(folder, texts[:100])


if __name__ == "__main__":
    typer.run(main)
