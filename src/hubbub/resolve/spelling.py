"""Spelling without its accidents, and the word lists that tell a word from a name or a slip."""

import gzip
import re
import unicodedata
from functools import cache
from pathlib import Path

DATA = Path(__file__).parent / "data"

_UNSPOKEN = re.compile(r"[\u0300-\u036f.'’‘`ʻ]")
_WORD = re.compile(r"[^\W_]+")
# For plain ASCII, where a table is several times quicker than the patterns.
_SPACED = bytes(code if chr(code).isalnum() or chr(code) == "&" else ord(" ") for code in range(256))
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def folded_words(text: str) -> list[str]:
    """In lower case, without accents or punctuation. `U.S.` and `O'Hare` are one word each."""
    text = text.casefold()
    if text.isascii():
        return text.encode().translate(_SPACED, b".'`").decode().replace("&", " and ").split()
    text = unicodedata.normalize("NFKD", text).translate(_PLAIN_LETTERS)
    return _WORD.findall(_UNSPOKEN.sub("", text).replace("&", " and "))


def folded(text: str) -> str:
    return " ".join(folded_words(text))


@cache
def word_ranks(language: str) -> dict[str, int]:
    """A language's folded words; 0 is the commonest. The list `names` has English proper nouns."""
    words = gzip.decompress((DATA / f"words-{language}.txt.gz").read_bytes()).decode().split()
    return dict(zip(words, range(len(words)), strict=True))


def is_word(word: str) -> bool:
    return word in word_ranks("en")
