"""Workers on other machines, through a Dask scheduler."""

import asyncio
import io
import threading
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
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
        if not (folder := Path(worker.local_directory) / self.name).exists():
            zipfile.ZipFile(io.BytesIO(self._archive)).extractall(folder.with_suffix(".partial"))
            folder.with_suffix(".partial").rename(folder)


def _unpack(bundle: _Bundle, dask_worker: Any) -> None:
    bundle.setup(dask_worker)


class _NoBundleError(Exception):
    """With the worker's address and the bundle's name. One that joins just as a bundle is registered can miss it."""


def _on_worker(wanted: str, work: Callable[..., T], *arguments: Any) -> T:
    worker = distributed.get_worker()
    if (present := version("hubbub")) != wanted:
        raise HubbubError(f"The worker {worker.address} has hubbub {present}, not {wanted}. Install the same on all.")
    for setup in arguments:
        if isinstance(setup, Setup) and not Path(worker.local_directory, setup.folder).exists():
            raise _NoBundleError(worker.address, setup.folder)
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
        self._bundles: dict[str, _Bundle] = {}
        self._counted = (0.0, 0)
        self._hung: set[str] = set()

    @property
    def count(self) -> int:
        if time.monotonic() - self._counted[0] > 2:
            with suppress(Exception):  # the count only sizes the work in flight
                self._counted = (time.monotonic(), sum(self._connected().nthreads().values()))
        return max(1, self._counted[1])

    def are_worth(self, size: int) -> bool:
        return True

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._waiters.submit(self._see_through, fn, args)

    def _see_through(self, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        last_hope = time.monotonic()
        while not self._closed.is_set():
            client = None
            try:
                client = self._connected()
                shipped = [self._ship(one) if isinstance(one, Setup) else one for one in arguments]
                task = client.submit(_on_worker, self._version, work, *shipped, pure=False, **self._placement(client))
                if outcome := self._outcome(client, task):
                    result: T = outcome.result()
                    return result
                if client is self._client and client.nthreads():
                    last_hope = time.monotonic()
                    self._hung |= {worker for worker, keys in client.processing().items() if task.key in keys}
                    self._hung |= set(client.who_has([task]).get(task.key, ()))
                    # A fetch from a hung worker would hold up this client's other fetches.
                    self._forget(client)
            except _NoBundleError as missed:
                with suppress(OSError):
                    self._connected().run(_unpack, self._bundles[missed.args[1]], workers=[missed.args[0]])
            except Exception as error:
                lost = isinstance(error, OSError | distributed.client.ClosedClientError) and not self._answers(client)
                if not (lost or isinstance(error, CancelledError) or (client and client is not self._client)):
                    raise  # the task's own
                self._forget(client)
                self._closed.wait(0.5)
            if time.monotonic() - last_hope > self._settings.patience_seconds:
                address = self._settings.address
                raise HubbubError(f"No worker of {address} answers. Check the scheduler and its workers.")
        raise HubbubError("The workspace was closed.")

    def _placement(self, client: Any) -> dict[str, Any]:
        if self._hung and (others := list(client.nthreads().keys() - self._hung)):
            return {"workers": others, "allow_other_workers": True}
        self._hung = set()
        return {}

    def _outcome(self, client: Any, task: Any) -> Future[Any] | None:
        """None if it is late. Dask's own timeout does not cover fetching the result, so a thread does the waiting."""
        outcome: Future[Any] = Future()

        def fetch() -> None:
            try:
                outcome.set_result(task.result())
            except asyncio.CancelledError:
                outcome.set_exception(CancelledError())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=fetch, daemon=True).start()
        deadline = time.monotonic() + self._settings.task_seconds
        while not wait([outcome], 0.25).done:
            if client is not self._client or time.monotonic() > deadline:
                return None
        return outcome

    def _answers(self, client: Any) -> bool:
        with suppress(OSError):
            return bool(client and client.status == "running" and client.nthreads())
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
                self._bundles[bundle.name] = bundle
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
