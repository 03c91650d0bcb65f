"""Worker processes on this machine, started when there is first enough to do."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, TypeVar

T = TypeVar("T")
# Each worker has one core; libraries that start their own threads would only compete.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


class Workers(Executor):
    def __init__(self, count: int = 0) -> None:
        import loky

        self.count: int = count or loky.cpu_count()
        self._pool: Any = None
        self._starting = threading.Lock()

    @property
    def started(self) -> bool:
        return self._pool is not None

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        # Unlike multiprocessing, loky does not run the user's script again in each worker.
        import loky

        with self._starting:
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
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(wait=wait, kill_workers=cancel_futures)


def _serve(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides how to stop

    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()
