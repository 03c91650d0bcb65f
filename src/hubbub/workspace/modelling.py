"""Scoring and tuning the model on a user's labels."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from hubbub.analysis import Label
from hubbub.errors import NotFoundError, UsageError
from hubbub.text.corrections import CORRECTED, CORRECTIONS
from hubbub.workspace.analysing import Analysing
from hubbub.workspace.operation import operation

if TYPE_CHECKING:
    from hubbub.pipeline.labelled import Evaluation, TuningResult

_CORRECT = """
INSERT INTO signal_rows SELECT * REPLACE (
    {label:String} AS sentiment, {score:Float32} AS score, {strength:String} AS strength,
    mapUpdate(tags, CAST(map({tag:String}, [{label:String}]), toTypeName(tags))) AS tags, now64(6) AS written_at)
FROM signal_rows FINAL WHERE (type, time, id) IN (SELECT type, time, id FROM ledger FINAL WHERE id = {id:String})
"""
_CORRECTIONS = "SELECT text, sentiment FROM signals WHERE mapContains(tags, {tag:String}) AND sentiment != ''"


class Modelling(Analysing):
    @operation("owner")
    def evaluate_model(
        self,
        path: str | os.PathLike[str],
        text: str | None = None,
        label: str | None = None,
        mistakes: int = 10,
        fast: bool | None = None,
    ) -> "Evaluation":
        """Scores sentiment on a table of texts and labels. `text` and `label` name its columns."""
        from hubbub.pipeline import labelled

        rows = labelled.read_labelled(Path(path), text, label)
        return labelled.evaluate(rows, list(self.analyze_many(rows, fast)), mistakes)

    @operation("owner")
    def tune_model(
        self, path: str | os.PathLike[str] | None = None, text: str | None = None, label: str | None = None
    ) -> "TuningResult":
        """Adapts sentiment to a table of texts and labels, and to the labels corrected in this workspace."""
        from hubbub.pipeline import labelled
        from hubbub.text.heads import SENTIMENTS

        if self.settings.analysis.sentiment_model:
            raise UsageError("Tuning adapts hubbub's own model. Remove `sentiment_model` from hubbub.toml first.")
        rows = labelled.read_labelled(Path(path), text, label) if path else {}
        corrections = self.create().store.query(_CORRECTIONS, {"tag": CORRECTED}).to_pylist()
        rows |= {row["text"]: SENTIMENTS.index(row["sentiment"]) for row in corrections}
        fast = self.settings.analysis.fast
        labelled.tune(rows, self.folder, self.analysis_settings(not fast).analysis)
        return labelled.tune(rows, self.folder, self.settings.analysis)

    @operation("owner")
    def reset_model(self) -> None:
        """Removes the tuning."""
        for path in (self.folder / "model").glob("*.tuning.npy"):
            path.unlink()

    @operation("write", "POST /api/corrections")
    def correct(self, signal_id: str, sentiment: Label) -> None:
        """Overrules a signal's sentiment. The label outlasts re-analysis, and `model tune` learns from it."""
        from hubbub.store.writer import writing

        if sentiment not in CORRECTIONS:
            raise UsageError("A sentiment is negative, neutral or positive.")
        values = msgspec.structs.asdict(CORRECTIONS[sentiment]) | {"id": signal_id, "tag": CORRECTED}
        with writing(self.store):
            if not self.store.value("SELECT count() FROM ledger FINAL WHERE id = {id:String} AND NOT deleted", values):
                raise NotFoundError(f"There is no signal {signal_id}.")
            self.store.command(_CORRECT, values)
