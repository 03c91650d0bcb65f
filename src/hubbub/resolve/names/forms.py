"""Takes names apart, so that their spellings can be compared."""

import re
import tomllib
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import NamedTuple

from hubbub.resolve.spelling import DATA, folded_words, is_word

_WORDS = tomllib.loads((DATA / "names.toml").read_text("utf-8"))
HOLDING, TITLES, ADDRESSES, COMMON_PEOPLE, ACRONYMS, _GENERATIONS = (
    frozenset(_WORDS[name].split())
    for name in ("holding", "titles", "addresses", "common_people", "acronyms", "generations")
)
TRADES = HOLDING | frozenset(_WORDS["trades"].split())
HOUSEHOLD = HOLDING | frozenset(_WORDS["household"].split())
GENERIC = TRADES | frozenset(_WORDS["generic"].split())
LEGAL = {form: family for family, forms in _WORDS["legal"].items() for form in forms.split()}
_FORMAL = {short: name for name, shorts in _WORDS["nicknames"].items() for short in shorts.split()}
_ALSO_GIVEN_NAMES = frozenset("don dona king queen prince princess pope lady".split())
_LINKS = frozenset(("and", "of", "the", "for", "de", "do", "da"))
_ASIDE = re.compile(r"\([^)]*\)|['’][sS]\b|(?<=\w)\.com\b|(?<=SA)/NV\b| (?i:class|series) [A-C]\b.*")
_HASHTAG_NAME = re.compile(r"#?([A-Z][a-z]{2,})(?<!Mac)(?<!Van)(?<!Del)(?<!Fitz)([A-Z][a-z]{2,})")
_MOST_CACHED = 50_000


class Company(NamedTuple):
    # Without the form of incorporation.
    words: tuple[str, ...]
    # Its family, or empty if the name has none.
    legal: str
    says_corporation: bool
    # The words run together, so that Wal-Mart is Walmart; then without "Group"; then without its trade.
    whole: str
    stem: str
    head: str

    @property
    def is_generic(self) -> bool:
        return all(word in GENERIC for word in self.words)

    @property
    def is_distinctive(self) -> bool:
        """Whether it could mean little but one company, even if it is only part of that company's name."""
        if len(self.words) == 1:
            return len(self.whole) > 3 and not is_word(self.words[0]) and self.words[0] not in COMMON_PEOPLE
        return not self.is_generic

    def initials(self) -> set[str]:
        """With and without the linking words."""
        return {
            "".join(word[0] for word in self.words if word not in skipped)
            for skipped in (_LINKS, _LINKS | HOLDING, ("and",))
        }

    def rest_after(self, short: "Company") -> tuple[str, ...] | None:
        """The words that follow `short`, if this name starts with it."""
        for count in range(1, len(self.words) + 1):
            if _joined(self.words[:count]) == short.whole:
                return self.words[count:]
        return None

    def clashes_with(self, other: "Company") -> bool:
        families = {self.legal, other.legal} - {""}
        if "any" in families:
            # "Acme Corp" can be short for "Acme Corp Ltd", but not for "Acme Ltd".
            return not (families <= {"any", "american"} or self.says_corporation == other.says_corporation)
        return len(families) > 1


def _joined(words: Sequence[str]) -> str:
    text = "".join(word for word in words if word != "and")
    return text.removesuffix("s") if len(text) > 5 else text


def _without_tail(words: Sequence[str], tail: Container[str]) -> Sequence[str]:
    while len(words) > 1 and words[-1] in tail:
        words = words[:-1]
    return words


@lru_cache(_MOST_CACHED)
def company(text: str) -> Company:
    words = [_WORDS["abbreviations"].get(word, word) for word in folded_words(_ASIDE.sub("", text))]
    if len(words) > 1 and words[0] == "the":
        del words[0]
    core = _without_tail(words, LEGAL)
    families = [LEGAL[word] for word in words[len(core) :]]
    legal = next((family for family in families if family != "any"), "any" if families else "")
    if legal == "any" and core[-1] == "and":
        legal = "american"
    core = _without_tail(core, ("and",))
    stem, head = _without_tail(core, HOLDING), _without_tail(core, TRADES)
    # "Capital Group" is not "Capital".
    stem = core if all(word in GENERIC for word in stem) else stem
    return Company(tuple(core), legal, "any" in families, _joined(core), _joined(stem), _joined(head))


class Person(NamedTuple):
    # As written, without titles.
    text: str
    words: tuple[str, ...]

    @property
    def surname(self) -> str:
        return self.words[-1] if self.words else ""

    @property
    def given(self) -> str:
        return _FORMAL.get(self.words[0], self.words[0]) if len(self.words) > 1 else ""

    @property
    def middle(self) -> str:
        return "".join(word[0] for word in self.words[1:-1])


@lru_cache(_MOST_CACHED)
def person(text: str) -> Person:
    parts = re.sub(r"['’]s?$", "", text).split()
    if run_together := _HASHTAG_NAME.fullmatch(text):
        parts = list(run_together.groups())
    while len(parts) > 1 and "".join(folded_words(parts[0])) in TITLES and _is_title(parts):
        del parts[0]
    words = _without_tail(folded_words(" ".join(parts)), _GENERATIONS)
    return Person(" ".join(parts), tuple(words))


def _is_title(parts: list[str]) -> bool:
    return len(parts) > 2 or parts[0].lower() not in _ALSO_GIVEN_NAMES


# By surname, the given name of the one person whom it means by itself.
WELL_KNOWN = {one.surname: one.given for one in map(person, _WORDS["well_known"])}
_BODIES = {company(name).whole: body for body, names in _WORDS["bodies"].items() for name in (body, *names)}


def known_body(text: str) -> str:
    """The usual name of a well-known institution, or nothing."""
    form = company(text)
    if form.legal not in ("", "any") or (len(form.whole) <= 3 and text.islower()):
        return ""
    return str(_BODIES.get(form.whole) or _BODIES.get(form.whole.removeprefix("us"), ""))
