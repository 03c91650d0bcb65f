"""Paths into a record: JSONPath (RFC 9535), or the plain dotted names that `hubbub inspect` shows."""

import re
from collections.abc import Iterator
from typing import Any

from hubbub.errors import InputError, UsageError
from hubbub.sources.tables.names import field_name
from hubbub.sources.tables.objects import without_numbered_level


class FieldPath:
    """A plain name ignores letter case and passes through lists, and its `*` stands for any key."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_plain = not text.startswith(("$.", "$[")) and text != "$" and "[*]" not in text
        self._steps = text.split(".")
        if not self.is_plain:
            import jsonpath_rfc9535 as jsonpath

            self._failures = (jsonpath.JSONPathError, RecursionError)
            try:
                self._query = jsonpath.compile(text if text.startswith("$") else f"$.{text}")
            except jsonpath.JSONPathError as error:
                raise UsageError(
                    f"{text!r} is not JSONPath ({error}). Put unusual keys in brackets: $['first name']."
                ) from None
            # `$.user.name` is by far the commonest form, and needs no engine.
            is_simple = self._steps[0] == "$" and all(map(str.isidentifier, self._steps[1:]))
            self._keys = self._steps[1:] if is_simple else None

    @property
    def name(self) -> str:
        """Its keys alone, as in `user.name`."""
        keys = re.findall(r"""\.(\w+)|\[['"](.*?)['"]\]""", self.text)
        return self.text if self.is_plain else ".".join(dotted or quoted for dotted, quoted in keys)

    def find(self, record: Any) -> list[Any]:
        if self.is_plain:
            is_one_key = isinstance(record, dict) and self.text in record
            return [record[self.text]] if is_one_key else list(_walk(record, self._steps))
        if self._keys is not None:
            for key in self._keys:
                if not isinstance(record, dict) or key not in record:
                    return []
                record = record[key]
            return [record]
        try:
            return list(self._query.find(record).values())
        except self._failures as error:
            raise InputError(f"{self.text} cannot be applied: {error}") from None

    def values(self, record: Any) -> list[Any]:
        """The matches without nulls, and with lists spread out."""
        return list(_spread(self.find(record)))

    def first(self, record: Any) -> Any:
        return next(_spread(self.find(record)), None)


def _spread(values: list[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list):
            yield from _spread(value)
        elif value is not None and value != "":
            yield value


def _walk(value: Any, steps: list[str]) -> Iterator[Any]:
    if not steps:
        yield value
        return
    step, rest = steps[0], steps[1:]
    if isinstance(value, dict) and step in value:
        yield from _walk(value[step], rest)
    elif isinstance(value := without_numbered_level(value), list):
        for item in value:
            yield from _walk(item, rest if step == "*" else steps)
    elif isinstance(value, dict):
        for key, item in value.items():
            if step == "*" or field_name(str(key)) == field_name(step):
                yield from _walk(item, rest)
