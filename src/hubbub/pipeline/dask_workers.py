"""Workers on other machines, through a Dask scheduler."""

import io
import threading
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from xxhash import xxh3_128_hexdigest

from hubbub.errors import HubbubError
from hubbub.pipeline.analysing import RULE_FOLDERS, Setup
from hubbub.settings import Settings
from hubbub.settings.cluster import ClusterSettings
from hubbub.text.model import BUNDLED

try:
    import distributed
except ImportError:
    raise HubbubError('A cluster needs an extra. Install it with: pip install ".[cluster]"') from None

T = TypeVar("T")
_MOST_TASKS_IN_FLIGHT = 256
_MODEL_FOLDER = "bundled-model"


class _Bundle(distributed.WorkerPlugin):
    """The model and the workspace's rules. The scheduler hands it once to each worker, present or future."""

    idempotent = True

    def __init__(self, folder: Path, model: Path) -> None:
        parts = {name: folder / name for name in RULE_FOLDERS} | {_MODEL_FOLDER: model}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, root in parts.items():
                for path in sorted(filter(Path.is_file, root.rglob("*"))):
                    archive.writestr(zipfile.ZipInfo(f"{name}/{path.relative_to(root).as_posix()}"), path.read_bytes())
        self._archive = buffer.getvalue()
        self.name = f"hubbub-{xxh3_128_hexdigest(self._archive)}"

    def setup(self, worker: Any) -> None:
        zipfile.ZipFile(io.BytesIO(self._archive)).extractall(Path(worker.local_directory) / self.name)


def _on_worker(wanted: str, work: Callable[..., T], *arguments: Any) -> T:
    worker = distributed.get_worker()
    if (present := version("hubbub")) != wanted:
        raise HubbubError(f"The worker {worker.address} has hubbub {present}, not {wanted}. Install the same on all.")
    return work(
        *(
            msgspec.structs.replace(one, folder=f"{worker.local_directory}/{one.folder}")
            if isinstance(one, Setup)
            else one
            for one in arguments
        )
    )


class DaskWorkers(Executor):
    """A task outlives the loss of its worker or of the scheduler. One that keeps killing workers fails."""

    def __init__(self, settings: ClusterSettings) -> None:
        self._settings = settings
        self._version = version("hubbub")
        self._waiters = ThreadPoolExecutor(_MOST_TASKS_IN_FLIGHT)
        self._connecting, self._closed = threading.RLock(), threading.Event()
        self._client: Any = None
        self._shipped: dict[Setup, Setup] = {}
        self._counted = (0.0, 0)

    @property
    def count(self) -> int:
        if time.monotonic() - self._counted[0] > 2:
            with suppress(OSError):
                self._counted = (time.monotonic(), sum(self._connected().nthreads().values()))
        return max(1, self._counted[1])

    def are_worth(self, size: int) -> bool:
        return True

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._waiters.submit(self._see_through, fn, args)

    def _see_through(self, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        last_hope, hung = time.monotonic(), set[str]()
        while not self._closed.is_set():
            client = None
            try:
                client = self._connected()
                shipped = [self._ship(one) if isinstance(one, Setup) else one for one in arguments]
                others = {"workers": list(client.nthreads().keys() - hung), "allow_other_workers": True} if hung else {}
                task = client.submit(_on_worker, self._version, work, *shipped, pure=False, **others)
                if self._finishes(client, task, hung):
                    result: T = task.result()
                    return result
                task.cancel()
                last_hope = time.monotonic() if client.nthreads() else last_hope
            except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
                if client and client.status == "running" and isinstance(error, OSError) and self._answers(client):
                    raise  # the task's own
                self._forget(client)
                self._closed.wait(0.5)
            if time.monotonic() - last_hope > self._settings.patience_seconds:
                raise HubbubError(
                    f"No worker of {self._settings.address} answers. Check the scheduler and its workers."
                )
        raise HubbubError("The workspace was closed.")

    def _finishes(self, client: Any, task: Any, hung: set[str]) -> bool:
        deadline = time.monotonic() + self._settings.task_seconds
        done = threading.Event()
        task.add_done_callback(lambda task: done.set())
        while not done.wait(0.25) and not task.done():
            if self._closed.is_set() or time.monotonic() > deadline:
                hung |= {worker for worker, keys in client.processing().items() if task.key in keys}
                return False
        return True

    def _answers(self, client: Any) -> bool:
        with suppress(OSError):
            return bool(client.nthreads())
        return False

    def _connected(self) -> Any:
        with self._connecting:
            if self._client is None:
                settings = self._settings
                files = {"tls_client_cert": settings.tls_cert, "tls_client_key": settings.tls_key or None}
                security = settings.tls_cert and distributed.Security(True, tls_ca_file=settings.tls_ca_file, **files)
                self._client = distributed.Client(
                    settings.address, security=security or None, timeout=5, set_as_default=False
                )
            return self._client

    def _ship(self, setup: Setup) -> Setup:
        with self._connecting:
            if setup not in self._shipped:
                folder, settings = Path(setup.folder), Settings.model_validate_json(setup.settings)
                bundle = _Bundle(folder, folder / settings.analysis.model if settings.analysis.model else BUNDLED)
                self._connected().register_plugin(bundle, name=bundle.name)
                analysis = settings.analysis.model_copy(update={"model": _MODEL_FOLDER})
                remote = settings.model_copy(update={"analysis": analysis}).model_dump_json(exclude_defaults=True)
                self._shipped[setup] = Setup(bundle.name, remote, 0)
            return self._shipped[setup]

    def _forget(self, client: Any) -> None:
        with self._connecting:
            if client and client is self._client:
                self._client = None
                self._shipped.clear()
                with suppress(OSError):
                    client.close(timeout=1)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed.set()
        self._waiters.shutdown(wait=False, cancel_futures=True)
        self._forget(self._client)
