"""An eight-panel dashboard (hits, timeline, five facets, map) in hubbub, and in PostgreSQL with GIN indexes.

Both get the same rows, and the counts of their panels are compared. hubbub also looks up names and topic groups as
it reads, and compares each facet with the previous period; PostgreSQL is given the names ready, and compares nothing.
"""

import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, Any

import psutil
import psycopg
import pyarrow as pa
import pyarrow.csv
import typer

from benchmarks.synthetic import Stores, filled_folder
from hubbub import Workspace
from tests.fixtures.databases import running_postgresql

FACETS = ["sentiment", "source", "group", "organization", "person"]
# hubbub's query, the same in PostgreSQL, and the days it covers.
QUESTIONS = [
    ("refund", "words @@ 'refund'", 90),
    ("delay", "words @@ 'delay'", 30),
    ("delay", "words @@ 'delay'", 90),
    ('"signal failure" OR refund', "words @@ '(signal <-> failure) | refund'", 30),
    ("group:wifi sentiment:negative", "\"group\" @> '{wifi}' AND sentiment = 'negative'", 90),
    ("", "true", 7),
    ("", "true", 90),
]

_ROWS = """
WITH (SELECT (groupArray(key), groupArray(name)) FROM name_map) AS names,
    (SELECT (groupArray(key), groupArray(topic_group)) FROM topic_map) AS groups,
    (values -> concat('{', arrayStringConcat(arrayDistinct(values), ','), '}')) AS listed,
    arrayMap(key -> transform(key, names.1, names.2, key), entities.key) AS named
SELECT id, toString(time), source, author, text, sentiment, noise != '', lat, lon,
    listed(arrayMap(key -> transform(key, groups.1, groups.2, key), topics.key)),
    listed(arrayFilter((name, kind) -> kind = 'organization', named, entities.type)),
    listed(arrayFilter((name, kind) -> kind = 'person', named, entities.type))
FROM signal_rows FINAL
"""
_TABLE = """
CREATE UNLOGGED TABLE posts (
    id text, time timestamp, source text, author text, text text, sentiment text, noise boolean, lat float, lon float,
    "group" text[], organization text[], person text[],
    words tsvector GENERATED ALWAYS AS (to_tsvector('simple', text)) STORED)
"""
_INDEXES = ["(time)", "USING gin (words)", 'USING gin ("group")', "USING gin (organization)", "USING gin (person)"]
_SETTINGS = ["work_mem = '512MB'", "maintenance_work_mem = '1GB'", "random_page_cost = 1.1", "jit = off"]
_COUNTS = "count(*) AS n, " + ", ".join(
    f"count(*) FILTER (WHERE sentiment = '{tone}')" for tone in ("negative", "neutral", "positive")
)
_PANELS = {
    "timeline": f"SELECT date_trunc('day', time), {_COUNTS} FROM {{}} GROUP BY 1",
    "map": f"SELECT (floor(lat / 5.625), floor(lon / 5.625))::text, {_COUNTS}, avg(lat), avg(lon) "
    "FROM {} AND lat IS NOT NULL GROUP BY 1",
    **{f"top.{name}": f"SELECT {name}, {_COUNTS} FROM {{}} GROUP BY 1 ORDER BY n DESC LIMIT 8" for name in FACETS[:2]},
    **{
        f"top.{name}": f'SELECT value, {_COUNTS} FROM (SELECT unnest("{name}") AS value, sentiment FROM {{}}) AS found '
        "GROUP BY 1 ORDER BY n DESC LIMIT 8"
        for name in FACETS[2:]
    },
}


def _copy(ws: Workspace, database: psycopg.Connection) -> None:
    for statement in [*(f"SET {setting}" for setting in _SETTINGS), _TABLE]:
        database.execute(statement)
    with database.cursor().copy("COPY posts FROM STDIN (FORMAT csv)") as copy:
        for rows in ws.store.stream(_ROWS):
            pyarrow.csv.write_csv(rows, sink := pa.BufferOutputStream(), pyarrow.csv.WriteOptions(include_header=False))
            copy.write(sink.getvalue().to_pybytes())
    for statement in [*(f"CREATE INDEX ON posts {index}" for index in _INDEXES), "VACUUM ANALYZE posts"]:
        database.execute(statement)


def _in_postgresql(database: psycopg.Connection, condition: str, copied: bool) -> dict[str, list[int]]:
    rows = f"posts WHERE {condition} AND NOT noise"
    database.execute(
        f"SELECT *, ts_headline('simple', text, 'delay') FROM {rows} ORDER BY time DESC LIMIT 20"
    ).fetchall()
    if copied:
        columns = 'time, source, sentiment, lat, lon, "group", organization, person'
        database.execute(f"DROP TABLE IF EXISTS matches; CREATE UNLOGGED TABLE matches AS SELECT {columns} FROM {rows}")
        rows = "matches WHERE true"
    return {name: sorted(row[1] for row in database.execute(sql.format(rows))) for name, sql in _PANELS.items()}


def _in_hubbub(ws: Workspace, query: str, since: datetime) -> dict[str, list[int]]:
    screen = ws.discover(query, since.isoformat(), facets=FACETS, every="1d", zoom=3)
    return {name: sorted(filter(None, screen[name].column("count"))) for name in _PANELS}


def _timed(work: Callable[[], Any], runs: int) -> tuple[float, Any]:
    """The median, in milliseconds."""
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1000, answer


@contextmanager
def _watching_memory() -> Iterator[list[float]]:
    """Yields this process's megabytes, sampled for as long as the block runs."""
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss / 1e6]

    def watch() -> None:
        while not done.wait(0.02):
            samples.append(process.memory_info().rss / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    yield samples
    done.set()


def main(
    posts: Annotated[int, typer.Option(help="How many posts, over 90 days.")] = 3_000_000,
    runs: Annotated[int, typer.Option(help="How often each dashboard is drawn.")] = 3,
    peer: Annotated[bool, typer.Option(help="Also load PostgreSQL, which takes most of the time.")] = True,
    stores: Stores = None,
) -> None:
    with filled_folder(posts, stores) as folder, ExitStack() as stack:
        if peer:
            url = stack.enter_context(running_postgresql("-c", "shared_buffers=2GB")).replace("+psycopg", "")
            database = stack.enter_context(psycopg.connect(url, autocommit=True))
            with Workspace(folder) as ws:
                _copy(ws, database)
        ws = stack.enter_context(Workspace(folder))
        ws.fields()
        print(f"| Query, on {posts:,} posts | Days | Matches | hubbub | Memory | PostgreSQL | Ratio |\n{'|---' * 7}|")
        for query, condition, days in QUESTIONS:
            since = datetime.now(UTC) - timedelta(days)
            with _watching_memory() as megabytes:
                ours, counts = _timed(partial(_in_hubbub, ws, query, since), runs)
            cells = [f"`{query or '*'}`", days, f"{sum(counts['timeline']):,}", f"{ours:,.0f} ms"]
            cells += [f"{max(megabytes):,.0f} MB", "", ""]
            if peer:
                within = f"{condition} AND time >= '{since:%Y-%m-%d %H:%M:%S.%f}'"
                # PostgreSQL gets the quicker of two plans: each panel by itself, or all from one copy of the matches.
                plans = [_timed(partial(_in_postgresql, database, within, copied), runs) for copied in (False, True)]
                theirs = min(milliseconds for milliseconds, _ in plans)
                if any(answer != counts for _, answer in plans):
                    raise SystemExit(f"The two disagree on {query!r}.")
                cells[-2:] = f"{theirs:,.0f} ms", f"{theirs / ours:.1f}x"
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
