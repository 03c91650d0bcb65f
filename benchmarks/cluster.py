"""How analysis scales over Dask workers, and how many of them one coordinator can feed."""

import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

from benchmarks.ingest import real_posts, write_posts
from hubbub import Workspace
from hubbub.pipeline import tasks
from hubbub.pipeline.analysing import Setup, analyse_table
from tests.fixtures.dask_cluster import Cluster

_ROWS = "SELECT sum(cityHash64(toString(tuple(* EXCEPT (received_at, written_at))))) FROM signal_rows FINAL"
_WAITING_WORKERS = 100
_canned: list[pa.Table] = []


def _load(cluster: Cluster, folder: Path, warm_up: Path, file: Path) -> tuple[float, int]:
    with Workspace(folder, cluster=cluster.address) as ws:
        ws.ingest(warm_up)  # ships and loads the model
        began = time.perf_counter()
        new = ws.ingest(file).new
        return new / (time.perf_counter() - began), ws.store.value(_ROWS)


class Waiting:
    """Takes as long as a real worker, on no CPU, and answers with real analyses of other posts."""

    def __init__(self, rate: float) -> None:
        self.rate = rate

    def __call__(self, setup: Setup, table: pa.Table) -> pa.Table:
        if not _canned:
            _canned.append(analyse_table(setup, table))
        time.sleep(len(table) / self.rate)
        return _canned[0].take([row % len(_canned[0]) for row in range(len(table))])


def main(data: Annotated[Path, typer.Option(exists=True)], posts: int = 8_000, fed: int = 150_000) -> None:
    from benchmarks import cluster as importable  # workers cannot import `__main__`

    texts = real_posts(data / "data", fed)
    with tempfile.TemporaryDirectory() as name, closing(Cluster(Path(name) / "dask")) as cluster:
        folder = Path(name)
        warm_up, some = (
            write_posts(folder / "a.jsonl", texts[:500]),
            write_posts(folder / "b.jsonl", texts[: posts + 500]),
        )
        cluster.scheduler()
        first = cluster.worker()
        one, rows = _load(cluster, folder / "one", warm_up, some)
        first.kill()  # it has these texts in its cache
        pair = cluster.worker(), cluster.worker()
        time.sleep(5)
        two, same_rows = _load(cluster, folder / "two", warm_up, some)
        for worker in pair:
            worker.kill()
        cluster.worker("--nthreads", _WAITING_WORKERS)
        tasks.analyse_table = importable.Waiting(one)
        few = write_posts(folder / "c.jsonl", texts[:50])
        most, _ = _load(cluster, folder / "many", few, write_posts(folder / "d.jsonl", texts))
    print("| Dask workers | Posts a second | Against one worker |\n|---|---|---|")
    print(f"| One | {one:,.0f} | |")
    print(f"| Two, with {'identical' if rows == same_rows else 'DIFFERENT'} rows | {two:,.0f} | {two / one:.2f}x |")
    print(f"| {_WAITING_WORKERS} that only wait | {most:,.0f} | {most / one:.0f}x |")


if __name__ == "__main__":
    typer.run(main)
