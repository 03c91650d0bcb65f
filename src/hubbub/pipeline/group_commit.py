"""Small writes from many threads share one analysis and one synced write."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from hubbub.errors import StoreError
from hubbub.pipeline.batching import Batch
from hubbub.pipeline.loader import Counts, Loader
from hubbub.signal import Amendment, Deletion, Record, Reject, Signal
from hubbub.store import Store, ledger

# As shares of a full batch. A larger write would keep the small ones waiting, so it goes alone.
_SMALL = 0.15
_GROUP = 0.9


@dataclass(slots=True)
class _Write:
    signals: list[Signal | pa.Table] = field(default_factory=list)
    rows: int = 0
    deletions: list[Deletion] = field(default_factory=list)
    amendments: list[Amendment] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    fullness: float = 0
    done: Future[Counts] = field(default_factory=Future)

    @classmethod
    def of(cls, records: Iterable[Record]) -> "_Write":
        batch, signals, rows = Batch(), [], 0
        for record in records:
            batch.add(record)
            if isinstance(record, Signal | pa.Table):
                signals.append(record)
                rows += 1 if isinstance(record, Signal) else len(record)
        return cls(signals, rows, batch.deletions, batch.amendments, batch.rejects, batch.fullness)


class GroupCommit:
    """Whatever arrives during one write makes up the next, so a lone writer never waits for company."""

    def __init__(self, store: Store, loader: Callable[[], Loader]) -> None:
        self.store, self._loader = store, loader
        self._waiting: list[_Write] = []
        self._lock = threading.Lock()
        self._writing = False

    def write(self, records: Iterable[Record]) -> Counts:
        """Returns the counts of these records alone, once they are synced."""
        return self.submit(records).result()

    def submit(self, records: Iterable[Record]) -> Future[Counts]:
        """Holds the records in memory: the caller bounds how many writes it leaves open."""
        write = _Write.of(records)
        write.done.set_running_or_notify_cancel()
        if write.fullness > _SMALL:
            threading.Thread(target=self._commit, args=([write],), daemon=True).start()
            return write.done
        with self._lock:
            self._waiting.append(write)
            if not self._writing:
                self._writing = True
                threading.Thread(target=self._drain, name="group commit", daemon=True).start()
        return write.done

    def _drain(self) -> None:
        while group := self._next_group():
            self._commit(group)

    def _next_group(self) -> list[_Write]:
        with self._lock:
            count, fullness = 0, 0.0
            while count < len(self._waiting) and fullness < _GROUP - _SMALL:
                fullness += self._waiting[count].fullness
                count += 1
            group, self._waiting = self._waiting[:count], self._waiting[count:]
            self._writing = bool(group)
            return group

    def _commit(self, group: list[_Write]) -> None:
        try:
            shares = [self._alone(group[0])] if len(group) == 1 else self._together(group)
        except Exception as error:
            if len(group) == 1 or isinstance(error, StoreError):
                for write in group:
                    write.done.set_exception(error)
            else:  # one writer's records must not fail the others'
                self._commit(group[: len(group) // 2])
                self._commit(group[len(group) // 2 :])
        else:
            for write, counts in zip(group, shares, strict=True):
                write.done.set_result(counts)

    def _alone(self, write: _Write) -> Counts:
        return self._loader().load([*write.signals, *write.deletions, *write.amendments, *write.rejects])

    def _together(self, group: list[_Write]) -> list[Counts]:
        """The loader gives only totals, so each writer's share is read from the ledger beforehand."""
        shares = [
            Counts(known=write.rows + len(write.deletions), rejected=len(write.rejects), rejects=write.rejects)
            for write in group
        ]
        records: list[Record] = [*self._fresh(group, shares)]
        for write in group:
            records += [*write.deletions, *write.amendments, *write.rejects]
        erased = self._erased(group)
        unclaimed = self._loader().load(records).deleted
        deleters = [(write, counts) for write, counts in zip(group, shares, strict=True) if write.deletions]
        for write, counts in deleters:
            named = {deletion.id for deletion in write.deletions if not deletion.prefix} - erased
            erased |= named
            counts.add(Counts(deleted=len(named), known=-len(named)))
            unclaimed -= len(named)
        # What is left was erased by prefix.
        for write, counts in deleters:
            if unclaimed > 0 and (prefixes := sum(deletion.prefix for deletion in write.deletions)):
                counts.add(Counts(deleted=unclaimed, known=-min(prefixes, unclaimed)))
                break
        return shares

    def _fresh(self, group: list[_Write], shares: list[Counts]) -> list[pa.Table]:
        batch = Batch()
        for write in group:
            for record in write.signals:
                batch.add(record)
        if (signals := batch.signals()) is None:
            return []
        if batch.rejects:
            raise ValueError("A signal cannot be stored, and only a write of its own shows whose it is.")
        writers = np.repeat(np.arange(len(group)), [write.rows for write in group])
        fresh = ledger.fresh(self.store, signals.append_column("writer", pa.array(writers)))
        for number, new in zip(fresh["writer"].to_pylist(), fresh["old_time"].is_null().to_pylist(), strict=True):
            counts = shares[number]
            counts.new += new
            counts.updated += not new
            counts.known -= 1
        return [fresh.select(signals.column_names)]

    def _erased(self, group: list[_Write]) -> set[str]:
        ids = [deletion.id for write in group for deletion in write.deletions]
        if not ids:
            return set()
        known = ledger.entries(self.store, pa.array(ids, pa.string()))
        return {row["id"] for row in known.select(["id", "deleted"]).to_pylist() if row["deleted"]}
