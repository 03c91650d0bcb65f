"""Runs parsed patterns on spelt sentences."""

import re
from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import count
from operator import or_
from typing import NamedTuple

from hubbub.text.rules.alphabet import Alphabet
from hubbub.text.rules.patterns import Part

_MOST_NEEDS = 4


class Match(NamedTuple):
    """Counts words of the spelt sentence."""

    first: int
    stop: int
    roles: dict[str, tuple[int, int]]


class Pattern:
    def __init__(self, part: Part, alphabet: Alphabet) -> None:
        self._source = part.regex
        self.needs = sorted(set(part.needs), key=alphabet.frequency_of)[:_MOST_NEEDS]

    @cached_property
    def _compiled(self) -> tuple[re.Pattern[str], list[str]]:
        """Compiled when first needed, since most patterns never are on a few texts."""
        roles = re.findall(r"\(\?P<(\w+)>", self._source)
        numbers = count()
        return re.compile(re.sub(r"\(\?P<\w+>", lambda _: f"(?P<r{next(numbers)}>", self._source)), roles

    def can_match(self, present: set[str]) -> bool:
        return not any(map(present.isdisjoint, self.needs))

    def occurs(self, spelt: str) -> bool:
        return self._compiled[0].search(spelt) is not None

    def matches(self, spelt: str) -> Iterator[Match]:
        regex, roles = self._compiled
        for match in regex.finditer(spelt):
            spans = zip(roles, match.regs[1:], strict=True)
            found = {role: (start // 2, end // 2) for role, (start, end) in spans if end > start}
            if match.end() > match.start():
                yield Match(match.start() // 2, match.end() // 2, found)


class PatternIndex:
    """Finds the few patterns that could match a sentence without trying each.

    Each need of each pattern has a bit: first the first need of all the patterns, then the second, and so on.
    """

    def __init__(self, patterns: list[Pattern]) -> None:
        self.patterns = patterns
        self._met_by: dict[str, int] = {}
        self._always_met = (1 << _MOST_NEEDS * len(patterns)) - 1
        for number, pattern in enumerate(patterns):
            for row, codes in enumerate(pattern.needs):
                bit = 1 << (row * len(patterns) + number)
                self._always_met ^= bit
                for code in codes:
                    self._met_by[code] = self._met_by.get(code, 0) | bit

    def candidates(self, present: set[str]) -> list[int]:
        """Their numbers, in order."""
        possible = met = reduce(or_, filter(None, map(self._met_by.get, present)), self._always_met)
        for row in range(1, _MOST_NEEDS):
            possible &= met >> row * len(self.patterns)
        numbers = []
        while possible:
            numbers.append((possible & -possible).bit_length() - 1)
            possible &= possible - 1
        return numbers
