"""Finds the columns of a user's list by their headings."""

import re
from collections.abc import Sequence

from hubbub.errors import InputError, UsageError
from hubbub.resolve.spelling import folded

_ALIAS_SEPARATORS = re.compile(r"[|;]")
ALIAS_HEADINGS = ("alias(es)?|aka|also known as|(other|alternative|former|short) names?|synonyms?",)


def find_column(header: Sequence[str], patterns: Sequence[str], chosen: str = "") -> int | None:
    """The column that the user chose, or else the first to match the earliest pattern."""
    headings = [folded(heading) for heading in header]
    if chosen:
        if folded(chosen) not in headings:
            raise UsageError(f"There is no column {chosen!r}. The columns are: {', '.join(header)}.")
        return headings.index(folded(chosen))
    matches = (index for pattern in patterns for index, name in enumerate(headings) if re.fullmatch(pattern, name))
    return next(matches, None)


def needed_column(header: Sequence[str], patterns: Sequence[str], what: str, chosen: str = "") -> int:
    if (index := find_column(header, patterns, chosen)) is None:
        raise InputError(f"No column holds {what}. The columns are: {', '.join(header) or 'none'}.")
    return index


def cell(row: Sequence[str], index: int | None) -> str:
    return "" if index is None else " ".join(row[index].split())


def aliases(row: Sequence[str], index: int | None) -> list[str]:
    return [alias.strip() for alias in _ALIAS_SEPARATORS.split(cell(row, index)) if alias.strip()]
