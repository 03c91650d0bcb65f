"""A workspace's folder, settings, store and workers: what every operation starts from."""

import atexit
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hubbub.errors import HubbubError, StoreError
from hubbub.settings import FILE_NAME, NEW_FILE, Settings, read_settings

if TYPE_CHECKING:
    from hubbub.pipeline.loader import Loader
    from hubbub.pipeline.workers import Workers
    from hubbub.store import Store


class WorkspaceBase:
    def __init__(self, folder: str | os.PathLike[str] | None = None, *, cluster: str | None = None) -> None:
        """Opens `folder`, else $HUBBUB_WORKSPACE, else the current folder. The first write creates it.

        `cluster` is a Dask scheduler's address, in place of the one in the settings.
        """
        self.cluster = cluster
        self.folder = Path(folder or os.environ.get("HUBBUB_WORKSPACE") or ".").expanduser().resolve()
        self.settings: Settings = read_settings(self.folder)
        self._store: Store | None = None
        self._workers: Workers | None = None
        self._opening = threading.RLock()

    @property
    def exists(self) -> bool:
        return (self.folder / FILE_NAME).exists()

    def create(self) -> Self:
        """Makes the folder a workspace, unless it is one."""
        if not self.exists:
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / FILE_NAME).write_text(NEW_FILE)
            except OSError as error:
                raise StoreError(f"Cannot create a workspace in {self.folder}: {error.strerror}.") from None
        return self

    def reload_settings(self) -> None:
        self.settings = read_settings(self.folder)

    @property
    def store(self) -> "Store":
        with self._opening:
            if self._store is None:
                from hubbub.store import DATA_FOLDER, Store

                if not self.exists:
                    raise HubbubError(
                        f"{self.folder} is not a workspace. Name one with -w, or start one with `hubbub ingest`."
                    )
                self._store = Store(self.folder / DATA_FOLDER, self.settings)
                atexit.register(self.close)
            return self._store

    @property
    def workers(self) -> "Workers":
        with self._opening:
            if self._workers is None:
                from hubbub.pipeline.workers import open_workers

                cluster = self.settings.cluster.model_copy(
                    update={"address": self.cluster or self.settings.cluster.address}
                )
                self._workers = open_workers(self.settings.model_copy(update={"cluster": cluster}))
            return self._workers

    def analysis_settings(self, fast: bool | None) -> Settings:
        if fast is None:
            return self.settings
        return self.settings.model_copy(update={"analysis": self.settings.analysis.model_copy(update={"fast": fast})})

    def loader(self, *, fast: bool | None = None) -> "Loader":
        from hubbub.pipeline.loader import Loader

        return Loader(self.create().store, self.folder, self.analysis_settings(fast), self.workers)

    def close(self) -> None:
        with self._opening:
            atexit.unregister(self.close)
            if self._workers:
                self._workers.shutdown(cancel_futures=True)
            if self._store:
                self._store.close()
            self._store = self._workers = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
