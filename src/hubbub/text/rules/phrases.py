"""Looks up words and phrases in time that does not depend on how many there are."""

import re
import unicodedata
from functools import lru_cache
from typing import Generic, TypeVar

from hubbub.text.words import split_words

T = TypeVar("T")
_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "«": '"', "»": '"', "\ufe0f": None}
    | dict.fromkeys(map(chr, [*range(0x300, 0x370), *range(0x1F3FB, 0x1F400)]))
)
_ENDINGS = re.compile(r"(?<=\w)\(([\w'|]+)\)")


@lru_cache(maxsize=20_000)
def fold(lowered: str) -> str:
    """A lower-case word without its accents, skin tone or curly quotes."""
    return unicodedata.normalize("NFD", lowered).translate(_PLAIN) or lowered


def phrase_words(phrase: str) -> list[str]:
    if phrase.isascii() and phrase.replace(" ", "").isalnum():
        return phrase.lower().split()
    if phrase.startswith(("'", "’")):  # 's is one word only after another
        return phrase_words("it" + phrase)[1:]
    return [fold(phrase[start:end].lower()) for start, end in split_words(phrase)]


def spellings(phrase: str) -> list[str]:
    """`delay(s|ed)` stands for delay, delays and delayed."""
    if "(" not in phrase or not (endings := _ENDINGS.search(phrase)):
        return [phrase]
    stem, rests = phrase[: endings.start()], spellings(phrase[endings.end() :])
    return [stem + ending + rest for ending in ["", *endings[1].split("|")] for rest in rests]


class Phrases(Generic[T]):
    def __init__(self) -> None:
        self._values: dict[str, T] = {}
        # By first word: how many words the longest phrase has.
        self._longest: dict[str, int] = {}

    def __bool__(self) -> bool:
        return bool(self._values)

    def add(self, phrase: str, value: T) -> None:
        self.add_words(phrase_words(phrase), value)

    def add_words(self, words: list[str], value: T) -> None:
        if words:
            self._values[" ".join(words)] = value
            self._longest[words[0]] = max(len(words), self._longest.get(words[0], 0))

    def get(self, words: list[str]) -> T | None:
        return self._values.get(" ".join(words))

    def find(self, words: list[str]) -> list[tuple[int, int, T]]:
        """The `first`, `stop` and value of the longest phrases in these folded words, without overlap."""
        longest, values, free = self._longest, self._values, 0
        found = []
        for first in [index for index, word in enumerate(words) if word in longest]:
            if first < free:
                continue
            for stop in range(min(len(words), first + longest[words[first]]), first, -1):
                if (value := values.get(" ".join(words[first:stop]))) is not None:
                    found.append((first, stop, value))
                    free = stop
                    break
        return found
