"""From file to searchable: posts and CSV ticks through the command line."""

import json
import random
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.csv
import typer

from benchmarks.processes import HUBBUB, measure, quickest
from benchmarks.samples import rows

_POST_SETS = "*tweet* *twitter* xlmt_* afrisenti* mitchell* btc* wnut* iros* isarc* complaints* unlabelled*".split()
_START = datetime(2026, 3, 1, tzinfo=UTC)


def real_posts(data: Path, count: int) -> list[str]:
    """Distinct texts of real posts, from the labelled sets."""
    paths = sorted({path for pattern in _POST_SETS for path in data.glob(f"*/{pattern}")})
    texts = sorted({row["text"] for path in paths for row in rows(path) if row.get("origin") != "news"})
    return random.Random(1).sample(texts, min(count, len(texts)))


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


def main(
    data: Annotated[Path, typer.Option(exists=True, help="Folder with `data` and `corpora`.")],
    posts: int = 20_000,
    ticks: int = 3_000_000,
) -> None:
    def report(work: str, count: int, *arguments: object) -> None:
        cost = measure(*HUBBUB, *arguments)
        print(
            f"| {work} | {count:,} | {cost.seconds:.1f} | {count / cost.seconds:,.0f} | {cost.megabytes:,.0f} |",
            flush=True,
        )

    print("| Work | Records | Seconds | A second | Peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in (ticks // 3, ticks) if ticks else ():
            report(
                "`ingest` CSV ticks", count, "-w", folder / str(count), "ingest", _write_ticks(folder / "t.csv", count)
            )
        texts = real_posts(data / "data", posts)
        file = write_posts(folder / "posts.jsonl", texts)
        report("`analyze` posts", len(texts), "-w", folder, "analyze", "--input", file)
        report("`ingest` posts", len(texts), "-w", folder / "full", "ingest", file)
        report("The same file again", len(texts), "-w", folder / "full", "ingest", file)
        report("`ingest --fast` posts", len(texts), "-w", folder / "fast", "ingest", "--fast", file)
        print(f"| A small search | | {quickest(*HUBBUB, '-w', folder / 'full', 'search', 'coffee'):.2f} | | |")
    print(f"| `--help` | | {quickest(*HUBBUB, '--help'):.2f} | | |")


if __name__ == "__main__":
    typer.run(main)
