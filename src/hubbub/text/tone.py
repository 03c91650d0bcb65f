"""Adjusts the model's sentiment by the packs' overrides, by chat filler and by sarcasm."""

from collections.abc import Iterable

from hubbub.analysis import Analysis, Opinion, Sentiment, Topic
from hubbub.text.opinions import Remark
from hubbub.text.rules.format import SarcasmCue

# How much of a post's sentiment an override decides, and by what each filler word multiplies its side's odds.
_OVERRIDE_SHARE = 0.85
_FILLER_ODDS, _MOST_FILLERS = 1.6, 3
_MODEL_CUE = "ironic wording"
# The model alone must be this sure of irony before praise counts as blame.
_SURE_OF_IRONY = 0.8
# Nothing in a bare "great" or "cool" shows irony, whatever the model makes of it.
_WORDS_FOR_IRONY = 3


def adjusted(probabilities: list[float], overrides: list[Remark], filler: list[Remark], sentences: int) -> list[float]:
    """One word decides a short post, but not a long text."""
    if filler and sentences < 10:
        sides = [remark.stated.index(max(remark.stated)) for remark in filler if remark.stated]
        odds = [p * _FILLER_ODDS ** min(sides.count(side), _MOST_FILLERS) for side, p in enumerate(probabilities)]
        probabilities = [value / sum(odds) for value in odds]
    if stated := [remark.stated for remark in overrides if remark.stated]:
        share = _OVERRIDE_SHARE * min(1, 2.5 * len(stated) / sentences)
        means = [sum(column) / len(stated) for column in zip(*stated, strict=True)]
        probabilities = [own + share * (mean - own) for own, mean in zip(probabilities, means, strict=True)]
    return probabilities


def judge_sarcasm(analysis: Analysis, irony: float, cues: Iterable[SarcasmCue], words: int) -> None:
    """`irony` is the model's probability. It and each cue are independent evidence."""
    doubt, reasons = 1 - irony, [_MODEL_CUE] if irony > 0.5 else []
    for cue in cues:
        if cue.name not in reasons:
            doubt *= 1 - cue.certainty
            reasons.append(cue.name)
    if doubt >= 0.5 or (reasons == [_MODEL_CUE] and words < _WORDS_FOR_IRONY):
        return
    analysis.sarcastic, analysis.sarcasm_cues = True, reasons
    if reasons != [_MODEL_CUE]:
        _turn_negative(analysis, neutral_too=True)
    elif irony > _SURE_OF_IRONY:
        _turn_negative(analysis, neutral_too=False)


def _turn_negative(analysis: Analysis, neutral_too: bool) -> None:
    overall = analysis.sentiment
    if overall and (overall.label == "positive" or (neutral_too and overall.label == "neutral")):
        strength = "mild" if overall.strength == "none" else overall.strength
        analysis.sentiment = Sentiment("negative", -max(abs(overall.score), 0.3), strength)
    opinions: list[Topic | Opinion] = [*analysis.topics, *analysis.opinions]
    for opinion in opinions:
        if opinion.sentiment == "positive":
            opinion.sentiment = "negative"
    for entity in analysis.entities:
        if entity.sentiment == "positive":
            entity.sentiment = "negative"
