"""The search language: Lucene's syntax, in which links, times and negative numbers need no escapes.

NOT binds tightest, then AND, then OR, then mere spaces: `late OR delayed -bus` is `(late OR delayed) AND NOT bus`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hubbub.errors import UsageError

MAX_LENGTH = 20_000
MAX_DEPTH = 40

_QUOTED = r"""(?:"(?:\\.|[^"\\])*"|[“„](?:\\.|[^"“”\\])*["“”])"""
_PHRASE = re.compile(_QUOTED, re.DOTALL)
_WORD = re.compile(r'(?:\\.|[^\s()"“„~^\\]|[~^](?![\d.]*(?:[\s()^]|$)))+', re.DOTALL)
_FIELD = re.compile(r"((?:[^\W\d]|\\.)(?:[\w.-]|\\.)*):(?!//)\s*", re.DOTALL)
_BOUND = rf'({_QUOTED}|[^\s\]}}"]+)'
_RANGE = re.compile(rf"([\[{{])\s*{_BOUND}\s+TO\s+{_BOUND}\s*([\]}}])", re.IGNORECASE)
_COMPARISON = re.compile(r"([<>])(=?)\s*")
_SUFFIXES = re.compile(r"(?:~(\d{0,3})(?:\.\d+)?)?(?:\^(\d{1,6}(?:\.\d+)?))?")
_OPERATORS = {
    "AND": re.compile(r"(?:AND|&&)(?=[\s(\"]|$)"),
    "OR": re.compile(r"(?:OR|\|\|)(?=[\s(\"]|$)"),
    "NOT": re.compile(r"NOT(?=[\s(\"]|$)|[-!](?=[^\s)!-])"),
    "+": re.compile(r"\+(?=[^\s)+])"),
}
_PLAIN_VALUE = re.compile(r"(?!(?:AND|OR|NOT)$)\w+")


class QueryError(UsageError):
    """`position` counts characters from 1."""

    def __init__(self, cause: str, position: int = 0) -> None:
        super().__init__(f"At position {position} of the query: {cause}" if position else cause)
        self.position = position


@dataclass(frozen=True)
class Term:
    # Empty for the words of the title and text.
    field: str
    text: str
    position: int
    quoted: bool = False
    # With wildcards, the text as a pattern for SQL's LIKE.
    pattern: str = ""
    # After `~`: edits for a word (-1 to go by its length), or other words among those of a phrase.
    distance: int | None = None
    boost: float = 1.0


@dataclass(frozen=True)
class Range:
    field: str
    low: str | None
    high: str | None
    with_low: bool
    with_high: bool
    position: int


@dataclass(frozen=True)
class Not:
    part: "Node"


@dataclass(frozen=True)
class And:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Node", ...]


Node = Term | Range | Not | And | Or


def parse(query: str) -> Node:
    if len(query) > MAX_LENGTH:
        raise QueryError(f"A query may have {MAX_LENGTH:,} characters at most.")
    parser = _Parser(query.encode(errors="replace").decode())
    node = parser.sequence("", 0)
    if parser.peek():
        raise parser.fault("this ) closes nothing.")
    return node


def leaves(node: Node, wanted: bool = True) -> Iterator[tuple[Term | Range, bool]]:
    """Each term and range, and whether the query asks for it rather than against it."""
    if isinstance(node, Not):
        yield from leaves(node.part, not wanted)
    elif isinstance(node, And | Or):
        for part in node.parts:
            yield from leaves(part, wanted)
    else:
        yield node, wanted


def quoted(value: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'


def clause(field: str, value: object) -> str:
    """The query that selects one value of a field, whatever characters either holds."""
    text = str(value)
    name = re.sub(r"^[\d.]|[^\w.]", r"\\\g<0>", field)
    return f"{name}:{text if _PLAIN_VALUE.fullmatch(text) else quoted(text)}"


def all_of(*queries: str) -> str:
    parts = [query.strip() for query in queries if query.strip()]
    if len(parts) == 1:
        return parts[0]
    for part in parts:
        parse(part)  # a stray bracket must not reach into its neighbour
    return " AND ".join(f"({part})" for part in parts)


def joined_filters(filters: Sequence[str]) -> dict[str, str]:
    """One query for each field that is filtered: any of its values, but none of those excluded."""
    wanted: dict[str, list[str]] = {}
    others: dict[str, list[str]] = {}
    for text in filter(str.strip, filters):
        found = list(leaves(parse(text)))
        field = " ".join(sorted({leaf.field.lower() for leaf, _ in found}))
        offers_a_value = field and all(asked for _, asked in found)
        (wanted if offers_a_value else others).setdefault(field, []).append(text.strip())
    either = {
        field: " OR ".join(f"({text})" for text in texts) if len(texts) > 1 else texts[0]
        for field, texts in wanted.items()
    }
    return {field: all_of(either.get(field, ""), *others.get(field, ())) for field in wanted | others}


def with_filters(query: str, filters: Sequence[str]) -> str:
    return all_of(query, *joined_filters(filters).values())


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL)


def _bound(text: str) -> str | None:
    return None if text == "*" else _unescaped(text[1:-1] if _PHRASE.fullmatch(text) else text)


def _like_pattern(word: str) -> str:
    """A question mark is a wildcard only inside a word: in `why?` it is punctuation."""
    pieces = re.findall(r"\\.|(?<=\w)\?+(?=[\w*])|.", word, re.DOTALL)
    wild = [piece == "*" or piece[0] == "?" for piece in pieces]
    if "*" not in pieces and not re.search(r"\w\?+\w+$", word):
        return ""
    return "".join(
        piece.replace("*", "%").replace("?", "_") if is_wild else re.sub(r"[%_\\]", r"\\\g<0>", piece[-1])
        for piece, is_wild in zip(pieces, wild, strict=True)
    )


class _Parser:
    def __init__(self, query: str) -> None:
        self._query, self._at = query, 0

    def fault(self, cause: str, at: int | None = None) -> QueryError:
        return QueryError(cause, (self._at if at is None else at) + 1)

    def peek(self) -> str:
        while self._query[self._at : self._at + 1].isspace():
            self._at += 1
        return self._query[self._at : self._at + 1]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._query, self._at):
            self._at = found.end()
        return found

    def _operator(self, name: str) -> bool:
        return bool(self.peek() and self._take(_OPERATORS[name]))

    def sequence(self, field: str, depth: int) -> Node:
        parts = []
        while self.peek() not in ("", ")"):
            parts.append(self._either(field, depth))
        return parts[0] if len(parts) == 1 else And(tuple(parts))

    def _either(self, field: str, depth: int) -> Node:
        parts = [self._both(field, depth)]
        while self._operator("OR"):
            parts.append(self._both(field, depth))
        return parts[0] if len(parts) == 1 else Or(tuple(parts))

    def _both(self, field: str, depth: int) -> Node:
        parts = [self._signed(field, depth)]
        while self._operator("AND"):
            parts.append(self._signed(field, depth))
        return parts[0] if len(parts) == 1 else And(tuple(parts))

    def _signed(self, field: str, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise self.fault(f"a query may nest {MAX_DEPTH} deep at most.")
        self.peek()
        negative_number = field and re.match(r"-\.?\d", self._query[self._at : self._at + 3])
        if not negative_number and self._operator("NOT"):
            return Not(self._signed(field, depth + 1))
        self._operator("+")
        start = self._at
        if self._operator("AND") or self._operator("OR"):
            raise self.fault(f"{self._query[start : self._at]} needs something on each side.", start)
        named = self._take(_FIELD)
        return self._value(_unescaped(named[1]) if named else field, start, depth)

    def _value(self, field: str, start: int, depth: int) -> Node:
        first, opened = self.peek(), self._at
        if first == "(":
            self._at += 1
            node = self.sequence(field, depth + 1)
            if not self.peek():
                raise self.fault("this ( is never closed.", opened)
            if node == And(()):
                raise self.fault("these brackets are empty.", opened)
            self._at += 1
            self._take(_SUFFIXES)
            return node
        if field and first in ("[", "{"):
            if not (span := self._take(_RANGE)):
                raise self.fault("write a range as [1 TO 5], with * for an open end.")
            return Range(field, _bound(span[2]), _bound(span[3]), span[1] == "[", span[4] == "]", start + 1)
        if field and (sign := self._take(_COMPARISON)):
            bound = self._term(field, start).text
            low, high = (bound, None) if sign[1] == ">" else (None, bound)
            return Range(field, low, high, bool(sign[2]), bool(sign[2]), start + 1)
        return self._term(field, start)

    def _term(self, field: str, start: int) -> Term:
        if phrase := self._take(_PHRASE):
            text, pattern = _unescaped(phrase[0][1:-1]), ""
        elif word := self._take(_WORD):
            text, pattern = _unescaped(word[0]), _like_pattern(word[0])
        elif self.peek() in ('"', "“", "„"):
            raise self.fault("this quotation mark is never closed.")
        else:
            raise self.fault(f"a value for {field} should be here." if field else "a word should be here.")
        suffixes = self._take(_SUFFIXES)
        distance, boost = suffixes.groups() if suffixes else (None, None)
        edits = None if distance is None else int(distance or -1)
        return Term(field, text, start + 1, bool(phrase), pattern, edits, float(boost or 1))
