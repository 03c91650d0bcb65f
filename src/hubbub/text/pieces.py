"""Turns words into the model's token ids."""

import re
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer

START, SHOUT, END, UNKNOWN = 0, 1, 2, 3
MAX_TOKENS = 128
_MAX_PIECES_PER_WORD = 10
_MAX_WORD_LENGTH = 60
_STRETCHED = re.compile(r"(\D)\1{3,}")
_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "\ufe0f": None}
    | dict.fromkeys(map(chr, range(0x1F3FB, 0x1F400)))
    | dict.fromkeys(map(chr, range(0xD800, 0xE000)), "?")
)


class Pieces:
    """Words are tokenised one by one, so that a cache does nearly all of the work."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._space = tokenizer.token_to_id("▁")
        self.of_word = lru_cache(maxsize=60_000)(self._of_word)

    @classmethod
    def load(cls, path: Path) -> "Pieces":
        return cls(Tokenizer.from_file(str(path)))

    def encode(self, forms: list[str]) -> tuple[list[int], list[int]]:
        """The ids of as many words as fit, and the position of each of those words' first id."""
        ids, firsts = [START], []
        for form in forms:
            pieces = self.of_word(form)
            if len(ids) + len(pieces) >= MAX_TOKENS:
                break
            firsts.append(len(ids))
            ids += pieces
        ids.append(END)
        return ids, firsts

    def _of_word(self, form: str) -> tuple[int, ...]:
        form = _STRETCHED.sub(r"\1\1\1", form[:_MAX_WORD_LENGTH].translate(_PLAIN))
        ids = self._ids(form)
        if len(ids) > 1 and len(form) > 4 and form.isupper():
            # Capitals shatter into meaningless pieces; the word plus a marker keeps both signals.
            ids = min([*self._ids(form.title()), SHOUT], [*self._ids(form.lower()), SHOUT], ids, key=len)
        if len(ids) > 1 and ids[0] == self._space:
            ids = ids[1:]
        return tuple(ids[:_MAX_PIECES_PER_WORD]) or (UNKNOWN,)

    def _ids(self, form: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(form, add_special_tokens=False).ids
        return ids
