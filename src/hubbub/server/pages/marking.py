"""Cuts a text into runs, so that overlapping marks can be drawn without building any HTML."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from hubbub.analysis import TITLE
from hubbub.query.syntax import clause
from hubbub.server.pages.view import address
from hubbub.server.pages.wording import words

_OPINION_REACH = 200
_PAGES = {"organization": "/company", "company": "/company", "person": "/person"}
_VALUES = ("money", "percent", "date", "url")


class Mark(NamedTuple):
    start: int
    end: int
    style: str
    note: str = ""
    link: str = ""


class Run(NamedTuple):
    text: str
    style: str
    note: str
    link: str


def runs(text: str, marks: Iterable[Mark]) -> Iterator[Run]:
    starting: dict[int, list[Mark]] = defaultdict(list)
    cuts = {0, len(text)}
    for mark in marks:
        if 0 <= mark.start < mark.end <= len(text):
            starting[mark.start].append(mark)
            cuts |= {mark.start, mark.end}
    active: list[Mark] = []
    for start, end in pairwise(sorted(cuts)):
        active = [mark for mark in active if mark.end > start] + starting[start]
        yield Run(
            text[start:end],
            " ".join(dict.fromkeys(mark.style for mark in active)),
            "; ".join(dict.fromkeys(mark.note for mark in active if mark.note)),
            next((mark.link for mark in active if mark.link), ""),
        )


def highlighted(text: str, spans: Sequence[Sequence[int]] | None) -> Iterator[Run]:
    return runs(text, (Mark(start, end, "match") for start, end in spans or ()))


def name_page(name: str, kind: str, ticker: str | None = "") -> str:
    """Where to read more about an entity, a topic or a kind of fact."""
    if kind in _VALUES:
        return ""
    page = "/company" if ticker and not name.startswith("$") else _PAGES.get(kind)
    return address(page, name=name) if page else address("/discover", f=clause(kind, name))


def marked(signal: dict[str, Any], part: str) -> Iterator[Run]:
    """The `title` or `text` of a stored signal, with its facts, entities, topics and opinions."""
    text: str = signal[part]

    def here(name: str) -> list[dict[str, Any]]:
        return [row for row in signal.get(name, ()) if (row["paragraph"] == TITLE) == (part == "title")]

    marks = []
    for fact in here("facts"):
        if fact["type"] != "action" and (start := text.find(fact["sentence_text"])) >= 0:
            marks.append(Mark(start, start + len(fact["sentence_text"]), "fact", words(fact["type"])))
    for entity in here("entities"):
        if link := name_page(entity["name"], entity["type"], entity["ticker"]):
            note = f"{words(entity['type'])}: {entity['name']}"
            marks.append(Mark(entity["char_start"], entity["char_end"], "entity", note, link))
    for topic in here("topics"):
        start, feeling = topic["char_start"], topic["sentiment"]
        note, link = f"Topic: {topic['topic_group']}, {feeling}", name_page(topic["topic_group"], "group")
        marks.append(Mark(start, topic["char_end"], f"topic {feeling}", note, link))
        if topic["opinion"]:
            reach = (max(start - _OPINION_REACH, 0), start + _OPINION_REACH)
            found = re.compile(re.escape(topic["opinion"])).finditer(text, *reach)
            if spans := sorted((abs(each.start() - start), *each.span()) for each in found):
                marks.append(Mark(*spans[0][1:], f"opinion {feeling}", f"Opinion of {topic['text']}"))
    for opinion in here("opinions"):
        marks.append(Mark(opinion["char_start"], opinion["char_end"], "opinion", f"Opinion: {opinion['sentiment']}"))
    return runs(text, marks)
