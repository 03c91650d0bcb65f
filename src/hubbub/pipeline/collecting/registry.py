"""Adding, pausing and removing sources."""

import dataclasses
import logging
import re
import time
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from msgspec.structs import replace

from hubbub.errors import NotFoundError, UsageError
from hubbub.pipeline.collecting.saved import PROGRESS, SOURCES, Progress, Source
from hubbub.sources import plugins, secrets
from hubbub.sources.context import Context
from hubbub.sources.reader import Reader, ReaderSettings
from hubbub.store import Store

_NAME = re.compile(r"\w[\w.-]{0,79}")
_PASSWORD_IN_URL = re.compile(r"[a-z][\w+.-]*://[^/\s:]*:[^/\s]+@", re.IGNORECASE)
log = logging.getLogger("hubbub")


def open_reader(kind: str, values: Mapping[str, Any], context: Context) -> Reader[Any]:
    reader = plugins.reader_class(kind)
    secrets.remember_url_secrets(values["target"])
    return reader(plugins.checked(reader.Settings, values, kind), context)


def prepared(
    kind: str, values: Mapping[str, Any], name: str | None, context: Context
) -> list[tuple[str, ReaderSettings]]:
    """Checks what the user gave, and lets the reader turn it into sources, each with a hint for its name."""
    if name is not None and not _NAME.fullmatch(name):
        raise UsageError("A source's name has up to 80 letters, digits, dots, hyphens and underscores.")
    if not context.trusted:
        _require_harmless(kind, values)
    if any(isinstance(value, str) and _PASSWORD_IN_URL.match(value) for value in values.values()):
        raise UsageError(
            "That address holds a password, which would be stored. Put it in an environment variable, "
            f"and name the variable: `hubbub add {kind} --help` shows how."
        )
    found = open_reader(kind, values, context).prepare()
    return list(found.items()) if isinstance(found, dict) else [("", settings) for settings in found]


def _require_harmless(kind: str, values: Mapping[str, Any]) -> None:
    described = plugins.describe(kind)
    if described.owner_only:
        raise UsageError(f"Only the local owner can add a {kind} source, with `hubbub add {kind}`.")
    for setting in described.settings:
        if setting.owner_only and setting.name in values:
            raise UsageError(f"Only the local owner can set {setting.name}, with `hubbub add {kind}`.")


def save(
    store: Store, kind: str, found: list[tuple[str, ReaderSettings]], name: str | None, trusted: bool
) -> list[str]:
    """Returns the names. Adding what is already there changes its settings and keeps its cursor."""
    reader = plugins.reader_class(kind)
    with store.lock("sources"):
        sources = store.state.all(SOURCES, Source)
        twins = {_identity(reader, source.settings): taken for taken, source in sources.items() if source.kind == kind}
        changed: dict[str, Source] = {}
        for hint, settings in found:
            given = settings.model_dump(mode="json", exclude_unset=True)
            identity = _identity(reader, given)
            if name and len(found) == 1:
                own = name
            else:
                proposals = _names(kind, settings.target, f"{name or ''} {hint}")
                own = twins.get(identity) or next(free for free in proposals if free not in sources)
            old = sources.get(own)
            if old and (old.kind != kind or (old.trusted and not trusted)):
                raise UsageError(f"There is already a source named {own}. Remove it, or choose another name.")
            source = Source(kind, given, uuid4().hex, trusted, own == name, touched=time.time(), shared=reader.shared)
            if old and _identity(reader, old.settings) == identity:
                source = replace(source, key=old.key, settings=old.settings | given, named=old.named or source.named)
            sources[own] = changed[own] = source
            twins[identity] = own
        if changed:
            store.state.put_many(SOURCES, changed)
    return list(changed)


def _identity(reader: type[Reader[Any]], given: Mapping[str, Any]) -> str:
    fields = reader.Settings.model_fields
    return repr(
        [
            (name, value)
            for name, value in sorted(given.items())
            if name not in ("every", "tag", *reader.adjustable)
            and not name.endswith("_env")
            and (name not in fields or value != fields[name].default)
        ]
    )


def _names(kind: str, target: str, hint: str) -> Iterator[str]:
    """Ever longer proposals. None holds an address's query, where a token may be."""
    if target.startswith(("http://", "https://")):
        url = urlsplit(target)
        host = (url.hostname or kind).removeprefix("www.")
        proposals = [host, f"{host} {url.path}"]
    elif target.startswith("/") or "://" in target:
        proposals = [target.partition("?")[0].rstrip("/").rpartition("/")[2]]
    else:
        proposals = [f"{kind} {target}"]
    names = [_slug(proposal) or kind for proposal in ([hint] if _slug(hint) else proposals)]
    yield from names
    yield from (f"{names[-1]}-{number}" for number in count(2))


def _slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text.lower())[:60].strip(".-")


def change(store: Store, name: str, **changes: Any) -> None:
    with store.lock("sources"):
        store.state.put(SOURCES, name, replace(find(store, name), **changes))


def remove(store: Store, name: str, context: Context) -> None:
    with store.lock("sources"):
        source = find(store, name)
        store.state.delete(SOURCES, name)
        seats = [key for key in store.state.all(PROGRESS, Progress) if key.startswith(source.key)]
        store.state.put_many(PROGRESS, dict.fromkeys([source.key, *seats]))
    try:
        open_reader(source.kind, source.settings, dataclasses.replace(context, trusted=source.trusted)).retire()
    except Exception as error:  # a source must be removable even when its service or plugin is gone
        log.warning("%s is removed, but could not tidy up: %s", name, secrets.masked(str(error)))


def find(store: Store, name: str) -> Source:
    if (source := store.state.get(SOURCES, name, Source)) is None:
        raise NotFoundError(f"There is no source named {name!r}. `hubbub source list` shows them.")
    return source
