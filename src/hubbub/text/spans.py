"""Decodes the model's word heads into runs of words."""

from typing import NamedTuple

import numpy as np

from hubbub.text.heads import ENTITY_TYPES
from hubbub.text.model import Floats
from hubbub.text.reading import Reading

_EDGE_MARKS = frozenset("#,:;-–—/(\"'“”‘’…!?")


class Run(NamedTuple):
    first: int
    stop: int


def runs(probabilities: Floats) -> list[Run]:
    """Words that are more likely inside a span than outside, cut where a new span likely begins."""
    found: list[Run] = []
    inside = np.flatnonzero(probabilities[:, 0] < 0.5).tolist()
    for index, row in zip(inside, probabilities[inside].tolist(), strict=True):
        if found and found[-1].stop == index and sum(row[2::2]) > sum(row[1::2]):
            found[-1] = Run(found[-1].first, index + 1)
        else:
            found.append(Run(index, index + 1))
    return found


def head_runs(reading: Reading, head: str) -> list[Run]:
    """The head's spans within their sentences, less stray punctuation at their ends."""
    trimmed = []
    for first, stop in runs(reading.of_words(head)):
        while first < stop and (reading.lowered[first] in _EDGE_MARKS or reading.lowered[first] == "."):
            first += 1
        while first < stop and reading.lowered[stop - 1] in _EDGE_MARKS:
            stop -= 1
        if any(word[0].isalnum() for word in reading.lowered[first:stop]):
            trimmed.append(Run(first, stop))
    return trimmed


def entity_type(reading: Reading, run: Run) -> str:
    totals = reading.of_words("entity")[run.first : run.stop, 1:].sum(0)
    return ENTITY_TYPES[int((totals[::2] + totals[1::2]).argmax())]
