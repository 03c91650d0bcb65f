"""Cuts text into words. Training and analysis share this, so their labels line up."""

import re

Span = tuple[int, int]

URL = r"(?:https?://|www\.)[^\s<>\"]*[^\s<>\".,;:!?)\]'’”…]"
HANDLE = r"(?<![\w@])@\w+(?:[.@-][a-z0-9]+(?![A-Z]))*"
CASHTAG = r"(?<![\w$])\$[A-Za-z]{1,6}(?:[._-][A-Z]{1,2})?(?!\w)"
_LETTERS = r"[\w\u0300-\u036f]+"
_CLITIC = r"(?:[sSdDmM]|re|ve|ll)\b"

_KINDS_OF_WORD = (
    # Most words are of this kind, so it comes first, although a later one would find them too.
    r"[A-Za-z]+(?= )",
    URL,
    HANDLE,
    CASHTAG,
    r"\d+(?:[.,:]\d+)+",
    r"(?:[A-Z]\.){2,}",
    rf"{_LETTERS}(?:['’](?!{_CLITIC}){_LETTERS})*",
    rf"(?<=\w)['’]{_CLITIC}",
    r"(?:[:;=]['-]?(?:[()]+|[DPp/|])|</?3)(?![\w/])",
    r"[.!?]{2,}",
    r"[^\s\u200b-\u200f\ufe0f\ufeff][\ufe0f\U0001f3fb-\U0001f3ff]*",
)
_WORD = re.compile(rf"(?=\S)(?:{'|'.join(_KINDS_OF_WORD)})")
_STAND_INS = re.compile(rf"({URL})|({HANDLE})|({CASHTAG})")


def split_words(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def model_forms(text: str, words: list[Span]) -> list[str]:
    """Each word as the model reads it, with a leading space where it starts a new word."""
    forms = []
    previous_end = -1
    for start, end in words:
        word = text[start:end]
        if word[0] in "hw@$" and (match := _STAND_INS.fullmatch(word)):
            forms.append(" http" if match[1] else " @user" if match[2] else " $X")
        elif start != previous_end or word[0].isalpha():
            forms.append(" " + word)
        else:
            forms.append(word)
        previous_end = end
    return forms
