"""Runs every source and periodic job that no other process has, each in a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Self

from hubbub.errors import StoreError
from hubbub.pipeline.collecting.saved import PROGRESS, SOURCES, Progress, Source
from hubbub.pipeline.collecting.status import JOB
from hubbub.pipeline.collecting.tasks import JobTask, SourceTask, Task, Tools
from hubbub.pipeline.job import Job
from hubbub.pipeline.loader import Counts
from hubbub.sources.secrets import masked

# In seconds.
_REFRESH, _JOBS_REFRESH, _TICK, _STOP_PATIENCE = 1, 3, 0.2, 0.4
# A poll gives up its slot while it waits for the store, so that many polls share each write.
_WAITING_PER_SLOT = 8
log = logging.getLogger("hubbub")


class Collector:
    def __init__(
        self, tools: Tools, providers: Mapping[str, Callable[[], Iterable[Job]]], names: Collection[str] = ()
    ) -> None:
        """With `names`, runs only those sources, and no jobs."""
        self._tools, self._names = tools, names
        self._providers = {} if names else providers
        self._jobs: dict[str, Job] = {}
        self._sources: dict[str, tuple[str, Source]] = {}
        self._tasks: dict[str, Task] = {}
        self._releases: dict[str, Callable[[], None]] = {}
        self._stopping, self._wake = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()

    def start(self) -> Self:
        """Collects in the background until `stop`."""
        self._thread = threading.Thread(target=self._run, name="collector", daemon=True)
        self._thread.start()
        return self

    def stop(self) -> None:
        """Takes a second at most. Records that are not stored by then are read again at the next start."""
        self._stopping.set()
        self._wake.set()
        if self._thread:
            self._thread.join(1)

    def run_once(self) -> dict[str, Counts | None]:
        """Polls each source, then runs the jobs that are due. None stands for a source that is claimed."""
        try:
            self._read_sources()
            self._reconcile()
            self._finish(list(self._tasks.values()))
            self._read_jobs()
            self._reconcile()
            self._finish([task for task in self._tasks.values() if isinstance(task, JobTask)])
            counts = {task.name: task.counts for task in self._tasks.values() if isinstance(task, SourceTask)}
            return {name: counts.get(name) for name, _ in self._sources.values()}
        finally:
            self._wind_down()

    def _finish(self, tasks: list[Task]) -> None:
        waiting = [task for task in tasks if task.due <= time.time()]
        saved = time.monotonic()
        while waiting or any(task.running for task in tasks):
            started = self._start_due(waiting)
            waiting = [task for task in waiting if task not in started]
            self._pause()
            if time.monotonic() - saved > _REFRESH:
                saved = time.monotonic()
                self._tools.progress.flush()

    def _run(self) -> None:
        refresh = jobs_refresh = 0.0
        fault = ""
        while not self._stopping.is_set():
            try:
                if (now := time.monotonic()) >= refresh:
                    refresh = now + _REFRESH
                    if now >= jobs_refresh:
                        jobs_refresh = now + _JOBS_REFRESH
                        self._read_jobs()
                    self._read_sources()
                    self._reconcile()
                    fault = ""
                self._start_due(sorted(self._tasks.values(), key=lambda task: task.due))
            except Exception as error:  # such as a full disk, which may pass
                if fault != (fault := masked(str(error))):
                    log.warning("The collector cannot go on for now: %s", fault)
            self._pause()
        with suppress(StoreError):  # cursors that are not saved only mean that some records are read again
            self._wind_down()

    def _pause(self) -> None:
        self._wake.wait(_TICK)
        self._wake.clear()

    def _read_sources(self) -> None:
        saved = self._tools.store.state.all(SOURCES, Source)
        keys = {source.key for source in saved.values()}
        for task in self._tasks.values():
            if isinstance(task, SourceTask) and task.source.key not in keys:
                task.removed = True
        self._sources = {
            self._seat(source) if source.shared else source.key: (name, source)
            for name, source in saved.items()
            if not source.paused and (not self._names or name in self._names)
        }

    def _seat(self, source: Source) -> str:
        """The first of a shared source's numbered keys that is ours or free."""
        key = next((key for key in self._releases if key.startswith(source.key)), None)
        numbers = count()
        while key is None:
            if release := self._tools.store.claim(free := f"{source.key}@{next(numbers)}"):
                key, self._releases[free] = free, release
        return key

    def _read_jobs(self) -> None:
        jobs: dict[str, Job] = {}
        for name, provider in self._providers.items():
            try:
                jobs |= {JOB + job.name: job for job in provider()}
            except Exception as error:
                jobs[JOB + name] = Job(name, 60, partial(_raise, error))
        for key in self._jobs.keys() - jobs.keys():
            if task := self._tasks.get(key):
                task.removed = True
        self._jobs = jobs

    def _reconcile(self) -> None:
        """Stops what was paused, changed or removed, and takes up what is new."""
        for task in self._tasks.values():
            if isinstance(task, JobTask) and (job := self._jobs.get(task.key)):
                changed, task.job = job.every != task.job.every, job
                if changed:
                    task.schedule()
            elif not isinstance(task, SourceTask) or self._sources.get(task.key) != (task.name, task.source):
                task.stop.set()
        self._let_go([task for task in self._tasks.values() if task.stop.is_set() and not task.running])

        for key in [*self._sources, *self._jobs]:
            if key not in self._releases and (release := self._tools.store.claim(key)):
                self._releases[key] = release
        if taken := [key for key in self._releases if key not in self._tasks]:
            # Read only now, since another process may have moved the cursors until it let go.
            saved = self._tools.store.state.all(PROGRESS, Progress)
            for key in taken:
                progress = saved.get(key, Progress())
                if key in self._sources:
                    self._tasks[key] = SourceTask(key, *self._sources[key], progress, self._tools)
                elif key in self._jobs:
                    self._tasks[key] = JobTask(key, self._jobs[key], progress, self._tools)
                else:
                    self._releases.pop(key)()

    def _let_go(self, tasks: list[Task]) -> None:
        for task in tasks:
            if task.removed:
                self._tools.progress.note(task.key, None)
        self._tools.progress.flush()
        for task in tasks:
            del self._tasks[task.key]
            self._releases.pop(task.key)()

    def _start_due(self, tasks: list[Task]) -> list[Task]:
        now, started = time.time(), []
        slots = self._tools.context.network.settings.polls_at_once
        busy = [task.has_read for task in self._tasks.values() if task.running and task.takes_slot]
        free = min(slots - busy.count(False), slots * _WAITING_PER_SLOT - len(busy))
        for task in tasks:
            if task.running or task.due > now or task.stop.is_set() or (task.takes_slot and free <= 0):
                continue
            free -= task.takes_slot
            task.running = True
            threading.Thread(target=self._work, args=(task,), name=task.name, daemon=True).start()
            started.append(task)
        return started

    def _work(self, task: Task) -> None:
        try:
            task.run()
        except Exception as error:
            log.warning("%s: %s", task.name, masked(repr(error)))
            task.due = time.time() + 60
        finally:
            task.running = False
            self._wake.set()

    def _wind_down(self) -> None:
        self._tools.context.stop.set()
        for task in self._tasks.values():
            task.stop.set()
        deadline = time.monotonic() + _STOP_PATIENCE
        while time.monotonic() < deadline and any(task.running for task in self._tasks.values()):
            self._wake.wait(0.05)
            self._wake.clear()
        try:
            self._tools.progress.flush()
        finally:
            while self._releases:
                self._releases.popitem()[1]()
            self._tools.context.network.close()


def _raise(error: Exception) -> None:
    raise error
