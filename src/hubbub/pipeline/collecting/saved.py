"""What the store keeps about sources and jobs. Times are Unix seconds."""

import threading
import traceback
from typing import Any

import msgspec

from hubbub.errors import HubbubError
from hubbub.pipeline.loader import Counts
from hubbub.sources.network import SourceError
from hubbub.sources.secrets import masked
from hubbub.store import Store

SOURCES, PROGRESS = "source", "progress"
_LONGEST_MESSAGE = 600


class Source(msgspec.Struct, frozen=True):
    kind: str
    # Only those that the user gave.
    settings: dict[str, Any]
    # Names its progress. It is new when the cursor no longer applies, so that a late write cannot revive one.
    key: str
    # The local owner added it.
    trusted: bool = True
    # The user chose its name, which then is the `source` of its signals.
    named: bool = False
    paused: bool = False
    # When a user last added or resumed it: it then runs at once.
    touched: float = 0
    # Every collector runs it, each with a progress of its own, named by the key and a number.
    shared: bool = False


class Progress(msgspec.Struct, omit_defaults=True):
    cursor: Any = None
    last_run: float = 0
    last_success: float = 0
    next_run: float = 0
    # Asked for by the server, so it also holds after a restart.
    not_before: float = 0
    lag: float | None = None
    counts: Counts = msgspec.field(default_factory=Counts)
    failures: int = 0
    error: str = ""
    remedy: str = ""
    error_time: float = 0
    warnings: list[str] = []

    def succeed(self, now: float) -> None:
        self.last_success, self.failures, self.error, self.remedy, self.error_time = now, 0, "", "", 0

    def fail(self, error: BaseException, now: float) -> None:
        if isinstance(error, SourceError):
            message, remedy = error.message, error.remedy
        elif isinstance(error, HubbubError | OSError):
            message, remedy = str(error), ""
        else:
            frames = traceback.extract_tb(error.__traceback__)
            place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
            message = f"{type(error).__name__}: {masked(str(error))[:300]}{place}"
            remedy = "This was not expected. If it goes on, report it to the author of that code."
        self.error, self.remedy = masked(message)[:_LONGEST_MESSAGE], masked(remedy)
        self.failures, self.error_time = self.failures + 1, now


class ProgressWriter:
    """Gathers changes, so that the cursors of many sources cost one synced write."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsaved: dict[str, msgspec.Raw | None] = {}
        self._lock, self._flushing = threading.Lock(), threading.Lock()

    def note(self, key: str, progress: Progress | None) -> None:
        with self._lock:
            self._unsaved[key] = None if progress is None else msgspec.Raw(msgspec.json.encode(progress))

    def flush(self) -> None:
        with self._flushing:
            with self._lock:
                taken, self._unsaved = self._unsaved, {}
            try:
                if taken:
                    self._store.state.put_many(PROGRESS, taken)
            except BaseException:
                with self._lock:
                    self._unsaved = taken | self._unsaved
                raise
