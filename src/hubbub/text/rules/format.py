"""What the rule files of a pack hold. docs/packs.md describes them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NoReturn

import msgspec

from hubbub.analysis import Label, Status
from hubbub.errors import InputError
from hubbub.text.rules.phrases import spellings

# A list, or one string with commas or line breaks between the phrases.
Words = list[str] | str
# A list, or one string with a pattern on each line.
Patterns = list[str] | str
Level = Literal["strongly_negative", "negative", "neutral", "positive", "strongly_positive"]


class _Section(msgspec.Struct, forbid_unknown_fields=True):
    pass


class TopicRule(_Section):
    category: str = ""
    synonyms: Words = ""
    always: Words = ""
    problems: Words = ""


class Cue(_Section):
    """Gives a text, or a fact, the label `name`."""

    name: str
    patterns: Patterns
    also: Patterns = ""
    unless: Patterns = ""
    sentiment: list[Label] = []


class SarcasmCue(Cue):
    certainty: float = 1.0


class StatusCue(Cue):
    name: Status


class FactRule(_Section):
    type: str
    patterns: Patterns
    details: Patterns = ""
    unless: Patterns = ""
    status: Status = "done"
    statuses: bool = True
    needs: list[str] = []
    fallback: bool = False


class FieldRule(_Section):
    name: str
    regex: str = ""
    xpath: str = ""
    jsonpath: str = ""
    within: Literal["text", "raw", "url", "author"] = "text"


class Content(_Section):
    description: str = ""
    language: Literal["", "en", "es", "pt"] = ""
    ignore: Words = ""
    vague: Words = ""
    negations: Words = ""
    contrasts: Words = ""
    entities: dict[str, dict[str, Words]] = {}
    topics: dict[str, TopicRule] = {}
    sentiment: dict[Level, Words] = {}
    filler: dict[Label, Words] = {}
    pronouns: dict[str, Words] = {}
    words: dict[str, Words] = {}
    parts: dict[str, Patterns] = {}
    facts: list[FactRule] = []
    statuses: list[StatusCue] = []
    intents: list[Cue] = []
    noise: list[Cue] = []
    sarcasm: list[SarcasmCue] = []
    fields: list[FieldRule] = []


@dataclass
class RuleFile:
    path: Path
    text: str
    content: Content

    def fail(self, cause: str, *landmarks: str) -> NoReturn:
        """Reports the line of the last landmark, looking for each one after the one before."""
        start = end = 0
        code = re.sub(r"(?m)^[ \t]*#.*", "", self.text)
        for landmark in landmarks:
            if found := re.compile(rf"(?<!\w){re.escape(landmark)}(?!\w)").search(code, end):
                start, end = found.span()
        line = code.count("\n", 0, start) + 1
        raise InputError(f"{self.path} line {line}: {cause}") from None


def listed(words: Words) -> list[str]:
    phrases = words.replace("\n", ",").split(",") if isinstance(words, str) else words
    return [phrase for given in phrases if (phrase := given.strip())]


def spelt_out(words: Words) -> list[str]:
    return [spelling for phrase in listed(words) for spelling in spellings(phrase)]


def lines(patterns: Patterns) -> list[str]:
    given = patterns.splitlines() if isinstance(patterns, str) else patterns
    return [pattern for line in given if (pattern := line.strip())]
