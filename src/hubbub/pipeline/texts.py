"""Analyses bare texts on every core, in order and in bounded memory. Nothing is stored."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future

import msgspec

from hubbub.analysis import Analysis
from hubbub.pipeline.analysing import Setup, analyse_texts
from hubbub.pipeline.workers import MOST_SHARERS, TASK_SIZE, TEXT_OVERHEAD, Workers, run_tasks, task_slices

_decode = msgspec.msgpack.Decoder(list[Analysis]).decode


def analysed_groups(workers: Workers, setup: Setup, texts: Iterable[str]) -> Iterator[list[Analysis]]:
    pending: deque[list[Future[bytes]]] = deque()
    for group in _groups(texts, TASK_SIZE * min(workers.count, MOST_SHARERS)):
        sizes = list(map(len, group))
        tasks = [(setup, group[part]) for part in task_slices(sizes, workers)]
        pending.append(run_tasks(workers, sum(sizes), analyse_texts, tasks))
        # The later groups keep the workers busy while the caller deals with the first.
        while sum(map(len, pending)) - len(pending[0]) >= 2 * workers.count:
            yield _gathered(pending.popleft())
    yield from map(_gathered, pending)


def _gathered(futures: list[Future[bytes]]) -> list[Analysis]:
    return [analysis for future in futures for analysis in _decode(future.result())]


def _groups(texts: Iterable[str], size: int) -> Iterator[list[str]]:
    group: list[str] = []
    total = 0
    for text in texts:
        if group and total + len(text) + TEXT_OVERHEAD > size:
            yield group
            group, total = [], 0
        group.append(text)
        total += len(text) + TEXT_OVERHEAD
    if group:
        yield group
