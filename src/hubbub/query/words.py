"""Finds words through the text index, whatever their case and accents."""

import re
import unicodedata
from dataclasses import dataclass

from hubbub.query.request import Request
from hubbub.query.syntax import QueryError, Term

# As the index spells it.
INDEXED = r"concat(title, '\n', text)"
DICTIONARY = "mergeTreeTextIndex(currentDatabase(), 'signal_rows', 'words')"
MAX_EXPANSION = 20_000

_UNSPACED_SCRIPTS = ("CJK ", "HIRAGANA", "KATAKANA ", "HALFWIDTH KATAKANA LETTER", "THAI", "IDEOGRAPHIC ITER")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFD", text.casefold())
    return unicodedata.normalize("NFC", "".join(part for part in parts if unicodedata.category(part) != "Mn"))


def _is_ascii(sql: str) -> str:
    return f"length({sql}) = lengthUTF8({sql})"


def fold_sql(sql: str) -> str:
    # The Unicode functions take ten times as long.
    return f"if({_is_ascii(sql)}, lower({sql}), removeDiacriticsUTF8(caseFoldUTF8({sql})))"


def words_sql(sql: str) -> str:
    """The array of a text's words, as the index sees them."""
    spaced = (
        f"replaceRegexpAll(removeDiacriticsUTF8(caseFoldUTF8({sql})), "
        r"'[\\p{Han}\\p{Hiragana}\\p{Katakana}\\p{Thai}]', ' \\0 ')"
    )
    return rf"if({_is_ascii(sql)}, tokens(lower({sql})), extractAll({spaced}, '[\\pL\\pN\\pM]+'))"


def find_words(text: str) -> list[tuple[str, int, int]]:
    """Each folded word, with its start and end."""
    shape = text if text.isascii() else "".join(map(_shape, text))
    found = [(fold(text[slice(*word.span())]), *word.span()) for word in re.finditer("[A-Za-z0-9]+|字", shape)]
    return [word for word in found if word[0]]


def _shape(character: str) -> str:
    if unicodedata.category(character)[0] not in "LNM":
        return " "
    return "字" if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS) else "a"


def edits_allowed(term: Term) -> int:
    if term.distance is not None and term.distance > 2:
        raise QueryError("a fuzzy word may differ by 2 edits at most.", term.position)
    by_length = (len(term.text) > 2) + (len(term.text) > 5)
    return by_length if term.distance is None or term.distance < 0 else term.distance


@dataclass(frozen=True)
class Wording:
    """What one term finds: a run of words, each with its alternatives, or else symbols such as an emoji."""

    term: Term
    run: tuple[frozenset[str], ...]

    @classmethod
    def of(cls, request: Request, term: Term) -> "Wording":
        words = [word for word, _, _ in find_words(term.text)]
        if term.quoted or not words or not (term.pattern or term.distance is not None):
            return cls(term, tuple(frozenset([word]) for word in words))
        if not term.pattern:
            return cls(term, tuple(_similar(request, word, term) for word in words))
        # Wildcards stand in as letters, so that `air-con*` is cut into words like any other term.
        shaped = re.sub(r"\\.", " ", term.pattern).replace("%", "ǁ").replace("_", "ǂ")
        patterns = [word.replace("ǁ", "%").replace("ǂ", "_") for word, _, _ in find_words(shaped)]
        return cls(term, tuple(_like(request, pattern, term) for pattern in patterns if pattern.strip("%")))

    def condition(self, request: Request) -> str:
        column = self.term.field or INDEXED
        if not self.run:
            symbols = self.term.text.replace("\ufe0f", "")
            if self.term.pattern or not symbols.strip():
                return "has_text" if column == INDEXED else f"{column} != ''"
            # Stray punctuation, as in `fish & chips`, asks for nothing.
            wanted = self.term.quoted or len(symbols) > 1 or unicodedata.category(symbols) in ("So", "Sc")
            return f"position({column}, {request.bind(symbols)}) > 0" if wanted else "1"
        if not all(self.run):
            return "0"
        lists = [request.bind(sorted(words)) for words in self.run]
        present = " AND ".join(f"hasAnyTokens({INDEXED}, {words})" for words in lists)
        slop = self.slop
        if column == INDEXED and len(self.run) == 1:
            return present
        if column == INDEXED and not slop and all(len(words) == 1 for words in self.run):
            return f"hasPhrase({INDEXED}, {request.bind(' '.join(min(words) for words in self.run))})"
        found = words_sql(column)
        places = [f"arrayFilter((n, w) -> w IN {words}, arrayEnumerate({found}), {found})" for words in lists]
        if slop:
            reach = len(self.run) + slop
            near = " AND ".join(f"arrayExists(n -> n >= at AND n < at + {reach}, {each})" for each in places)
            return f"{present} AND arrayExists(at -> {near}, arrayConcat({', '.join(places)}))"
        follow = " AND ".join(f"has({each}, at + {step})" for step, each in enumerate(places))
        return f"{present} AND arrayExists(at -> {follow}, {places[0]})"

    @property
    def slop(self) -> int:
        """How many other words may stand among those of a phrase, which may then come in any order."""
        return max(self.term.distance or 0, 0) if self.term.quoted else 0


def _expanded(request: Request, condition: str, term: Term) -> list[str]:
    words = request.column(f"SELECT DISTINCT token FROM {DICTIONARY} WHERE {condition} LIMIT {MAX_EXPANSION + 1}")
    if len(words) > MAX_EXPANSION:
        raise QueryError(f"{term.text} stands for over {MAX_EXPANSION:,} words. Add letters.", term.position)
    return words


def _like(request: Request, pattern: str, term: Term) -> frozenset[str]:
    if pattern.isalnum():
        return frozenset([pattern])
    return frozenset(_expanded(request, f"token LIKE {request.bind(pattern)}", term))


def _similar(request: Request, word: str, term: Term) -> frozenset[str]:
    from rapidfuzz.distance import OSA

    edits = edits_allowed(term)
    # The engine counts a swap of two letters as two edits, so it only narrows the choice.
    close = (
        f"abs(lengthUTF8(token) - {len(word)}) <= {edits} "
        f"AND editDistanceUTF8(token, {request.bind(word)}) <= {2 * edits}"
    )
    candidates = request.column(f"SELECT DISTINCT token FROM {DICTIONARY} WHERE {close}")
    return frozenset(other for other in candidates if OSA.distance(word, other) <= edits)
