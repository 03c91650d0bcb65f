"""Finds readers and enrichers by entry point, and describes and checks their settings."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

import msgspec
from pydantic import BaseModel, ValidationError

from hubbub.errors import HubbubError, UsageError
from hubbub.settings import describe_faults
from hubbub.sources.enricher import Enricher
from hubbub.sources.reader import OwnerOnly, Reader

M = TypeVar("M", bound=BaseModel)


class Setting(msgspec.Struct):
    name: str
    # string, duration, integer, number, boolean, array (of strings) or object (names to strings)
    type: str
    description: str
    default: Any
    required: bool
    choices: list[str]
    owner_only: bool


class Kind(msgspec.Struct):
    kind: str
    description: str
    # Only `hubbub add` and Python can add it, not the HTTP API.
    owner_only: bool
    settings: list[Setting]


@cache
def _points(group: str) -> dict[str, EntryPoint]:
    return {point.name: point for point in sorted(entry_points(group=group), key=lambda point: point.name)}


def _load(group: str, name: str, base: type, what: str) -> Any:
    if name not in _points(group):
        raise UsageError(f"There is no {what} {name!r}. Choose from {', '.join(_points(group))}.")
    try:
        found = _points(group)[name].load()
    except Exception as error:
        raise HubbubError(f"The {what} {name!r} cannot be loaded: {error!r}.") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise HubbubError(f"The {what} {name!r} must be a subclass of {base.__name__}.")
    return found


def reader_kinds() -> list[str]:
    return list(_points("hubbub.readers"))


def reader_class(kind: str) -> type[Reader[Any]]:
    found: type[Reader[Any]] = _load("hubbub.readers", kind, Reader, "kind of source")
    return found


def enricher_names() -> list[str]:
    return list(_points("hubbub.enrichers"))


def enricher_class(name: str) -> type[Enricher[Any]]:
    found: type[Enricher[Any]] = _load("hubbub.enrichers", name, Enricher, "enricher")
    return found


def checked(model: type[M], values: Mapping[str, Any], whose: str) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{whose}: {describe_faults(error).removeprefix(': ')}") from None


def describe(kind: str) -> Kind:
    reader = reader_class(kind)
    summary = (reader.__doc__ or kind).strip().splitlines()[0]
    return Kind(kind, summary, reader.owner_only, describe_settings(reader.Settings))


def describe_settings(model: type[BaseModel]) -> list[Setting]:
    settings = []
    for name, schema in model.model_json_schema(by_alias=False)["properties"].items():
        field = model.model_fields[name]
        shape = next((option for option in schema.get("anyOf", ()) if option.get("type") != "null"), schema)
        kind, default = shape.get("type", "string"), schema.get("default")
        if shape.get("format") == "duration":
            kind, default = "duration", _spelt(default) if isinstance(default, int | float) else default
        choices = [str(choice) for choice in shape.get("enum", ())]
        # In `SecretVariable | None`, the mark stays inside the annotation.
        owner_only = OwnerOnly in field.metadata or OwnerOnly.__name__ in repr(field.annotation)
        settings.append(Setting(name, kind, field.description or "", default, field.is_required(), choices, owner_only))
    return settings


def _spelt(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds and seconds % size == 0:
            return f"{seconds / size:g}{unit}"
    return f"{seconds:g}s"
