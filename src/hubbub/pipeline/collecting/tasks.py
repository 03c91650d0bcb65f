"""One source or job, as the collector runs it."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.pipeline.collecting import registry
from hubbub.pipeline.collecting.intake import Intake, Portion
from hubbub.pipeline.collecting.saved import Progress, ProgressWriter, Source
from hubbub.pipeline.job import Job
from hubbub.pipeline.loader import Counts
from hubbub.signal import Record, Signal
from hubbub.sources import secrets
from hubbub.sources.context import Context
from hubbub.sources.files.labels import labelled
from hubbub.sources.network import NetworkError, SourceError, Stopped
from hubbub.sources.network.waits import back_off
from hubbub.sources.options import ReadOptions
from hubbub.sources.reader import Reader
from hubbub.store import Store

_FIRST_WAIT, _LONGEST_WAIT = 2, 900
# A stream that lasted this many seconds was sound, and is reopened at once.
_SOUND_STREAM = 5
_JOB_SAVED_EVERY = 60
log = logging.getLogger("hubbub")


@dataclass(frozen=True)
class Tools:
    store: Store
    # Copied for each source.
    context: Context
    # Enriches and stores.
    write: Callable[[Iterable[Record]], Counts]
    progress: ProgressWriter


class Task(ABC):
    def __init__(self, key: str, name: str, progress: Progress, tools: Tools) -> None:
        self.key, self.name, self.progress, self.tools = key, name, progress, tools
        self.stop = threading.Event()
        self.due = progress.next_run
        self.running = self.removed = False
        # It has read all, and only waits for its records to be stored.
        self.has_read = False

    @property
    def takes_slot(self) -> bool:
        return False

    @abstractmethod
    def run(self) -> None:
        """Once, and sets `due`. A failure goes into the progress."""

    def _fail(self, error: BaseException) -> None:
        before = self.progress.error
        self.progress.fail(error, time.time())
        if self.progress.error != before and not self.tools.context.once:
            log.warning("%s: %s %s", self.name, self.progress.error, self.progress.remedy)

    def _save(self) -> None:
        self.tools.progress.note(self.key, self.progress)


class JobTask(Task):
    def __init__(self, key: str, job: Job, progress: Progress, tools: Tools) -> None:
        super().__init__(key, job.name, progress, tools)
        self.job = job
        self._saved_at = 0.0
        self.schedule()

    def schedule(self) -> None:
        progress = self.progress
        wait = back_off(progress.failures, 30, _LONGEST_WAIT) if progress.failures else self.job.every
        self.due = progress.next_run = min(progress.last_run, time.time()) + min(wait, self.job.every)

    def run(self) -> None:
        started, before = time.time(), self.progress.error
        try:
            self.job.run()
            self.progress.succeed(time.time())
        except BaseException as error:
            if self.stop.is_set():
                return
            self._fail(error)
        self.progress.last_run = started
        self.schedule()
        if self.progress.error != before or self.due - self._saved_at >= _JOB_SAVED_EVERY:
            self._saved_at = started
            self._save()


class SourceTask(Task):
    def __init__(self, key: str, name: str, source: Source, progress: Progress, tools: Tools) -> None:
        super().__init__(key, name, progress, tools)
        self.source = source
        # Those of this collector alone.
        self.counts = Counts()
        self._context = replace(tools.context, name=name, trusted=source.trusted, stop=self.stop, warnings=[])
        self._reader: Reader[Any] | None = None
        # A new start may follow a new token, so a failing source need not sit out its back-off.
        if source.touched > progress.last_run:
            self.due = 0
        elif tools.context.once or progress.failures:
            self.due = progress.not_before

    @property
    def takes_slot(self) -> bool:
        return not (self._reader and self._reader.streams)

    def run(self) -> None:
        started = self.progress.last_run = time.time()
        self._context.warnings.clear()
        try:
            reader = self._reader = self._reader or registry.open_reader(
                self.source.kind, self.source.settings, self._context
            )
            self._poll(reader)
            self.progress.succeed(time.time())
            self.due = started + (_FIRST_WAIT if reader.streams else reader.settings.every)
        except Stopped:
            pass
        except BaseException as error:
            if not self.stop.is_set():
                self._back_off(error, time.time() - started)
        self.progress.next_run, self.progress.warnings = self.due, list(self._context.warnings)
        self._save()

    def _poll(self, reader: Reader[Any]) -> None:
        labels = ReadOptions(source=self.name if self.source.named else None, tags=tuple(reader.settings.tag))
        cursor = msgspec.json.decode(msgspec.json.encode(self.progress.cursor))
        intake = Intake(lambda: reader.read(cursor), self.stop)
        try:
            while True:
                portion = intake.take()
                self.has_read = portion.last
                self._store(portion, labels)
                if portion.cursor is not None:
                    reader.stored(self.progress.cursor)
                if portion.error:
                    raise portion.error
                if portion.last:
                    return
                if reader.streams:
                    # A stream that keeps breaking soon after it opens must still back off.
                    young = time.time() - self.progress.last_run < _SOUND_STREAM
                    failures = self.progress.failures
                    self.progress.succeed(time.time())
                    self.progress.failures = failures if young else 0
                self._save()
        finally:
            intake.close()
            self.has_read = False

    def _store(self, portion: Portion, labels: ReadOptions) -> None:
        if portion.records:
            counts = self.tools.write(labelled(map(secrets.masked_record, portion.records), labels))
            self.counts.add(counts)
            self.progress.counts.add(msgspec.structs.replace(counts, rejects=[]))
            if counts.new and (newest := _newest(portion.records)):
                self.progress.lag = round(max(0.0, time.time() - newest), 1)
            if counts.new or counts.updated or counts.deleted or counts.rejected:
                log.debug("%s: %s", self.name, counts)
        if portion.cursor is not None:
            self.progress.cursor = msgspec.json.decode(portion.cursor)
        self.progress.warnings = list(self._context.warnings)

    def _back_off(self, error: BaseException, lasted: float) -> None:
        self._fail(error)
        now, failures, reader = time.time(), self.progress.failures, self._reader
        wait = reader.retry_wait(error, failures) if reader and isinstance(error, Exception) else None
        streams = reader and reader.streams
        if streams and failures == 1 and lasted > _SOUND_STREAM and isinstance(error, NetworkError):
            wait = 0
        elif wait is None:
            wait = back_off(failures, 0.5, 60) if streams else back_off(failures, _FIRST_WAIT, _LONGEST_WAIT)
        if isinstance(error, SourceError):
            self.progress.not_before = now + error.retry_after if error.retry_after else 0
            if error.final:
                registry.change(self.tools.store, self.name, paused=True)
                wait = _LONGEST_WAIT
        self.due = max(now + wait, self.progress.not_before)


def _newest(records: list[Record]) -> float:
    times: list[datetime | None] = [record.time for record in records if isinstance(record, Signal)]
    for record in records:
        if isinstance(record, pa.Table) and "time" in record.column_names:
            times.append(pc.max(record["time"]).as_py())
    return max((moment.timestamp() for moment in times if isinstance(moment, datetime)), default=0)
