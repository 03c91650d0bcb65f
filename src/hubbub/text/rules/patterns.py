"""Parses patterns over words, word classes and entities. docs/patterns.md describes the language."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

from hubbub.text.rules.alphabet import ANY_CLASS, CLASS_CODES, CONTINUED, Alphabet
from hubbub.text.rules.phrases import phrase_words, spellings

# The role of the words in square brackets.
KEY_WORDS = "_"
_TOKEN = re.compile(
    r"""\s*(?: (?<=\s)\|| \{\w+: | "[^"]+" | "{3} | <[\w ]+> | \.\.\.\d* | [*+]\d+
    | @?\w[\w'-]*(?:\([\w'|]+\))? | \S )""",
    re.VERBOSE,
)
_REST_OF_ENTITY = f"(?>(?:.{CONTINUED})*)"
_ANY = f".{ANY_CLASS}{_REST_OF_ENTITY}"
_GAP = 8
# Every repetition is bounded, so that no pattern takes long on a long sentence.
_REPEATS, _MOST_REPEATS = 14, 60
_CLOSERS = frozenset([")", "]", "}", " |", ""])


class PatternError(ValueError):
    pass


class Part(NamedTuple):
    regex: str
    # A match holds at least one character of each of these sets.
    needs: tuple[frozenset[str], ...] = ()
    # If it is just one word out of several, or one class out of several: their characters.
    words: str = ""
    classes: str = ""


NEVER = Part("(?!)", (frozenset(),))


def _bounded(digits: str, usual: int) -> int:
    if not 0 < (most := int(digits or usual)) <= _MOST_REPEATS:
        raise PatternError(f"a count must be between 1 and {_MOST_REPEATS}")
    return most


def _character_set(codes: str) -> str:
    """As ranges, since the words of a list mostly have consecutive codes, and `re` is slow to read long sets."""
    if len(codes) == 1:
        return codes
    numbered = enumerate(sorted(set(codes)))
    runs = ([code for _, code in run] for _, run in groupby(numbered, lambda pair: ord(pair[1]) - pair[0]))
    return "[" + "".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else "".join(run) for run in runs) + "]"


def _one_word(codes: str) -> Part:
    return Part(f"{_character_set(codes)}.", (frozenset(codes),), words=codes)


def _one_class(codes: str) -> Part:
    rest = "" if set(codes) <= set(CLASS_CODES.values()) else _REST_OF_ENTITY
    return Part(f".{_character_set(codes)}{rest}", (frozenset(codes),), classes=codes)


def any_of(parts: list[Part], alphabet: Alphabet) -> Part:
    words, classes = "".join(part.words for part in parts), "".join(part.classes for part in parts)
    parts = [part for part in parts if not part.words and not part.classes]
    parts += ([_one_word(words)] if words else []) + ([_one_class(classes)] if classes else [])
    if len(parts) <= 1:
        return parts[0] if parts else NEVER
    regex = "(?:" + "|".join(part.regex for part in parts) + ")"
    if not all(part.needs for part in parts):
        return Part(regex)
    rarest = [min(part.needs, key=alphabet.frequency_of) for part in parts]
    return Part(regex, (frozenset().union(*rarest),))


def any_phrase(phrases: Iterable[str], alphabet: Alphabet) -> Part:
    single, longer = "", []
    for words in sorted(map(phrase_words, phrases), key=len, reverse=True):
        if len(words) == 1:
            single += alphabet.add_word(words[0])
        elif words:
            codes = [alphabet.add_word(word) for word in words]
            longer.append(Part(".".join(codes) + ".", (frozenset(min(codes, key=alphabet.frequency.__getitem__)),)))
    return any_of([*longer, _one_word(single)] if single else longer, alphabet)


def parse(pattern: str, alphabet: Alphabet, named: Callable[[str], Part]) -> Part:
    """`named` gives the word list or part that `@name` stands for."""
    parser = _Parser(pattern, alphabet, named)
    part = parser.choices()
    if parser.tokens[-1]:
        raise PatternError(f"{parser.tokens[-1]} closes nothing")
    return part


class _Parser:
    def __init__(self, pattern: str, alphabet: Alphabet, named: Callable[[str], Part]) -> None:
        self._alphabet, self._named = alphabet, named
        # A bar after a space separates whole sequences; without one it separates single items.
        tokens = [" |" if token[1:].strip() == "|" else token.strip() for token in _TOKEN.findall(pattern)]
        self.tokens = ["", *reversed(tokens)]

    def _takes(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def choices(self) -> Part:
        choices = [self._sequence()]
        while self._takes(" |"):
            choices.append(self._sequence())
        return choices[0] if len(choices) == 1 else any_of(choices, self._alphabet)

    def _sequence(self) -> Part:
        parts = [self._item()]
        while self.tokens[-1] not in _CLOSERS:
            parts.append(self._item())
        if len(parts) == 1:
            return parts[0]
        return Part("".join(part.regex for part in parts), tuple(need for part in parts for need in part.needs))

    def _item(self) -> Part:
        if self._takes("!"):
            return Part(f"(?!{self._item().regex})")
        if self._takes("&"):
            return Part(f"(?={self._item().regex})")
        choices = [self._atom()]
        while self._takes("|"):
            choices.append(self._atom())
        part = choices[0] if len(choices) == 1 else any_of(choices, self._alphabet)
        if self._takes("?"):
            return Part(f"(?:{part.regex})?")
        if self.tokens[-1].startswith(("*", "+")):
            mark = self.tokens.pop()
            least, most = int(mark[0] == "+"), _bounded(mark[1:], _REPEATS)
            return Part(f"(?:{part.regex}){{{least},{most}}}", part.needs if least else ())
        return part

    def _enclosed(self, opener: str, closer: str) -> Part:
        part = self.choices()
        if not self._takes(closer):
            raise PatternError(f"{opener} lacks its {closer}")
        return part

    def _atom(self) -> Part:
        token = self.tokens[-1]
        if token in _CLOSERS or token[0] in "?*+" or token in ("|", "{", "<", ">", "@", '"'):
            place = f"before {token.strip()}" if token else "at the end"
            raise PatternError(f'a word is missing {place}; to match a mark itself, put it in "quotes"')
        self.tokens.pop()
        if token == "(":
            return self._enclosed(token, ")")
        if token == "[" or token[0] == "{":
            part = self._enclosed(token, "]" if token == "[" else "}")
            return Part(f"(?P<{token[1:-1] or KEY_WORDS}>{part.regex})", part.needs)
        if token in ("^", "$", "_"):
            return Part({"^": "(?<!.)", "$": "(?!.)", "_": _ANY}[token])
        if token.startswith("..."):
            return Part(f"(?:{_ANY}){{0,{_bounded(token[3:], _GAP)}}}?")
        if token[0] == "@":
            return self._named(token[1:])
        if token[0] == "<":
            return _one_class(self._alphabet.add_type(token[1:-1].lower()))
        if token in CLASS_CODES:
            return _one_class(CLASS_CODES[token])
        return any_phrase(spellings(token[1:-1] if token[0] == '"' else token), self._alphabet)
