"""What all the SQL of one question shares: the store, the clock and the bound values."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.query.catalog import Catalog, read_catalog
from hubbub.query.periods import Period, from_micros
from hubbub.settings import Settings
from hubbub.store import Store
from hubbub.store.connection import Connection

_PARAMETER = re.compile(r"\{(query\d+):")


class Request:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self.zone = settings.timezone
        self.now = datetime.now(UTC)
        # One connection, while a temporary table is in use.
        self.reader: Store | Connection = store
        # What `Matches` has counted so far, since panels share their totals.
        self.counted: dict[object, Any] = {}
        self._values: dict[str, Any] = {}

    @cached_property
    def catalog(self) -> Catalog:
        return read_catalog(self.store)

    def bind(self, value: str | Sequence[str] | Sequence[int]) -> str:
        """Users' text reaches SQL only through here."""
        name = f"query{len(self._values)}"
        self._values[name] = value if isinstance(value, str) else list(value)
        element = "UInt64" if value and isinstance(value[0], int) else "String"
        return f"{{{name}:{element if isinstance(value, str) else f'Array({element})'}}}"

    def parameters(self, sql: str) -> dict[str, Any]:
        return {name: self._values[name] for name in _PARAMETER.findall(sql)}

    def ask(self, sql: str) -> pa.Table:
        return self.reader.query(sql, self.parameters(sql))

    def rows(self, sql: str) -> list[dict[str, Any]]:
        return list(self.ask(sql).to_pylist(maps_as_pydicts="lossy"))

    def column(self, sql: str) -> list[Any]:
        return list(self.ask(sql)[0].to_pylist())

    def period(self, since: str | None, until: str | None) -> Period:
        return Period.read(since, until, self.zone, self.now)

    def local(self, moment: datetime | int | None) -> datetime | None:
        """A time, or Unix microseconds, in the workspace's zone."""
        moment = from_micros(moment) if isinstance(moment, int) else moment
        return moment and moment.astimezone(ZoneInfo(self.zone))


def one_of(name: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise UsageError(f"{name} must be {', '.join(choices[:-1])} or {choices[-1]}, not {value!r}.")
    return value


def between(name: str, value: int, low: int, high: int) -> int:
    if not isinstance(value, int) or not low <= value <= high:
        raise UsageError(f"{name} must be a whole number from {low:,} to {high:,}.")
    return value
