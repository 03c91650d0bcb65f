"""Spells a text's sentences in the alphabet that patterns match."""

import re
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

from hubbub.text.mentions import Wording
from hubbub.text.rules.alphabet import CLASS_CODES, CONTINUED, OTHER_WORD, Alphabet

_YEAR = re.compile(r"1[89]\d\d|20\d\d")
_MODEL_NUMBER = re.compile(r"\b[A-Z]{1,3}-\d+\w*")
# After a name, the model can take these verbs for more of it.
_ALSO_NAMES = ("may", "will")
_NEVER_NAMES = ("VERB", "AUX", "PART", "ADP")
_MISTAKEN_FOR_NAMES = ("NOUN", "ADJ", "X")
# Longer sentences are matched in pieces, which bounds the time that one pattern can take.
_LONGEST = 120
_LONGEST_ASIDE = 12
_ASIDE_WORDS = frozenset(["million", "billion", "nyse", "nasdaq"])


class Spelt(NamedTuple):
    """A sentence."""

    text: str
    # The index in the reading of each of its words.
    words: Sequence[int]


def spell(wording: Wording, alphabet: Alphabet) -> list[Spelt]:
    codes = [OTHER_WORD] * (2 * len(wording.words))
    codes[::2] = map(alphabet.words.get, wording.words, repeat(OTHER_WORD))
    if "-" in wording.words:
        for word, (start, end) in enumerate(wording.reading.words):
            # A hyphen that joins nothing is a dash.
            if wording.words[word] == "-" and wording.reading.text[max(0, start - 1) : end + 1].strip() in ("-", "--"):
                codes[2 * word] = alphabet.words.get("–", OTHER_WORD)
    codes[1::2] = _class_codes(wording, alphabet)
    text = "".join(codes)
    pieces = [
        range(start, min(start + _LONGEST, stop))
        for first, stop, _ in wording.reading.sentences
        for start in range(first, stop, _LONGEST)
    ]
    return [Spelt(text[2 * words.start : 2 * words.stop], words) for words in pieces]


def _class_codes(wording: Wording, alphabet: Alphabet) -> list[str]:
    codes = [CLASS_CODES[name] for name in wording.classes]
    text, spans = wording.reading.text, wording.reading.words
    initials = [text[start] for start, _ in spans]
    for first, stop, _ in wording.reading.sentences:
        capitals = [word for word in range(first + 1, stop) if initials[word].isupper()]
        # Capitals mark names, except in a headline that has them on its verbs too.
        is_headline = len(capitals) > sum(map(str.islower, initials[first:stop])) and any(
            wording.classes[word] in _NEVER_NAMES for word in capitals
        )
        for word in capitals:
            if is_headline and wording.classes[word] == "PROPN":
                codes[word] = CLASS_CODES["NOUN"]
            elif not is_headline and wording.classes[word] in _MISTAKEN_FOR_NAMES:
                codes[word] = CLASS_CODES["PROPN"]
            if word + 1 < stop and wording.words[word + 1] in _ALSO_NAMES and initials[word + 1].islower():
                codes[word + 1] = CLASS_CODES["AUX"]
    for word, form in enumerate(wording.words) if "1" in initials or "2" in initials else ():
        if form[0] in "12" and _YEAR.fullmatch(form):
            codes[word] = CLASS_CODES["YEAR"]
    people = [one for one in wording.mentions if one.entity.type == "person" and one.stop - one.first > 1]
    surnames = {wording.written(stop - 1, stop) for _, stop, _ in people}
    # Of two that overlap, such as a hashtag and the name in it, the one that starts first counts.
    for first, stop, entity in reversed(wording.mentions):
        # The model reads an article in passages, so it cannot know a surname from the full name before it.
        kind = "person" if entity.text in surnames and not entity.name else entity.type
        codes[first:stop] = [alphabet.type_code(kind), *CONTINUED * (stop - first - 1)][: stop - first]
    for match in _MODEL_NUMBER.finditer(text) if "-" in wording.words else ():
        first, stop = wording.reading.words_at(*match.span())
        if codes[first] != CONTINUED and not any(one.first == first and one.entity.name for one in wording.mentions):
            codes[first:stop] = [alphabet.type_code("model"), *CONTINUED * (stop - first - 1)]
    return codes


def without_asides(sentence: Spelt, wording: Wording) -> Spelt:
    """Leaves out brackets that hold a ticker, an abbreviation or a sum in another currency."""
    forms = wording.words[sentence.words[0] : sentence.words[-1] + 1]
    if "(" not in forms:
        return sentence
    kept, opened = list(sentence.words), 0
    for word, form in zip(sentence.words, forms, strict=True):
        if form == "(":
            opened = word
        elif form == ")" and opened in kept and 0 < word - opened <= _LONGEST_ASIDE:
            inside = wording.written(opened, word + 1).strip("()").split()
            if not any(len(one) > 2 and one.isalpha() and one.islower() for one in set(inside) - _ASIDE_WORDS):
                kept = [other for other in kept if not opened <= other <= word]
    offsets = [2 * (word - sentence.words[0]) for word in kept]
    return Spelt("".join([sentence.text[offset : offset + 2] for offset in offsets]), kept)
