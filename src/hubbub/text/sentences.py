"""Finds where sentences and paragraphs start, in a text that is already cut into words."""

from typing import NamedTuple

from hubbub.text.words import Span

_ABBREVIATIONS = frozenset(
    "mr mrs ms dr prof sr sra srta dra st mt gen gov sen rep rev lt col sgt capt jr vs no av "
    "jan feb mar apr jun jul aug sep sept oct nov dec".split()
)
_COMPANY_SUFFIXES = frozenset("inc corp co ltd bros".split())
_OPENERS = frozenset("The A An It He She They We I But In This That Its Shares".split())
_CLOSERS = frozenset("\"'”’)]»")
_FULL_LINE = 55


class Sentence(NamedTuple):
    """Holds the words from `first` up to, but not including, `stop`."""

    first: int
    stop: int
    paragraph: int


def split_sentences(text: str, words: list[Span]) -> list[Sentence]:
    sentences, first, paragraph = [], 0, 0
    for index in range(1, len(words)):
        gap_start, gap_end = words[index - 1][1], words[index][0]
        if gap_start == gap_end or (text[gap_start - 1].isalnum() and text[gap_start:gap_end] == " "):
            continue
        breaks = text.count("\n", gap_start, gap_end)
        if breaks > 1 or (breaks and _line_ends_early(text, gap_start)) or _follows_a_stop(text, words, index):
            sentences.append(Sentence(first, index, paragraph))
            first = index
            paragraph += breaks > 1
    return [*sentences, Sentence(first, len(words), paragraph)] if words else []


def _line_ends_early(text: str, end: int) -> bool:
    """A full line was only wrapped; a short one was ended on purpose."""
    return end < _FULL_LINE or "\n" in text[end - _FULL_LINE : end]


def _follows_a_stop(text: str, words: list[Span], index: int) -> bool:
    def word(at: int) -> str:
        return text[words[at][0] : words[at][1]] if at >= 0 else ""

    last = index - 2 if word(index - 1) in _CLOSERS else index - 1
    mark, before, after = word(last), word(last - 1), word(index)
    if not mark or mark[0] not in ".!?…":
        return False
    if mark != "." or last != index - 1:
        return not after[0].islower() or (mark in "!?" and last == index - 1)
    if before.lower() in _COMPANY_SUFFIXES:
        return after in _OPENERS
    return before.lower() not in _ABBREVIATIONS and not (len(before) == 1 and before.isupper())
