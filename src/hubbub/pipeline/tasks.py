"""Hands texts to the workers in small tasks. A text that breaks analysis is singled out, and the rest go on."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Future

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hubbub.errors import HubbubError
from hubbub.pipeline.analysing import GREETING, Setup, analyse_table, reads_raw
from hubbub.pipeline.workers import Workers, run_tasks, task_slices
from hubbub.signal import SIGNAL_SCHEMA, Reject, signal_table

# In bytes. Below this, sending the raw records costs less than finding out whether they are needed.
_RAW_WORTH_LEAVING = 2_000_000
# A worker can also die of another task, or of nothing that it was given.
_TRIES_ALONE = 2


def text_sizes(signals: pa.Table) -> NDArray[np.int64]:
    sizes: NDArray[np.int64] = np.sum([pc.binary_length(signals[name]) for name in ("title", "text", "stated")], 0)
    return sizes


def _cause(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {str(error)[:200]}"


class TableAnalysis:
    """Starts when it is made."""

    def __init__(self, workers: Workers, setup: Setup, signals: pa.Table) -> None:
        self._workers, self._setup = workers, setup
        # Copies of a text go to one worker, which then has its reading at hand.
        copies = signals["text"].combine_chunks().dictionary_encode()
        if len(copies.dictionary) < len(signals):
            signals = signals.take(pc.sort_indices(copies.indices))
        self._sent = SIGNAL_SCHEMA.names
        if signals["raw"].nbytes > _RAW_WORTH_LEAVING and not reads_raw(setup):
            self._sent.remove("raw")
        sizes = text_sizes(signals)
        self._parts = [signals[rows] for rows in task_slices(sizes, workers)]
        self._futures = self._start(self._parts, int(sizes.sum()))
        self.rejects: list[Reject] = []

    @property
    def tasks(self) -> int:
        return len(self._parts)

    def rows(self) -> list[pa.Table]:
        """Waits for the signals with their analysis: one table, or none."""
        done = [rows for pair in zip(self._parts, self._futures, strict=True) for rows in self._finish(*pair)]
        return [pa.concat_tables(done).combine_chunks()] if done else []

    def _start(self, parts: list[pa.Table], size: int = 0) -> list[Future[pa.Table]]:
        # Copies, because a slice would be sent with all of its parent's data.
        tasks = ((self._setup, part.select(self._sent).take(np.arange(len(part)))) for part in parts)
        return run_tasks(self._workers, size, analyse_table, tasks)

    def _check_analyser(self) -> None:
        """If even a greeting fails, no text is to blame, and none may be set aside."""
        greeting = signal_table([GREETING])
        for _ in range(_TRIES_ALONE + 1):
            if (error := self._start([greeting])[0].exception()) is None:
                return
        raise HubbubError(f"No text can be analysed ({_cause(error)}). Run `hubbub doctor`, then load it again.")

    def _finish(self, part: pa.Table, future: Future[pa.Table], tries: int | None = None) -> Iterator[pa.Table]:
        try:
            found = future.result()
        except (HubbubError, CancelledError):
            raise
        except Exception as error:
            if tries is None:
                self._check_analyser()
                tries = _TRIES_ALONE
            if len(part) == 1 and not tries:
                row = part.select(["source", "id", "raw", "text"]).to_pylist()[0]
                cause = f"Analysing it failed: {_cause(error)}"
                self.rejects.append(Reject(row["source"], row["id"], cause, row["raw"] or row["text"]))
                return
            # One at a time, so that a crash is blamed on the right half.
            for half in filter(len, (part.slice(0, len(part) // 2), part.slice(len(part) // 2))):
                yield from self._finish(half, self._start([half])[0], tries - (len(half) == 1))
        else:
            kept = part.drop_columns([name for name in found.column_names if name in part.column_names])
            yield pa.table([*kept.columns, *found.columns], [*kept.column_names, *found.column_names])
