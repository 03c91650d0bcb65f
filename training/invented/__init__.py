"""Invented texts, written and labelled by a language model, of kinds that the public sets lack.

A line is `language | labels | text`. The labels are a sentiment (+, - or =), `c` for a complaint and `i` for irony.
In reviews, [+words] marks a topic and its sentiment; in news, {p words} marks a name and its type.
"""

import re
from pathlib import Path

from benchmarks.labelled import Row

_SENTIMENTS = {"-": "negative", "=": "neutral", "+": "positive"}
_TYPES = {"p": "person", "o": "organization", "l": "place", "x": "product", "e": "event"}
_MARK = re.compile(r"\[([-=+])([^\]]+)\]|\{([polxe]) ([^}]+)\}")


def invented_rows(name: str) -> list[Row]:
    lines = (Path(__file__).parent / f"{name}.txt").read_text("utf-8").splitlines()
    return [_row(*line.split(" | ")) for line in lines if not line.startswith("#")]


def _row(lang: str, labels: str, marked: str) -> Row:
    row: Row = {"lang": lang, "label": _SENTIMENTS[labels[0]], "complaint": "c" in labels, "irony": "i" in labels}
    text, read = "", 0
    targets, entities = [], []
    for mark in _MARK.finditer(marked):
        text += marked[read : mark.start()]
        words, read = mark[2] or mark[4], mark.end()
        span = {"start": len(text), "end": len(text) + len(words), "text": words}
        if mark[1]:
            targets.append(span | {"label": _SENTIMENTS[mark[1]]})
        else:
            entities.append(span | {"type": _TYPES[mark[3]]})
        text += words
    return row | {"text": text + marked[read:], "targets": targets, "entities": entities}
