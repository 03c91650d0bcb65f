"""A topic's plain form in English, Spanish or Portuguese: singular, and spelt right."""

import re
from collections.abc import Container
from functools import lru_cache
from string import ascii_lowercase

from hubbub.resolve.spelling import folded_words, is_word, word_ranks
from hubbub.text.heads import LANGUAGES

_ENGLISH = (("ies", "y"), ("s", ""), ("es", ""), ("ves", "f"), ("ves", "fe"), ("ied", "y"), ("ed", "e"), ("ed", ""))
_IBERIAN = (
    *(("oes", "ao"), ("aes", "ao"), ("ns", "m"), ("ais", "al"), ("eis", "el"), ("ois", "ol")),
    *(("ces", "z"), ("ones", "on"), ("ores", "or"), ("s", ""), ("es", "")),
)
_IRREGULAR = {"men": "man", "women": "woman", "children": "child", "feet": "foot", "teeth": "tooth", "crises": "crisis"}
# These mean something other than their singular.
_OWN_MEANING = frozenset(
    """news goods customs arms savings earnings futures securities economics politics means premises odds
    glasses works damages proceeds remains series species commons windows pants shorts manners physics
    united limited speed breed creed tweed shed sled seed feed weed need wicked sacred hundred""".split()
)
_DOUBLED = re.compile(r"(.)\1$")
_SOUND_ALIKE = ("aeiouy", "scz", "bv")
_SHORTEST_CORRECTED = 5
# A slip is corrected only to a word at least this common, or to one of a pack's.
_COMMON = {"en": 25_000, "es": 10_000, "pt": 10_000}


def _is_known(word: str) -> bool:
    return any(word in word_ranks(language) for language in (*LANGUAGES, "names"))


@lru_cache(50_000)
def singular(word: str) -> str:
    if word in _OWN_MEANING or len(word) < 4 or word.endswith(("ss", "us", "sis")):
        return word
    if not word.endswith(("s", "ed")):
        return _IRREGULAR.get(word, word)
    english = is_word(word)
    for ending, instead in _ENGLISH if english else _IBERIAN:
        if word.endswith(ending) and len(base := word.removesuffix(ending) + instead) > 2:
            if is_word(base) if english else _is_known(base):
                return base
            if ending == "ed" and not instead and _DOUBLED.search(base) and is_word(base[:-1]):
                return base[:-1]
    return word if _is_known(word) else re.sub("ies$", "y", word).removesuffix("s")


def plain_form(text: str) -> str:
    """Run together, so that `check-in`, `check in` and `checkins` are one."""
    return "".join(map(singular, folded_words(text))) or text


def corrected(text: str, vocabulary: Container[str]) -> str:
    """Never touches a real word, so `fight` is not taken for `flight`."""
    return " ".join(_corrected_word(word, vocabulary) for word in folded_words(text)) or text


def _corrected_word(word: str, vocabulary: Container[str]) -> str:
    if len(word) < _SHORTEST_CORRECTED or not word.isascii() or not word.isalpha():
        return word
    if _is_known(word) or _is_known(singular(word)) or singular(word) in vocabulary:
        return word
    slips = _one_slip_from(word)
    ranked = [(-1, slip) for slip in filter(vocabulary.__contains__, slips)] or [
        (rank, slip)
        for language, limit in _COMMON.items()
        for slip in word_ranks(language).keys() & slips
        if (rank := word_ranks(language)[slip]) < limit
    ]
    return min(ranked)[1] if ranked else word


def _one_slip_from(word: str) -> list[str]:
    """People seldom get the first letter wrong, and another last letter makes another word."""
    slips = []
    for at in range(1, len(word)):
        start, letter, rest = word[:at], word[at], word[at + 1 :]
        slips += [f"{start}{missed}{letter}{rest}" for missed in ascii_lowercase]
        if rest:
            slips.append(start + rest[0] + letter + rest[1:])
        if len(word) > _SHORTEST_CORRECTED and (rest or letter == start[-1]):
            slips.append(start + rest)
            slips += [start + other + rest for alike in _SOUND_ALIKE if letter in alike for other in alike]
    return slips
