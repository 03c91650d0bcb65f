"""A text as the model read it: its words and sentences, with the probabilities of every head."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np

from hubbub.analysis import TITLE
from hubbub.text.heads import MESSAGE_HEADS, WORD_CLASSES, WORD_HEADS
from hubbub.text.model import Floats, Model, Output
from hubbub.text.sentences import Sentence, split_sentences
from hubbub.text.words import Span, model_forms, split_words

# A post is read in one pass. Longer texts go in passages about as long as the model's training texts.
_LONGEST_POST = 90
_PASSAGE_WORDS = 48
# No more than this can fit in one pass.
_MOST_WORDS = 128
_START, _END = itemgetter(0), itemgetter(1)


@dataclass
class Reading:
    """Words are named by their index, and runs of words by `first` and `stop` (exclusive)."""

    text: str
    is_title: bool
    words: list[Span]
    lowered: list[str]
    sentences: list[Sentence]
    # The model's output for each passage in turn; none in a language that it cannot judge.
    passages: list[Output]

    @classmethod
    def of(cls, text: str, model: Model | None, *, is_title: bool = False) -> "Reading":
        words = split_words(text)
        lowered = [text[start:end].lower() for start, end in words]
        reading = cls(text, is_title, words, lowered, split_sentences(text, words), [])
        if model:
            add_passages([reading], model)
        return reading

    @cached_property
    def _joined_passages(self) -> Floats:
        return np.concatenate([passage.words for passage in self.passages])

    def of_words(self, head: str) -> Floats:
        probabilities = self.passages[0].words if len(self.passages) == 1 else self._joined_passages
        return probabilities[:, WORD_HEADS[head]]

    def word_classes(self) -> list[str]:
        return [WORD_CLASSES[index] for index in self.of_words("word_class").argmax(1).tolist()]

    def polarity(self, first: int, stop: int) -> list[float]:
        """How likely the text is negative, neutral and positive towards these words."""
        rows: list[list[float]] = self.of_words("polarity")[first:stop].tolist()
        return rows[0] if len(rows) == 1 else [sum(column) / len(rows) for column in zip(*rows, strict=True)]

    def offsets(self, first: int, stop: int) -> Span:
        return self.words[first][0], self.words[stop - 1][1]

    def words_at(self, start: int, end: int) -> tuple[int, int]:
        """The run of words that these offsets touch."""
        return bisect_right(self.words, start, key=_END), bisect_right(self.words, end - 1, key=_START)

    def sentence_index(self, word: int) -> int:
        return bisect_right(self.sentences, word, key=_START) - 1

    def position(self, word: int) -> tuple[int, int]:
        """The paragraph and sentence numbers to record for a mention that starts at this word."""
        index = self.sentence_index(word)
        return (TITLE, TITLE) if self.is_title else (self.sentences[index].paragraph, index)


def message_probabilities(readings: list[Reading]) -> dict[str, list[float]]:
    """A mean by length, so that a score does not grow with the text. A title counts three times."""
    passages = [(passage, 3 if reading.is_title else 1) for reading in readings for passage in reading.passages]
    if len(passages) == 1:
        mean = passages[0][0].message.tolist()
    else:
        weights = [len(passage.words) * emphasis for passage, emphasis in passages]
        mean = np.average([passage.message for passage, _ in passages], axis=0, weights=weights).tolist()
    return {head: mean[columns] for head, columns in MESSAGE_HEADS.items()}


def add_passages(readings: list[Reading], model: Model) -> None:
    """Has the model read them all in one stretch."""
    parts = [(reading, forms) for reading in readings for forms in _passage_forms(reading)]
    outputs = model.read([forms[:_MOST_WORDS] for _, forms in parts])
    for (reading, forms), output in zip(parts, outputs, strict=True):
        reading.passages.append(output)
        done = len(output.words)
        while done < len(forms):
            reading.passages += model.read([forms[done : done + _MOST_WORDS]])
            done += len(reading.passages[-1].words)


def _passage_forms(reading: Reading) -> Iterator[list[str]]:
    """Whole sentences, though a long one can take the model several passes."""
    forms = model_forms(reading.text, reading.words)
    first = 0
    for sentence in reading.sentences if len(forms) > _LONGEST_POST else ():
        if sentence.stop - first > _PASSAGE_WORDS and sentence.first > first:
            yield forms[first : sentence.first]
            first = sentence.first
    if forms:
        yield forms[first:]
