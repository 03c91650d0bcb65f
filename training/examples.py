"""A text with what is known about it, in one form for gold, derived and teachers' labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.text.words import Span, model_forms, split_words

# A text's words as the model reads them.
Forms = list[str]
STAND_INS = frozenset([" @user", " http", " $X"])


@dataclass
class Target:
    """Rows of `values` are distributions or, where they sum to more than one, allowed classes."""

    head: str
    values: NDArray[np.float32]
    weight: float = 1.0
    words: NDArray[np.int64] | None = None
    log_prior: NDArray[np.float32] | None = None


@dataclass
class Example:
    text: str
    lang: str
    origin: str
    words: list[Span]
    forms: Forms
    repeats: float = 0.0
    targets: list[Target] = field(default_factory=list)

    @classmethod
    def of(cls, text: str, lang: str, origin: str) -> "Example":
        words = split_words(text)
        return cls(text, lang, origin, words, model_forms(text, words))

    def covered(self, start: int, end: int) -> list[int]:
        return [index for index, word in enumerate(self.words) if word[0] < end and word[1] > start]

    def has(self, head: str) -> bool:
        return any(target.head == head for target in self.targets)


def message_target(head: str, values: Any, weight: float = 1.0) -> Target:
    return Target(head, np.array([values], dtype=np.float32), weight)
