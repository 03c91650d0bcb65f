"""Queries with a name: a workspace's own, and those that its packs bring."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import msgspec

from hubbub.errors import HubbubError

Kind = Literal["search", "top", "timeline", "map", "measure", "correlate", "related", "facts", "week", "sql"]
STATE_KIND = "saved_query"
PACK_FILES = {"queries.toml": "search", "models.toml": "measure"}


class SavedQuery(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    name: str
    kind: Kind
    # The keyword arguments of the operation that `kind` names.
    arguments: dict[str, Any]
    description: str = ""
    # `workspace`, or the name of the pack that brings it.
    origin: str = "workspace"


def pack_queries(packs: Iterable[Path]) -> dict[str, SavedQuery]:
    """The later pack wins."""
    found: dict[str, SavedQuery] = {}
    for pack in packs:
        for file, usual_kind in PACK_FILES.items():
            if (pack / file).exists():
                found |= _read(pack / file, usual_kind)
    return found


def _read(path: Path, usual_kind: str) -> dict[str, SavedQuery]:
    try:
        tables = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), dict[str, dict[str, Any]])
        return {
            name: msgspec.convert(
                {
                    "name": name,
                    "kind": table.pop("kind", usual_kind),
                    "description": table.pop("description", ""),
                    "arguments": msgspec.to_builtins(table),
                    "origin": path.parent.name,
                },
                SavedQuery,
            )
            for name, table in tables.items()
        }
    except (ValueError, msgspec.ValidationError) as error:
        raise HubbubError(f"{path} must hold a table for each query: {error}") from None
