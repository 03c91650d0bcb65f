"""A user's own labelled texts: reading them, scoring hubbub on them, and tuning to them."""

from pathlib import Path

import msgspec
import numpy as np

from hubbub.analysis import Analysis
from hubbub.errors import InputError
from hubbub.settings.analysis import AnalysisSettings
from hubbub.sources.tables import field_name, read_rows
from hubbub.text.choosing import plain_model
from hubbub.text.heads import SENTIMENTS, sentiment_index
from hubbub.text.reading import Reading
from hubbub.text.tuning import Tuning, features, fit_tuning

Labelled = dict[str, int]
_TEXT_COLUMNS = ("text", "tweet", "sentence", "review", "comment", "message", "content", "body", "texto")
_LABEL_COLUMNS = ("label", "sentiment", "polarity", "class", "gold")
# Other numbers mean different things in different files, so they are refused.
_SIGNED = {"-1": 0, "0": 1, "1": 2, "+1": 2}
_FEWEST_TO_TUNE = 30


class Scores(msgspec.Struct):
    rows: int
    accuracy: float
    macro_f1: float
    # For each given label, how often hubbub said each label.
    confusion: dict[str, dict[str, int]]


class Mistake(msgspec.Struct):
    text: str
    label: str
    found: str
    score: float


class Evaluation(Scores):
    # Texts in a language that the model cannot judge.
    unjudged: int
    mistakes: list[Mistake]


class TuningResult(msgspec.Struct):
    before: Scores
    after: Scores
    kept: bool


def read_labelled(path: Path, text: str | None, label: str | None) -> Labelled:
    header, rows = read_rows(path)
    text_at = _column(header, text, _TEXT_COLUMNS, "--text")
    label_at = _column(header, label, _LABEL_COLUMNS, "--label")
    pairs = [(row[text_at].strip(), row[label_at].strip()) for row in rows]
    pairs = [pair for pair in pairs if all(pair)]
    signed = any(name == "-1" for _, name in pairs)
    labelled = {}
    for words, name in pairs:
        index = _SIGNED.get(name) if signed else sentiment_index(name)
        if index is None:
            raise InputError(f"{path.name}: the label {name!r} is unclear. Use negative, neutral and positive.")
        labelled[words] = index
    if not labelled:
        raise InputError(f"{path.name} has no row with both a text and a label.")
    return labelled


def _column(header: list[str], chosen: str | None, usual: tuple[str, ...], option: str) -> int:
    names = [field_name(name) for name in header]
    for wanted in [field_name(chosen)] if chosen else usual:
        if found := [at for at, name in enumerate(names) if name == wanted] or [
            at for at, name in enumerate(names) if name.endswith(f"_{wanted}")
        ]:
            return found[0]
    raise InputError(f"No column is called {chosen or usual[0]}. Name one of {', '.join(header)} with {option}.")


def score(wanted: list[int], found: list[int]) -> Scores:
    counts = np.zeros((len(SENTIMENTS),) * 2, int)
    np.add.at(counts, (wanted, found), 1)
    given = counts.sum(1) > 0
    f1 = 2 * counts.diagonal()[given] / (counts.sum(0) + counts.sum(1))[given]
    confusion = {SENTIMENTS[row]: dict(zip(SENTIMENTS, counts[row].tolist(), strict=True)) for row in range(3)}
    return Scores(len(wanted), round(float(counts.trace() / len(wanted)), 4), round(float(f1.mean()), 4), confusion)


def evaluate(labelled: Labelled, analyses: list[Analysis], mistakes: int) -> Evaluation:
    judged = [
        Mistake(text, SENTIMENTS[index], analysis.sentiment.label, analysis.sentiment.score)
        for (text, index), analysis in zip(labelled.items(), analyses, strict=True)
        if analysis.sentiment
    ]
    if not judged:
        raise InputError("None of these texts is in English, Spanish or Portuguese, so there is nothing to score.")
    scores = score([SENTIMENTS.index(one.label) for one in judged], [SENTIMENTS.index(one.found) for one in judged])
    wrong = [one for one in judged if one.label != one.found]
    wrong.sort(key=lambda one: -abs(one.score - (SENTIMENTS.index(one.label) - 1)))
    return Evaluation(**msgspec.structs.asdict(scores), unjudged=len(labelled) - len(judged), mistakes=wrong[:mistakes])


def tune(labelled: Labelled, folder: Path, settings: AnalysisSettings) -> TuningResult:
    """Keeps the tuning only if it beats the plain model on rows that it did not see."""
    model = plain_model(folder, settings)
    passages = {text: found for text in labelled if (found := Reading.of(text, model).passages)}
    labels = [labelled[text] for text in passages]
    if len(labels) < _FEWEST_TO_TUNE or len(set(labels)) < 2:
        raise InputError(f"Tuning needs {_FEWEST_TO_TUNE} or more different texts, with at least two different labels.")
    rows = np.array([np.mean([features(passage) for passage in own], 0) for own in passages.values()])
    tuning, held_out = fit_tuning(rows, np.array(labels))
    before, after = score(labels, rows[:, : len(SENTIMENTS)].argmax(1).tolist()), score(labels, held_out.tolist())
    if kept := after.macro_f1 > before.macro_f1:
        path = Tuning.path(folder, model.name)
        path.parent.mkdir(exist_ok=True)
        np.save(path, tuning.weights)
    return TuningResult(before, after, kept)
