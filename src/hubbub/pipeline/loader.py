"""The one way in: skip what is known, analyse the rest, and store it."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import msgspec
import pyarrow as pa

from hubbub.pipeline.amendments import keep_amendments
from hubbub.pipeline.analysing import Setup
from hubbub.pipeline.batching import Batch, batches
from hubbub.pipeline.overlaps import Overlaps
from hubbub.pipeline.tasks import TableAnalysis, text_sizes
from hubbub.pipeline.workers import MOST_SHARERS, Workers
from hubbub.resolve.pseudonyms import Pseudonyms
from hubbub.resolve.refresh import refresh
from hubbub.settings import Settings
from hubbub.signal import Deletion, Record, Reject
from hubbub.store import Store, ledger, writer

_REJECTS_SHOWN = 20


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


class Loader:
    def __init__(self, store: Store, folder: Path, settings: Settings, workers: Workers) -> None:
        self._store, self._workers = store, workers
        self._setup = Setup.of(folder, settings)
        self._overlaps = Overlaps(store)
        self._refresh = partial(refresh, store, folder, settings)
        self._pseudonyms = Pseudonyms.for_ingest(store) if settings.data.pseudonymise else None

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

        def after(previous: Future[Counts] | None, rest: Callable[[], Counts]) -> Counts:
            if previous:
                previous.result()  # nothing is stored past a batch that failed
            return rest()

        writing = ThreadPoolExecutor(1)
        try:
            for batch in batches(records):
                tasks, rest = self._prepare(batch, again)
                pending.append(writing.submit(after, pending[-1] if pending else None, rest))
                # Enough batches under way to give every worker a task, and half of them the next one.
                settle(1 + (3 * self._workers.count // (2 * max(tasks, MOST_SHARERS)) if tasks else 0))
            settle(0)
        finally:
            writing.shutdown(wait=False, cancel_futures=True)
        return total

    def _prepare(self, batch: Batch, again: bool) -> tuple[int, Callable[[], Counts]]:
        """Starts the batch's analysis. Returns its number of tasks, and the rest of its work."""
        signals = batch.signals()
        if pseudonyms := self._pseudonyms:
            signals = signals and pseudonyms.signals(signals)
            batch.deletions = [Deletion(pseudonyms.id(one.id), one.prefix) for one in batch.deletions]
            batch.amendments = [
                msgspec.structs.replace(one, id=pseudonyms.id(one.id), author_id=pseudonyms.author(one.author_id))
                for one in batch.amendments
            ]
            batch.rejects = [Reject(one.source, one.position, pseudonyms.text(one.cause)) for one in batch.rejects]
        if not signals:
            return 0, lambda: self._write(batch, 0, [], again)
        if not text_sizes(signals).any():
            return 0, lambda: self._write(batch, len(signals), [signals], again)
        unknown = ledger.fresh(self._store, signals, again=again).select(signals.column_names)
        has_text = text_sizes(unknown) > 0
        analysis = TableAnalysis(self._workers, self._setup, unknown.filter(has_text))

        def finish() -> Counts:
            analysed = analysis.rows()
            batch.rejects += analysis.rejects
            tables = [unknown.filter(~has_text), *analysed]
            return self._write(batch, len(signals) - len(analysis.rejects), tables, again)

        return analysis.tasks, finish

    def _write(self, batch: Batch, read: int, tables: list[pa.Table], again: bool) -> Counts:
        counts = Counts(rejected=len(batch.rejects), rejects=batch.rejects)
        if not again:
            tables = [self._overlaps.without_repeats(table) for table in tables if len(table)]
        for table in filter(len, tables):
            new, updated = writer.write_signals(self._store, table, self._refresh, again=again)
            counts.add(Counts(new=new, updated=updated))
        if batch.deletions:
            counts.deleted = writer.erase(self._store, batch.deletions)
        if batch.amendments:
            keep_amendments(self._store, batch.amendments)
        if batch.rejects:
            writer.write_rejects(self._store, batch.rejects)
        counts.known = read - counts.new - counts.updated + max(0, len(batch.deletions) - counts.deleted)
        return counts
