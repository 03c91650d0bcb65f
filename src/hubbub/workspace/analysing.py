"""Analysing texts without storing them."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future

from hubbub.analysis import Analysis
from hubbub.signal import Signal
from hubbub.workspace.naming import Naming
from hubbub.workspace.operation import operation


class Analysing(Naming):
    @operation("read", "POST /api/analyze")
    def analyze(self, text: str, fast: bool | None = None) -> Analysis:
        """Finds a text's language, sentiment, entities, topics and facts. Stores nothing."""
        return next(self.analyze_many([text], fast))

    def analyze_many(self, texts: Iterable[str], fast: bool | None = None) -> Iterator[Analysis]:
        """One Analysis for each text, in order, on every core and in bounded memory."""
        from hubbub.pipeline.analysing import Setup, analyse_signals
        from hubbub.pipeline.tasks import TASK_SIZE, run_tasks
        from hubbub.pipeline.workers import WORTH_STARTING

        setup = Setup.of(self.folder, self.analysis_settings(fast))
        pending: deque[Future[list[Analysis]]] = deque()
        for group in _groups(texts, 2 * WORTH_STARTING):
            tasks = [
                (setup, [Signal(id="", source="", type="post", text=text) for text in part])
                for part in _groups(group, TASK_SIZE)
            ]
            pending += run_tasks(self.workers, sum(map(len, group)), analyse_signals, tasks)
            while len(pending) > 3 * self.workers.count:
                yield from self.resolved(pending.popleft().result())
        for future in pending:
            yield from self.resolved(future.result())


def _groups(texts: Iterable[str], size: int) -> Iterator[list[str]]:
    from hubbub.pipeline.tasks import TEXT_OVERHEAD

    group, total = [], 0
    for text in texts:
        group.append(text)
        total += len(text) + TEXT_OVERHEAD
        if total >= size:
            yield group
            group, total = [], 0
    if group:
        yield group
