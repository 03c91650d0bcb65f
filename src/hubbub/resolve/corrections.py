"""The merges and splits that users make, for names and for topic groups."""

from typing import Literal

import msgspec

from hubbub.errors import UsageError
from hubbub.resolve.spelling import folded
from hubbub.store import Store

Subject = Literal["name", "topic"]
SUBJECTS: tuple[Subject, ...] = ("name", "topic")
_LONGEST = 200


class Correction(msgspec.Struct, frozen=True):
    text: str
    # Empty for a split: the spelling stands by itself.
    into: str = ""


def spelling_of(text: str) -> str:
    """A hashtag, a handle and a cashtag each differ from the bare word."""
    return (text[0] if text.startswith(("#", "@", "$")) else "") + folded(text)


class Corrections:
    def __init__(self, store: Store, subject: Subject) -> None:
        self._store, self._kind = store, f"{subject}_correction"
        self.all = store.state.all(self._kind, Correction)

    @property
    def merges(self) -> list[Correction]:
        """Each goes straight to the end of its chain."""
        return [Correction(one.text, self._end(one.into)) for one in self.all.values() if one.into]

    def is_split(self, text: str) -> bool:
        return bool(self.all) and self.all.get(spelling_of(text), Correction("", "no")).into == ""

    def _end(self, text: str) -> str:
        while (onward := self.all.get(spelling_of(text))) and onward.into and onward.into != text:
            text = onward.into
        return text

    def merge(self, text: str, into: str) -> None:
        changes: dict[str, Correction | None] = {}
        if spelling_of(self._end(into)) == spelling_of(text):
            # The latest word wins, where the two would make a circle.
            changes[spelling_of(into)] = None
        self._save(changes | {spelling_of(text): Correction(text, into)})

    def split(self, text: str) -> None:
        """Undoes a merge, if there is one."""
        spelling = spelling_of(text)
        merged = spelling in self.all and self.all[spelling].into
        self._save({spelling: None if merged else Correction(text)})

    def _save(self, changes: dict[str, Correction | None]) -> None:
        self._store.state.put_many(self._kind, changes)
        self.all = self._store.state.all(self._kind, Correction)


def checked(text: str) -> str:
    if not folded(text) or len(text) > _LONGEST:
        raise UsageError(f"A name needs a letter or a digit, and at most {_LONGEST} characters: {text[:40]!r}.")
    return " ".join(text.split())
