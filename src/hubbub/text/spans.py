"""Decodes the model's word heads into runs of words."""

from operator import add

from hubbub.text.heads import ENTITY_TYPES
from hubbub.text.model import Floats
from hubbub.text.reading import Reading

_EDGE_MARKS = frozenset("#,:;-–—/(\"'“”‘’…!?")
# The `first` word and the `stop`.
Run = tuple[int, int]


def _runs(probabilities: Floats) -> list[Run]:
    """Words that are more likely inside a span than outside, cut where a new span likely begins."""
    found: list[Run] = []
    for word in [word for word, outside in enumerate(probabilities[:, 0].tolist()) if outside < 0.5]:
        if found and found[-1][1] == word and _continues(probabilities[word].tolist()):
            found[-1] = (found[-1][0], word + 1)
        else:
            found.append((word, word + 1))
    return found


def _continues(row: list[float]) -> bool:
    return sum(row[2::2]) > sum(row[1::2])


def head_runs(reading: Reading, head: str) -> list[Run]:
    """The head's spans within their sentences, less stray punctuation at their ends."""
    trimmed, words = [], reading.lowered
    for first, stop in _runs(reading.of_words(head)):
        while first < stop and (words[first] in _EDGE_MARKS or words[first] == "."):
            first += 1
        while first < stop and words[stop - 1] in _EDGE_MARKS:
            stop -= 1
        if any(word[0].isalnum() for word in words[first:stop]):
            trimmed.append((first, stop))
    return trimmed


def entity_type(reading: Reading, run: Run) -> str:
    columns = [sum(column) for column in zip(*reading.of_words("entity")[run[0] : run[1]].tolist(), strict=True)]
    totals = list(map(add, columns[1::2], columns[2::2]))
    return ENTITY_TYPES[totals.index(max(totals))]
