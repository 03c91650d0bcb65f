"""Where a query's words are in a text, and the part of a long text that shows them best."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from hubbub.query.words import Wording, find_words

SNIPPET_LENGTH = 320
_LEAD = 60


def highlights(text: str, wordings: Sequence[Wording]) -> list[list[int]]:
    """Starts and ends in code points: in order, and not overlapping."""
    words = find_words(text) if wordings else []
    spans = []
    for wording in wordings:
        if not wording.run and wording.term.text.strip() and not wording.term.pattern:
            spans += [found.span() for found in re.finditer(re.escape(wording.term.text), text)]
        for run in [(one,) for one in wording.run] if wording.slop else filter(None, [wording.run]):
            spans += [
                (words[at][1], words[at + len(run) - 1][2])
                for at in range(len(words) - len(run) + 1)
                if words[at][0] in run[0] and all(words[at + n][0] in one for n, one in enumerate(run))
            ]
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged


def snippet(text: str, wordings: Sequence[Wording]) -> tuple[str, list[list[int]]]:
    """The stretch with the most highlights, and their offsets within it."""
    marks = highlights(text, wordings)
    if len(text) <= SNIPPET_LENGTH:
        return text, marks
    starts = [start for start, _ in marks]
    reach = SNIPPET_LENGTH - _LEAD
    best = max(starts, key=lambda at: bisect_left(starts, at + reach) - bisect_left(starts, at), default=0)
    start = max(0, min(best - _LEAD, len(text) - SNIPPET_LENGTH))
    if start:
        start = text.find(" ", start, best) + 1 or start
    end = start + SNIPPET_LENGTH
    if end < len(text):
        end = max(text.rfind(" ", end - _LEAD, end), 0) or end
    shift = bool(start) - start
    inside = [[low + shift, min(high, end) + shift] for low, high in marks if start <= low < end]
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text)), inside
