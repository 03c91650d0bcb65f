"""Finds a text's opinion words, and pairs them with its topics."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from hubbub.analysis import Opinion, Sentiment, Topic
from hubbub.text.mentions import Mention, Wording, label_of, sentiment_of
from hubbub.text.rules.format import Level
from hubbub.text.rules.rulebook import Rules
from hubbub.text.spans import head_runs
from hubbub.text.topics import Genre, Subject

# Each level as the probabilities of negative, neutral and positive.
LEVELS: dict[Level, list[float]] = {
    "strongly_negative": [0.98, 0.01, 0.01],
    "negative": [0.76, 0.2, 0.04],
    "neutral": [0.04, 0.92, 0.04],
    "positive": [0.04, 0.2, 0.76],
    "strongly_positive": [0.01, 0.01, 0.98],
}
_CONTENT = frozenset(["ADJ", "ADV", "VERB", "NOUN", "INTJ"])
_LONGEST_OPINION = 6
_NEGATION_REACH = 3
# Distances are in words. A comma counts for more, and "but" or a sentence's end for more than the reach.
_REACH, _COMMA, _BARRIER = 9, 4, 20


class Remark(NamedTuple):
    """Opinion words. `stated` is the sentiment that a pack gives them, if one does."""

    first: int
    stop: int
    stated: list[float] | None = None


class Pairing:
    def __init__(self, wording: Wording, rules: Rules, subjects: list[Subject]) -> None:
        self._wording, self._rules, self._subjects = wording, rules, subjects
        self.overrides = [
            Remark(*self._with_negation(first, stop, LEVELS[level]))
            for first, stop, level in rules.overrides.find(wording.words)
        ]
        self.filler = [
            Remark(*self._with_negation(first, stop, LEVELS[label]))
            for first, stop, label in rules.filler.find(wording.words)
            if label != "neutral"
        ]
        self.remarks = sorted([*self.overrides, *self._from_model()], key=lambda remark: remark.first)
        self._starts = [remark.first for remark in self.remarks]
        self._places = self._word_places() if self.remarks and (subjects or self.overrides) else []

    def _negation_before(self, word: int) -> int | None:
        words = self._wording.words
        for before in range(word - 1, max(0, word - _NEGATION_REACH) - 1, -1):
            if words[before] in self._rules.negations:
                return before
            if not words[before].isalnum() or words[before] in self._rules.contrasts:
                break
        return None

    def _with_negation(self, first: int, stop: int, level: list[float]) -> tuple[int, int, list[float]]:
        negation = self._negation_before(first) if self._wording.words[first].isalnum() else None
        if negation is None or level is LEVELS["neutral"]:
            return first, stop, level
        return negation, stop, LEVELS["positive" if level[0] > level[2] else "negative"]

    def _from_model(self) -> Iterator[Remark]:
        """The model's spans, less the topics and names in them and the grammar words at their ends."""
        wording = self._wording
        if not (runs := head_runs(wording.reading, "opinion")):
            return
        spans: list[Subject | Mention | Remark] = [*self._subjects, *wording.mentions, *self.overrides]
        taken = {word for span in spans for word in range(span.first, span.stop)}
        for first, stop in runs:
            piece: list[int] = []
            for word in range(first, stop + 1):
                if word == stop or word in taken or wording.words[word] in self._rules.contrasts:
                    if piece and piece[-1] - piece[0] < _LONGEST_OPINION:
                        negation = self._negation_before(piece[0])
                        is_free = negation is not None and taken.isdisjoint(range(negation, piece[0]))
                        yield Remark(negation or 0 if is_free else piece[0], piece[-1] + 1)
                    piece = []
                elif wording.classes[word] in _CONTENT:
                    piece.append(word)

    def _word_places(self) -> list[int]:
        contrasts = self._rules.contrasts
        steps = [_BARRIER if word in contrasts else _COMMA if word in ",;:" else 1 for word in self._wording.words]
        for sentence in self._wording.reading.sentences:
            steps[sentence.first] = _BARRIER
        return list(accumulate(steps))

    def _nearest(self, first: int, stop: int) -> Remark | None:
        at, places = bisect_left(self._starts, first), self._places
        best, least = None, _REACH
        for remark in self.remarks[max(0, at - 1) : at + 1]:
            gap = max(places[remark.first] - places[stop - 1], places[first] - places[remark.stop - 1])
            if gap < least:
                best, least = remark, gap
        return best

    def topics_and_opinions(self, genre: Genre, overall: Sentiment) -> tuple[list[Topic], list[Opinion]]:
        pairs = [(subject, self._nearest(subject.first, subject.stop)) for subject in self._subjects]
        topics = [self._topic(subject, remark) for subject, remark in pairs]
        if self.overrides:
            self._override_entities()
        if genre is Genre.NEWS or not (self.remarks or self.filler):
            return topics, []
        used = {remark.first for (_, remark), topic in zip(pairs, topics, strict=True) if remark and topic.opinion}
        covered = {word for remark in self.remarks for word in range(remark.first, remark.stop)}
        spare = [remark for remark in self.remarks if remark.first not in used]
        spare += [remark for remark in self.filler if remark.stop - 1 not in covered]
        opinions = (self._opinion(remark, overall) for remark in sorted(spare, key=lambda remark: remark.first))
        return topics, [opinion for opinion in opinions if opinion]

    def _override_entities(self) -> None:
        for first, stop, entity in self._wording.mentions:
            if (remark := self._nearest(first, stop)) and remark.stated:
                entity.sentiment = label_of(remark.stated)

    def _topic(self, subject: Subject, remark: Remark | None) -> Topic:
        reading = self._wording.reading
        first, stop, term = subject
        sentiment = sentiment_of((remark and remark.stated) or reading.polarity(first, stop))
        is_problem = term.kind == "problems" and self._negation_before(first) is None
        if is_problem and sentiment.label != "negative" and not (remark and remark.stated):
            sentiment, remark = sentiment_of(LEVELS["negative"]), None
        start, end = reading.offsets(first, stop)
        text = reading.text[start:end]
        opinion = self._wording.written(remark.first, remark.stop) if remark else text if is_problem else ""
        paragraph, sentence = reading.position(first)
        return Topic(
            text=text,
            start=start,
            end=end,
            sentiment=sentiment.label,
            strength=sentiment.strength,
            opinion="" if sentiment.label == "neutral" else opinion,
            paragraph=paragraph,
            sentence=sentence,
            key=term.topic or " ".join(text.lower().split()),
            category=term.category,
        )

    def _opinion(self, remark: Remark, overall: Sentiment) -> Opinion | None:
        """The model marks too many opinion words outside reviews, so the whole text must bear one out."""
        reading = self._wording.reading
        first, stop, stated = remark
        if not stated and (overall.label == "neutral" or not self._judges(first, stop)):
            return None
        sentiment = sentiment_of(stated or reading.polarity(first, stop))
        if sentiment.label == "neutral" or not (
            stated or sentiment.label == overall.label or sentiment.strength == "strong"
        ):
            return None
        start, end = reading.offsets(first, stop)
        paragraph, sentence = reading.position(first)
        return Opinion(
            text=reading.text[start:end],
            start=start,
            end=end,
            sentiment=sentiment.label,
            strength=sentiment.strength,
            paragraph=paragraph,
            sentence=sentence,
        )

    def _judges(self, first: int, stop: int) -> bool:
        wording = self._wording
        if "ADJ" in wording.classes[first:stop] or wording.words[first] in self._rules.negations:
            return True
        return bool(wording.reading.of_words("opinion")[stop - 1, 0] < 0.15)
