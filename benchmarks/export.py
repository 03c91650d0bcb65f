"""The export to PostgreSQL, against a bare COPY of the same rows and against dlt. It starts a server of its own."""

import os
import sys
import time
from pathlib import Path

import psycopg
import pyarrow as pa
import typer

from benchmarks.processes import HUBBUB, measure
from benchmarks.synthetic import Stores, filled_folder
from hubbub import Workspace
from hubbub.export import star
from hubbub.export.dimensions import Dimensions
from hubbub.export.selection import Selection
from hubbub.signal import Deletion, Signal
from tests.fixtures.databases import postgresql_server

# dlt's fastest way: Arrow tables, loaded as CSV through COPY. It gets the finished rows, and makes no keys.
_DLT = """
import sys, pathlib, dlt, pyarrow as pa
url, folder = sys.argv[1], pathlib.Path(sys.argv[2])
def batches(path):
    yield from pa.ipc.open_stream(path)
tables = [dlt.resource(batches(path), name=path.stem) for path in folder.glob("*.arrow")]
pipeline = dlt.pipeline(
    "peer", pipelines_dir=str(folder / "dlt"), destination=dlt.destinations.postgres(url), dataset_name="dlt"
)
pipeline.run(tables, loader_file_format="csv")
"""


def _save_rows(ws: Workspace, connection: psycopg.Connection, folder: Path) -> None:
    """The exported rows, ready for the peers: as the server's own text, and as Arrow."""
    for table in star.TABLES:
        with (folder / table.name).open("wb") as file, connection.cursor().copy(f"COPY {table.name} TO STDOUT") as copy:
            file.writelines(copy)
    writers = {table.name: pa.ipc.new_stream(folder / f"{table.name}.arrow", table.schema) for table in star.TABLES}
    dimensions = Dimensions()
    for frames in Selection(ws.store, "1", {}).frames():
        for table, rows in dimensions.tables(frames):
            writers[table.name].write_table(rows)
    for writer in writers.values():
        writer.close()


def _copy(connection: psycopg.Connection, folder: Path, *, keys: bool) -> float:
    connection.execute("CREATE SCHEMA bare")
    for table in star.TABLES:
        connection.execute(f"CREATE TABLE bare.{table.name} (LIKE {table.name}{' INCLUDING INDEXES' * keys})")
    connection.execute("CHECKPOINT")
    began = time.perf_counter()
    with connection.transaction():
        for table in star.TABLES:
            statement = f"COPY bare.{table.name} FROM STDIN"
            with (folder / table.name).open("rb") as file, connection.cursor().copy(statement) as copy:
                while block := file.read(1 << 20):
                    copy.write(block)
    seconds = time.perf_counter() - began
    connection.execute("DROP SCHEMA bare CASCADE")
    return seconds


def main(signals: int = 1_000_000, dlt: bool = True, stores: Stores = None) -> None:
    os.environ |= {"RUNTIME__DLTHUB_TELEMETRY": "false"}
    with filled_folder(signals, stores) as workspace, postgresql_server() as address:
        folder, url = workspace.parent, address.replace("+psycopg", "")
        connection = psycopg.connect(url, autocommit=True)
        export = (*HUBBUB, "-w", workspace, "export", url)
        with Workspace(workspace) as ws:
            ws.store.command("OPTIMIZE TABLE signal_rows FINAL")  # so that no merge runs beside the export
        first = measure(*export)
        times = {"`hubbub export`, the whole command, with keys and indexes": first.seconds}
        with Workspace(workspace) as ws:
            _save_rows(ws, connection, folder)
        times["`COPY` of ready files, into tables with no keys"] = _copy(connection, folder, keys=False)
        times["`COPY` of ready files, into tables with the same indexes"] = _copy(connection, folder, keys=True)
        if dlt:
            connection.execute("CHECKPOINT")
            times["dlt, from ready Arrow tables, with no keys"] = measure(
                sys.executable, "-c", _DLT, url, folder
            ).seconds
            assert connection.execute("SELECT count(*) FROM dlt.signals").fetchone()[0] == signals
        with Workspace(workspace) as ws:
            gone = ws.sql("SELECT id FROM signals ORDER BY time DESC LIMIT 100").column("id")
            ws.put([*map(Deletion, gone), *(Signal(id=f"new:{n}", source="new", type="tick") for n in range(1_000))])
        times["`hubbub export` again, after 1,000 new signals and 100 deletes"] = measure(*export).seconds
        connection.close()
    print(f"| {signals:,} signals | Seconds | Times the first export |\n|---|---|---|")
    for work, seconds in times.items():
        print(f"| {work} | {seconds:.1f} | {seconds / first.seconds:.2f} |")
    print(f"\nThe first export's peak memory: {first.megabytes:,.0f} MB")


if __name__ == "__main__":
    typer.run(main)
