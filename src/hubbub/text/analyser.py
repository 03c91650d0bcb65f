"""Puts an Analysis together from one pass of the model and the rules of the workspace's packs."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import msgspec

from hubbub.analysis import Analysis, Fact
from hubbub.packs import active_packs
from hubbub.settings import Settings
from hubbub.signal import Signal
from hubbub.text.facts import FactFinder, without_repeats
from hubbub.text.language import foreign_language, judged_language
from hubbub.text.mentions import Wording, sentiment_of
from hubbub.text.model import Model
from hubbub.text.noise import OFF_SUBJECT, Scope
from hubbub.text.opinions import Pairing
from hubbub.text.reading import Reading, add_passages, message_probabilities
from hubbub.text.rules.fields import field_tags
from hubbub.text.rules.rulebook import Rulebook, Rules
from hubbub.text.spelling import Spelt, spell
from hubbub.text.tone import adjusted, judge_sarcasm
from hubbub.text.topics import Genre, find_subjects

_POST_MARKS = ("handle", "hashtag", "url")
_LONG_TEXT = 150
# Hiding one of these would be the worse mistake.
_NEVER_NOISE = frozenset(["complaint", "threat_to_leave"])


class _Text(NamedTuple):
    """All of a signal that its labels depend on. Reposts have the same."""

    title: str
    body: str
    stated_language: str
    is_article: bool


class _Interpretation(NamedTuple):
    analysis: Analysis
    wordings: list[Wording]
    can_be_noise: bool


class Analyser:
    def __init__(self, model: Model, folder: Path, settings: Settings) -> None:
        self._model = model
        self._rulebook = Rulebook(active_packs(folder, settings))
        self._scope = Scope(settings.rules)

    def analyse(self, signal: Signal) -> Analysis:
        return self.analyse_many([signal])[0]

    def analyse_many(self, signals: list[Signal]) -> list[Analysis]:
        """Each step runs on all the signals before the next starts.

        The model's weights push everything else out of the processor's cache, so that taking turns with it
        would double the time of the other steps.
        """
        texts = [_Text(signal.title, signal.text, signal.lang, signal.type == "article") for signal in signals]
        copies = Counter(texts)
        languages = [foreign_language(f"{text.title}\n{text.body}", text.stated_language) for text in copies]
        readings = [_readings(text) for text in copies]
        judged = [own for own, foreign in zip(readings, languages, strict=True) if not foreign]
        add_passages([reading for own in judged for reading in own], self._model)
        interpreted = dict(zip(copies, map(self._interpret, copies, readings, languages), strict=True))
        return [
            self._for_signal(signal, interpreted[text], is_shared=copies[text] > 1)
            for signal, text in zip(signals, texts, strict=True)
        ]

    def _for_signal(self, signal: Signal, interpretation: _Interpretation, is_shared: bool) -> Analysis:
        analysis, wordings, can_be_noise = interpretation
        if is_shared:
            analysis = msgspec.convert(msgspec.to_builtins(analysis), Analysis)
        analysis.tags = field_tags(signal, self._rulebook.fields)
        if not can_be_noise:
            analysis.noise = ""
        elif not analysis.noise and wordings and self._scope.excludes(signal, wordings, analysis):
            analysis.noise = OFF_SUBJECT
        return analysis

    def _interpret(self, text: _Text, readings: list[Reading], foreign: str | None) -> _Interpretation:
        language = foreign or "und"
        message = message_probabilities(readings) if any(reading.passages for reading in readings) else None
        if message:
            language = judged_language(readings[-1].text, message["language"])
        rules = self._rulebook.rules(language)
        wordings = [Wording(reading, self._rulebook.dictionary, rules.terms) for reading in readings if reading.words]
        sentences = [spell(wording, rules.grammar.alphabet) for wording in wordings]
        analysis = Analysis(
            lang=language,
            sentiment=None,
            sarcastic=False,
            intents=[],
            entities=[mention.entity for wording in wordings for mention in wording.mentions],
            topics=[],
            facts=_facts(wordings, sentences, rules),
            model=self._model.name,
        )
        genre = _genre(text, wordings, analysis)
        if message:
            _add_opinions(analysis, message["sentiment"], wordings, rules, genre)
        if genre is not Genre.NEWS:
            spelt = "\n\n".join([one.text for own in sentences for one in own])
            _add_labels(analysis, message, wordings, spelt, rules)
        can_be_noise = genre is not Genre.NEWS and _NEVER_NOISE.isdisjoint(analysis.intents)
        return _Interpretation(analysis, wordings, can_be_noise)


def _readings(text: _Text) -> list[Reading]:
    body = Reading.of(text.body, None)
    return [Reading.of(text.title, None, is_title=True), body] if text.title else [body]


def _genre(text: _Text, wordings: list[Wording], analysis: Analysis) -> Genre:
    kinds = [entity.type for entity in analysis.entities]
    is_long = sum(len(wording.words) for wording in wordings) > _LONG_TEXT
    if text.is_article or (is_long and kinds.count("organization") > 3 and "handle" not in kinds):
        return Genre.NEWS
    # A lower-case $x is more often algebra or code than a ticker.
    is_post = any(
        one.type in _POST_MARKS or (one.type == "cashtag" and one.text.isupper()) for one in analysis.entities
    )
    return Genre.POST if is_post and not is_long else Genre.REVIEW


def _facts(wordings: list[Wording], sentences: list[list[Spelt]], rules: Rules) -> list[Fact]:
    facts: list[Fact] = []
    offset = 0
    for wording, own in zip(wordings, sentences, strict=True):
        facts += FactFinder(wording, rules, offset).facts(own)
        offset += len(wording.mentions)
    return without_repeats(facts) if len(facts) > 1 else facts


def _add_opinions(
    analysis: Analysis, probabilities: list[float], wordings: list[Wording], rules: Rules, genre: Genre
) -> None:
    pairings = [Pairing(wording, rules, find_subjects(wording, genre)) for wording in wordings]
    overrides = [remark for pairing in pairings for remark in pairing.overrides]
    filler = [remark for pairing in pairings for remark in pairing.filler]
    length = sum(len(wording.reading.sentences) for wording in wordings)
    analysis.sentiment = sentiment_of(adjusted(probabilities, overrides, filler, length))
    for pairing in pairings:
        topics, opinions = pairing.topics_and_opinions(genre, analysis.sentiment)
        analysis.topics += topics
        analysis.opinions += opinions


def _add_labels(
    analysis: Analysis, message: dict[str, list[float]] | None, wordings: list[Wording], spelt: str, rules: Rules
) -> None:
    """Sarcasm, intents and spam."""
    grammar, present = rules.grammar, set(spelt)
    intents = ["complaint"] if message and message["complaint"][1] > 0.5 else []
    if message and analysis.sentiment:
        cues = grammar.sarcasm.found(spelt, present, analysis.sentiment.label)
        words = sum(sum(map(str.isalpha, wording.words)) for wording in wordings)
        judge_sarcasm(analysis, message["irony"][1], cues, words)
    label = analysis.sentiment.label if analysis.sentiment else None
    intents += [cue.name for cue in grammar.intents.found(spelt, present, label)]
    analysis.intents = list(dict.fromkeys(intents))
    analysis.noise = next((cue.name for cue in grammar.noise.found(spelt, present, label)), "")
