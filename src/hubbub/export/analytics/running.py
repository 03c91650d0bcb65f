"""Feeds an analytic's steps to the workers, and gathers its result."""

import pickle
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from hubbub.errors import HubbubError
from hubbub.export import star
from hubbub.export.analytics import steps
from hubbub.export.analytics.programs import Program
from hubbub.export.selection import snapshot
from hubbub.query.results import in_zone
from hubbub.store import Store

_ROWS_IN_A_TASK = 10_000
_BYTES_IN_A_TASK = 2_000_000
_PLAIN = "id source type time received_at title text url author lang intents lat lon place country tags metrics"
_EXPORTED = {column.name: column.sql for column in star.SIGNALS.columns}
_INPUT = {
    **{name: name for name in _PLAIN.split()},
    **{name: _EXPORTED[name] for name in ("score", "strength", "sarcastic", "story")},
    "sentiment": "nullIf(sentiment, '')",
    "noise": "toBool(noise != '')",
}
_MENTIONS = {
    "entities": (star.ENTITIES, "text type name ticker sentiment salience paragraph sentence"),
    "topics": (star.TOPICS, "text topic topic_group category sentiment opinion paragraph sentence"),
    "facts": (star.FACTS, "type status sentence_text paragraph sentence"),
}


class Pool(Protocol):
    @property
    def count(self) -> int: ...

    def submit(self, fn: Callable[..., Any], /, *args: Any) -> Future[Any]: ...


def _mentions(name: str) -> str:
    layout, wanted = _MENTIONS[name]
    types = {pa.string(): "String", pa.int32(): "Int32", pa.float64(): "Float64"}
    columns = {f"{one.name} {types[one.type]}": one.sql for one in layout.columns if one.name in wanted.split()}
    columns |= {"roles Map(String, String)": "`facts.roles`"} if name == "facts" else {}
    return f"CAST(arrayZip({', '.join(columns.values())}), 'Array(Tuple({', '.join(columns)}))')"


def signal_rows(store: Store, program: Program, condition: str, parameters: Mapping[str, Any]) -> Iterator[pa.Table]:
    columns = _INPUT | {name: _mentions(name) for name in _MENTIONS}
    names = list(program.options.columns or columns)
    check_columns(program, columns)
    selected = ", ".join(f"{columns[name]} AS input_{number}" for number, name in enumerate(names))
    sql = f"WITH {star.LOOKUPS} SELECT {selected} FROM signal_rows FINAL WHERE {condition}"
    return (in_zone(piece.rename_columns(names), store.zone) for piece in snapshot(store, sql, parameters))


def check_columns(program: Program, known: Iterable[str]) -> None:
    if unknown := set(program.options.columns).difference(known):
        raise HubbubError(f"{program.file}: COLUMNS names {min(unknown)}, and the input has: {', '.join(known)}.")


def run_program(program: Program, pieces: Iterable[pa.Table], pool: Pool) -> pa.Table:
    try:
        tables, groups = [], defaultdict(list)
        for given in _in_parallel(pool, steps.first_pass, program, _batches(pieces)):
            if isinstance(given, bytes):
                for key, values in pickle.loads(given).items():
                    groups[key].append(values)
            else:
                tables.append(given)
        tables += _in_parallel(pool, steps.reduce_groups, program, _shares(groups))
        if not (filled := [table for table in tables if table.num_columns]):
            return pa.table({})
        rows = pa.concat_tables(filled, promote_options="permissive")
        return pool.submit(steps.combine, program, rows).result()
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise steps.AnalyticError(f"{program.name} gave a column whose values differ in type: {error}") from None
    except HubbubError:
        raise
    except Exception as error:
        if not isinstance(error, BrokenExecutor) and type(error).__name__ != "KilledWorker":
            raise
        raise steps.AnalyticError(f"{program.name} ended its worker process. It may have run out of memory.") from None


def _batches(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    for piece in pieces:
        for start in range(0, len(piece), _ROWS_IN_A_TASK):
            # A copy, because a slice would be sent with all of its parent's data.
            yield piece.take(np.arange(start, min(start + _ROWS_IN_A_TASK, len(piece))))


def _shares(groups: Mapping[Any, list[bytes]]) -> Iterator[steps.Groups]:
    share, size = [], 0
    for key, parts in groups.items():
        share.append((key, parts))
        if (size := size + sum(map(len, parts))) >= _BYTES_IN_A_TASK:
            yield share
            share, size = [], 0
    if share:
        yield share


def _in_parallel(pool: Pool, step: Callable[..., Any], program: Program, tasks: Iterable[Any]) -> Iterator[Any]:
    """In order, and with few tasks waiting, so that the input streams and the analysis of new signals gets its turn."""
    waiting: deque[Future[Any]] = deque()
    try:
        for task in tasks:
            waiting.append(pool.submit(step, program, task))
            while len(waiting) > pool.count + 1:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
