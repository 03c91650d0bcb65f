"""The bounded buffer between a reader's thread and the thread that stores its records."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import msgspec
import pyarrow as pa

from hubbub.signal import Amendment, Deletion, Record, Reject, Signal
from hubbub.sources.network import Stopped
from hubbub.sources.reader import Checkpoint

# When it holds this much the reader waits, and so, through TCP, does the service.
_RECORDS, _BYTES = 3_000, 16_000_000
# Seconds for which the first record waits for those right behind it.
_LINGER = 0.05
_STOP_CHECK = 0.1


@dataclass
class Portion:
    records: list[Record] = field(default_factory=list)
    size: int = 0
    # As JSON: the last one, which all of the records before it allow once they are stored.
    cursor: bytes | None = None
    last: bool = False
    error: BaseException | None = None

    @property
    def full(self) -> bool:
        return len(self.records) >= _RECORDS or self.size >= _BYTES

    @property
    def ready(self) -> bool:
        return bool(self.records) or self.cursor is not None or self.last


class Intake:
    """Reads in a thread of its own, so that a reader stuck on a socket holds up neither writes nor a stop."""

    def __init__(self, read: Callable[[], Iterable[Record | Checkpoint]], stop: threading.Event) -> None:
        self._stop = stop
        self._abandoned = False
        self._portion = Portion()
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._fill, args=(read,), daemon=True)
        self._thread.start()

    def take(self) -> Portion:
        """Waits for something to store. After a stop it gives what there is, as the last portion."""
        with self._changed:
            while not (self._portion.ready or self._stop.is_set()):
                self._changed.wait(_STOP_CHECK)
            self._changed.wait_for(lambda: self._portion.last or self._portion.full, _LINGER)
            portion, self._portion = self._portion, Portion()
            self._changed.notify_all()
        if self._stop.is_set():
            portion.last, portion.error = True, Stopped()
        return portion

    def close(self) -> None:
        """Ends the reader at its next record. Unless stopping, waits for that: one reader serves every poll."""
        with self._changed:
            self._abandoned = True
            self._changed.notify_all()
        while self._thread.is_alive() and not self._stop.is_set():
            self._thread.join(_STOP_CHECK)

    def _fill(self, read: Callable[[], Iterable[Record | Checkpoint]]) -> None:
        error = None
        try:
            for item in read():
                self._put(item)
        except BaseException as caught:  # even a plugin's sys.exit() ends only its own poll
            error = caught
        with self._changed:
            self._portion.last, self._portion.error = True, error
            self._changed.notify_all()

    def _put(self, item: Record | Checkpoint) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._abandoned or not self._portion.full)
            if self._abandoned:
                raise Stopped
            portion = self._portion
            was_ready = portion.ready
            if isinstance(item, Checkpoint):
                portion.cursor = msgspec.json.encode(item.cursor)  # now, since the reader may change it
            else:
                portion.size += _size(item)
                portion.records.append(item)
            if not was_ready or portion.full:
                self._changed.notify_all()


def _size(record: object) -> int:
    if isinstance(record, Signal):
        return len(record.raw) + len(record.text)
    if isinstance(record, Reject):
        return len(record.raw)
    if isinstance(record, pa.Table):
        return int(record.nbytes)
    if isinstance(record, Deletion | Amendment):
        return 0
    raise TypeError(f"A reader yields Signal, Deletion, Reject or Checkpoint, not {type(record).__name__}")
