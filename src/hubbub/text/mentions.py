"""The entities of a reading, from their spelling, the model and the packs' dictionaries."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from hubbub.analysis import Entity, Label, Sentiment
from hubbub.text.literals import find_literals
from hubbub.text.reading import Reading
from hubbub.text.rules.phrases import Phrases, fold
from hubbub.text.rules.rulebook import Alias, Term
from hubbub.text.spans import entity_type, head_runs
from hubbub.text.words import Span

_LABELS: tuple[Label, ...] = ("negative", "neutral", "positive")
_STRONG = 0.75
_START = attrgetter("entity.start")
_GRAMMAR = frozenset(["ADP", "ADV", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"])
NOUNS = ("NOUN", "PROPN", "X")


class Mention(NamedTuple):
    first: int
    stop: int
    entity: Entity


class Wording:
    """A reading with its words in the form that rules use, and its entities."""

    def __init__(self, reading: Reading, dictionary: Phrases[Alias], terms: Phrases[Term]) -> None:
        self.reading = reading
        self.words = [word if word.isascii() else fold(word) for word in reading.lowered]
        self.classes = reading.word_classes() if reading.passages else ["X"] * len(self.words)
        self.terms = terms.find(self.words)
        self.ignored = {
            word for first, stop, term in self.terms if term.kind == "ignore" for word in range(first, stop)
        }
        self.mentions = self._find_mentions(dictionary)

    def written(self, first: int, stop: int) -> str:
        return self.reading.text[self.reading.words[first][0] : self.reading.words[stop - 1][1]]

    def _find_mentions(self, dictionary: Phrases[Alias]) -> list[Mention]:
        reading = self.reading
        found = [
            self._mention(kind, *reading.words_at(start, end), (start, end))
            for kind, start, end in find_literals(reading.text)
        ]
        # A hashtag's word can be a name as well; the other literals cannot.
        taken = {word for first, stop, entity in found if entity.type != "hashtag" for word in range(first, stop)}
        names = []
        for run in head_runs(reading, "entity") if reading.passages else ():
            free = [word for word in range(*run) if word not in taken]
            if not all(word in self.ignored or self._is_grammar(word) for word in free):
                names.append(self._mention(entity_type(reading, run), free[0], free[-1] + 1))
        if dictionary:
            known = list(self._known_names(dictionary, names))
            listed = {word for first, stop, _ in known for word in range(first, stop)}
            names = known + [name for name in names if listed.isdisjoint(range(name.first, name.stop))]
        return sorted(found + names, key=_START)

    def _is_grammar(self, word: int) -> bool:
        """The model's heads can disagree, and take "el" for a person as well as an article."""
        return self.classes[word] in _GRAMMAR and self.written(word, word + 1).islower()

    def _known_names(self, dictionary: Phrases[Alias], guessed: list[Mention]) -> Iterator[Mention]:
        people = {
            word: one[:2] for one in guessed if one.entity.type == "person" for word in range(one.first, one.stop)
        }
        for first, stop, alias in dictionary.find(self.words):
            person = people.get(first)
            # Victoria may be a station, but Victoria Beckham is not.
            if alias.type != "person" and person and person[1] >= stop and person != (first, stop):
                continue
            if stop - first > 1 or self._is_name(first, alias.written):
                mention = self._mention(alias.type, first, stop)
                mention.entity.name = alias.name
                yield mention

    def _is_name(self, word: int, alias: str) -> bool:
        """Tells Reading from reading, and IT from it."""
        sentence = self.reading.sentences[self.reading.sentence_index(word)]
        if not alias.isalpha() or alias.islower():
            return True
        if self.written(word, word + 1) == alias and (word != sentence.first or alias.isupper()):
            return True
        return self.classes[word] in NOUNS

    def _mention(self, kind: str, first: int, stop: int, span: Span | None = None) -> Mention:
        reading = self.reading
        start, end = span or reading.offsets(first, stop)
        paragraph, sentence = reading.position(first)
        entity = Entity(
            text=reading.text[start:end],
            type=kind,
            start=start,
            end=end,
            sentiment=label_of(reading.polarity(first, stop)) if reading.passages else None,
            paragraph=paragraph,
            sentence=sentence,
        )
        return Mention(first, stop, entity)


def label_of(probabilities: list[float]) -> Label:
    return _LABELS[probabilities.index(max(probabilities))]


def sentiment_of(probabilities: list[float]) -> Sentiment:
    label = label_of(probabilities)
    score = round(probabilities[2] - probabilities[0], 3)
    return Sentiment(label, score, "none" if label == "neutral" else "strong" if abs(score) >= _STRONG else "mild")
