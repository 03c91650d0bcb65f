"""Analysing texts without storing them."""

from collections.abc import Iterable, Iterator

from hubbub.analysis import Analysis
from hubbub.workspace.naming import Naming
from hubbub.workspace.operation import operation


class Analysing(Naming):
    @operation("read", "POST /api/analyze")
    def analyze(self, text: str, fast: bool | None = None) -> Analysis:
        """Finds a text's language, sentiment, entities, topics and facts. Stores nothing."""
        return next(self.analyze_many([text], fast))

    def analyze_many(self, texts: Iterable[str], fast: bool | None = None) -> Iterator[Analysis]:
        """One Analysis for each text, in order, on every core and in bounded memory."""
        from hubbub.pipeline.analysing import Setup
        from hubbub.pipeline.texts import analysed_groups

        for analyses in analysed_groups(self.workers, Setup.of(self.folder, self.analysis_settings(fast)), texts):
            yield from self.resolved(analyses)
