"""Reads the rule files of a pack, and says where a mistake in one is."""

import csv
import io
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from hubbub.errors import InputError
from hubbub.text.rules.format import Content, RuleFile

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
