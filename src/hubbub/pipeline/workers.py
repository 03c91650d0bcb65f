"""Worker processes on this machine, started when there is first enough to do."""

import gc
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from itertools import pairwise
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hubbub.errors import HubbubError
from hubbub.settings import Settings
from hubbub.start_up import keep_arrow_from_pandas

T = TypeVar("T")
# One task for a worker, in bytes of text: about 400 posts, enough for the model to read many at once.
TASK_SIZE = 56_000
# Less work than that is still shared among so many workers, in tasks down to this size.
MOST_SHARERS, _SMALLEST_TASK = 8, 4_000
# What each text costs beyond its length, in the same unit.
TEXT_OVERHEAD = 40
# The least text, in bytes and over all calls, for which starting the processes pays.
WORTH_STARTING = 40_000
# Python looks for cycles after 700, and a task keeps far more than that alive until it ends.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# Each worker has one core; libraries that start their own threads would only compete.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


class Workers(Protocol):
    """An Executor, here or on a cluster."""

    @property
    def count(self) -> int: ...

    def are_worth(self, size: int) -> bool:
        """Whether to send them so many bytes of text, rather than analyse those in this process."""

    def submit(self, fn: Callable[..., T], /, *args: Any) -> Future[T]: ...

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None: ...


def open_workers(settings: Settings) -> Workers:
    if settings.cluster.address:
        from hubbub.pipeline.dask_workers import DaskWorkers

        return DaskWorkers(settings.cluster)
    return LocalWorkers(settings.analysis.workers)


def task_slices(sizes: ArrayLike, workers: Workers) -> list[slice]:
    """Cuts texts of these sizes into equal tasks, the same number for each worker."""
    work = np.cumsum(np.asarray(sizes, np.int64) + TEXT_OVERHEAD)
    if not len(work):
        return []
    sharers = min(workers.count, MOST_SHARERS, math.ceil(work[-1] / _SMALLEST_TASK))
    tasks = sharers * math.ceil(work[-1] / (sharers * TASK_SIZE))
    cuts = {0, *np.searchsorted(work, np.linspace(0, work[-1], tasks + 1), "right").tolist()}
    return [slice(*pair) for pair in pairwise(sorted(cuts))]


def run_tasks(workers: Workers, size: int, work: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> list[Future[T]]:
    """In the workers, unless there is too little text to be worth starting them."""
    if workers.are_worth(size):
        return [workers.submit(work, *task) for task in tasks]
    futures: list[Future[T]] = []
    for task in tasks:
        futures.append(Future())
        try:
            futures[-1].set_result(work(*task))
        except Exception as error:
            futures[-1].set_exception(error)
    return futures


class LocalWorkers(Executor):
    def __init__(self, count: int = 0) -> None:
        import loky

        self.count: int = count or loky.cpu_count()
        self._pool: Any = None
        self._starting = threading.Lock()
        self._closed = False
        self._offered = 0

    def are_worth(self, size: int) -> bool:
        self._offered += size
        return self._pool is not None or self._offered >= WORTH_STARTING

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        # Unlike multiprocessing, loky does not run the user's script again in each worker.
        import loky

        with self._starting:
            if self._closed:
                raise HubbubError("The workspace was closed.")
            try:
                future: Future[T] = self._open_pool().submit(fn, *args, **kwargs)
            except loky.BrokenProcessPool:
                self._pool = None
                future = self._open_pool().submit(fn, *args, **kwargs)
            return future

    def _open_pool(self) -> Any:
        import loky

        if self._pool is None:
            self._pool = loky.ProcessPoolExecutor(
                self.count, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
            )
        return self._pool

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._starting:
            pool, self._pool, self._closed = self._pool, None, True
        if pool:
            pool.shutdown(wait=wait, kill_workers=cancel_futures)


def _serve(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides how to stop
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    keep_arrow_from_pandas()

    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()
