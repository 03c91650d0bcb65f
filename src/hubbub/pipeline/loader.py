"""The one way in: skip what is known, analyse the rest, and store it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.pipeline.analysing import Setup, analyse_table
from hubbub.pipeline.batching import Batch, batches
from hubbub.pipeline.workers import Workers
from hubbub.signal import SIGNAL_SCHEMA, Record, Reject
from hubbub.store import Store, ledger, writer

T = TypeVar("T")
_BATCHES_IN_FLIGHT = 2
_REJECTS_SHOWN = 20
# In bytes of text: one task for a worker, and the least for which starting the workers pays.
TASK_SIZE = 12_000
WORTH_WORKERS = 40_000


class Counts(msgspec.Struct):
    new: int = 0
    updated: int = 0
    known: int = 0
    deleted: int = 0
    rejected: int = 0
    # The first few; all are in the `rejects` view.
    rejects: list[Reject] = []

    def add(self, other: "Counts") -> None:
        for name in ("new", "updated", "known", "deleted", "rejected"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.rejects = (self.rejects + other.rejects)[:_REJECTS_SHOWN]

    def __str__(self) -> str:
        return (
            f"{self.new} new, {self.updated} updated, {self.known} known, "
            f"{self.deleted} deleted, {self.rejected} rejected"
        )


def run_tasks(workers: Workers, size: int, work: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> list[Future[T]]:
    """In the workers, unless there is too little text to be worth starting them."""
    if workers.started or size >= WORTH_WORKERS:
        return [workers.submit(work, *task) for task in tasks]
    futures: list[Future[T]] = []
    for task in tasks:
        futures.append(Future())
        futures[-1].set_result(work(*task))
    return futures


class Loader:
    def __init__(self, store: Store, setup: Setup, workers: Workers) -> None:
        self._store, self._setup, self._workers = store, setup, workers

    def load(
        self,
        records: Iterable[Record],
        *,
        again: bool = False,
        on_stored: Callable[[Counts], None] | None = None,
    ) -> Counts:
        """Returns once all are synced. Reading, analysis and writing overlap; batches are stored in order.

        With `again`, signals that are known are analysed and written anew.
        """
        total = Counts()
        pending: deque[Future[Counts]] = deque()

        def settle(keep: int) -> None:
            while len(pending) > keep or (pending and pending[0].done()):
                total.add(pending.popleft().result())
                if on_stored:
                    on_stored(total)

        writing = ThreadPoolExecutor(1)
        try:
            for batch in batches(records):
                pending.append(writing.submit(self._prepare(batch, again)))
                settle(_BATCHES_IN_FLIGHT - 1)
            settle(0)
        finally:
            writing.shutdown(wait=False, cancel_futures=True)
        return total

    def _prepare(self, batch: Batch, again: bool) -> Callable[[], Counts]:
        """Starts the batch's analysis, and returns the rest of its work."""
        signals = batch.signals()
        if signals is None:
            return lambda: self._write(batch, 0, [], again)
        has_text = _text_sizes(signals) > 0
        if not has_text.any():
            return lambda: self._write(batch, len(signals), [signals], again)
        unknown = ledger.fresh(self._store, signals, again=again).select(signals.column_names)
        sizes = _text_sizes(unknown)
        numbers, texts = unknown.filter(sizes == 0), unknown.filter(sizes > 0)
        tasks = ((self._setup, part) for part in _split(texts, sizes[sizes > 0]))
        futures = run_tasks(self._workers, int(sizes.sum()), analyse_table, tasks)
        return lambda: self._write(batch, len(signals), [numbers, _joined(texts, futures)], again)

    def _write(self, batch: Batch, read: int, tables: list[pa.Table], again: bool) -> Counts:
        counts = Counts(rejected=len(batch.rejects), rejects=batch.rejects)
        for table in filter(len, tables):
            new, updated = writer.write_signals(self._store, table, again=again)
            counts.add(Counts(new=new, updated=updated))
        if batch.deletions:
            counts.deleted = writer.erase(self._store, batch.deletions)
        if batch.rejects:
            writer.write_rejects(self._store, batch.rejects)
        counts.known = read - counts.new - counts.updated + max(0, len(batch.deletions) - counts.deleted)
        return counts


def _text_sizes(signals: pa.Table) -> np.ndarray[Any, Any]:
    sizes: np.ndarray[Any, Any] = np.sum([pc.binary_length(signals[name]) for name in ("title", "text", "stated")], 0)
    return sizes


def _split(texts: pa.Table, sizes: np.ndarray[Any, Any]) -> Iterator[pa.Table]:
    task_of_row = np.cumsum(sizes + 40) // TASK_SIZE
    columns = texts.select(SIGNAL_SCHEMA.names)
    for rows in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(task_of_row)) + 1):
        if len(rows):
            yield columns.take(rows)  # a slice would be sent with all of its parent's data


def _joined(texts: pa.Table, futures: list[Future[pa.Table]]) -> pa.Table:
    if not futures:
        return texts
    found = pa.concat_tables(future.result() for future in futures)
    kept = texts.drop_columns([name for name in found.column_names if name in texts.column_names])
    return pa.table([*kept.columns, *found.columns], [*kept.column_names, *found.column_names])
