"""The rule files of a pack, read and checked. docs/packs.md describes them."""

import csv
import io
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NoReturn

import msgspec

from hubbub.analysis import Label, Status
from hubbub.errors import InputError
from hubbub.text.rules.phrases import spellings

# Other parts of hubbub read these.
_NOT_RULES = frozenset(f"{name}.toml" for name in ("queries", "models", "alerts", "dashboards", "sources"))
_PLAINER = {
    "Object contains unknown field": "there is no key",
    "Object missing required field": "this needs the key",
    "Invalid enum value": "this cannot be",
    "Expected": "expected",
    "`object`": "a table",
    "`": "'",
}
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


def read_pack(folder: Path) -> list[RuleFile]:
    files = []
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() == ".csv":
            files.append(_read_dictionary(path))
        elif path.suffix.lower() == ".toml" and path.name not in _NOT_RULES:
            files.append(_read_rules(path))
    return files


def check_other_files(folder: Path) -> None:
    for name in sorted(_NOT_RULES):
        if (folder / name).exists():
            _parse(folder / name, _text(folder / name))


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} line {line}: this is not UTF-8. Save the file as UTF-8.") from None


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        line = found[0] if (found := re.search(r"\d+", place)) else len(text.splitlines())
        raise InputError(f"{path} line {line}: this is not valid TOML: {cause}.") from None


def _read_rules(path: Path) -> RuleFile:
    file = RuleFile(path, _text(path), Content())
    document = _parse(path, file.text)
    if not _fault_in(document):
        file.content = msgspec.convert(document, Content)
        return file
    # The faulty item is the first that is faulty on its own.
    for section, value in document.items():
        for landmarks, part in _items(section, value):
            if fault := _fault_in({section: part}):
                cause, _, place = fault.partition(" - at ")
                key = re.findall(r"unknown field `(.*)`", cause) or re.findall(r"[].]\.(\w+)", place)
                for jargon, plain in _PLAINER.items():
                    cause = cause.replace(jargon, plain)
                file.fail(f"{cause}.", *landmarks, *(name for name in key if name != section))
    file.fail(_fault_in(document))


def _fault_in(document: dict[str, Any]) -> str:
    try:
        msgspec.convert(document, Content)
    except msgspec.ValidationError as error:
        return str(error)
    return ""


def _items(section: str, value: Any) -> Iterator[tuple[list[str], Any]]:
    """Ever more exact parts of a section, each with the landmarks that lead to it."""
    if isinstance(value, dict):
        yield [section], {}
        for name, item in value.items():
            for inner, part in item.items() if section == "entities" and isinstance(item, dict) else ():
                yield [section, name, inner], {name: {inner: part}}
            yield [section, name], {name: item}
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield [f"[[{section}]]"] * (index + 1) if isinstance(item, dict) else [section], [item]
    yield [section], value


def _read_dictionary(path: Path) -> RuleFile:
    text = _text(path)
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    rows = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    entities: dict[str, dict[str, Any]] = {}
    try:
        header = [cell.strip().lower() for cell in next((row for row in rows if any(row)), [])]
        if not {"type", "name"} <= set(header):
            raise csv.Error("the first row must name the columns: type, name and, if you like, aliases")
        columns = [header.index(name) if name in header else -1 for name in ("type", "name", "aliases")]
        for row in filter(any, rows):
            row += [""] * (len(header) + 1 - len(row))
            kind, name, aliases = row[columns[0]].strip(), row[columns[1]].strip(), row[columns[2]]
            if not kind or not name or len(row) > len(header) + 1 or row[-1]:
                raise csv.Error("each row needs a type and a name, and no more cells than the first row")
            entities.setdefault(kind, {}).setdefault(name, []).extend(aliases.split("|") if aliases else ())
    except csv.Error as error:
        raise InputError(f"{path} line {max(rows.line_num, 1)}: {error}.") from None
    return RuleFile(path, "", Content(entities=entities))
