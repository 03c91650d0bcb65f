"""Saved queries."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from inspect import signature
from typing import Any, get_args

import msgspec

from hubbub.errors import NotFoundError, UsageError
from hubbub.query.saved import STATE_KIND, Kind, SavedQuery
from hubbub.query.syntax import all_of, parse
from hubbub.table import Table, to_json
from hubbub.workspace.measuring import Measuring
from hubbub.workspace.operation import operation

_NAME = re.compile(r"\w[\w.-]{0,99}( [\w.-]{1,99}){0,9}")
# The most rows that each kind of query gives, where that is otherwise fewer.
_MOST_ROWS = {"search": 100_000, "top": 100_000, "map": 100_000, "facts": 100_000, "related": 1_000}


class Saving(Measuring):
    def _checked(self, kind: str, arguments: dict[str, Any]) -> tuple[Callable[..., Table], dict[str, Any]]:
        if kind not in get_args(Kind):
            raise UsageError(f"The kind of a query is one of {', '.join(get_args(Kind))}, not {kind!r}.")
        method = getattr(self, "map_cells" if kind == "map" else kind)
        parameters = signature(method).parameters
        for name, parameter in parameters.items():
            if parameter.default is parameter.empty and arguments.get(name) is None:
                raise UsageError(f"A query of the kind {kind} needs the argument {name}.")
        checked = {}
        for name, value in arguments.items():
            if name not in parameters:
                raise UsageError(f"A query of the kind {kind} takes {', '.join(parameters)}, but not {name}.")
            listed = [value] if (kind, name) == ("measure", "by") and isinstance(value, str) else value
            try:
                if value is not None:
                    checked[name] = msgspec.convert(listed, parameters[name].annotation, strict=False)
            except msgspec.ValidationError as error:
                raise UsageError(f"The argument {name} is wrong: {error}.") from None
        return method, checked

    @operation("write", "PUT /api/queries/{name}")
    def save_query(self, name: str, kind: Kind, arguments: dict[str, Any], description: str = "") -> SavedQuery:
        """Keeps a query under a name, in place of any that had it. A saved measure is a model for formulas."""
        from hubbub.query.models import FUNCTIONS

        if not _NAME.fullmatch(name):
            raise UsageError("A query's name is made of letters, digits, spaces, and _ - or . after the first.")
        _, arguments = self.create()._checked(kind, arguments)
        saved = SavedQuery(name=name, kind=kind, arguments=arguments, description=description)
        # Its fields may not have arrived yet, so only its form is checked.
        parse(arguments.get("q", ""))
        self._request().period(arguments.get("since"), arguments.get("until"))
        if kind == "measure" and name.lower() in FUNCTIONS:
            raise UsageError(f"{name} is a function of formulas. Give the measure another name.")
        for formula in ("expression", "a", "b"):
            if formula in arguments:
                self._expression(arguments[formula], saved)
        self.store.state.put(STATE_KIND, name, saved)
        return saved

    @operation("read", "GET /api/queries")
    def saved_queries(self) -> Table:
        """The workspace's saved queries and those of its packs. Each one's `arguments` are given as JSON."""
        from hubbub.query.results import TEXT, table_of

        rows = (
            msgspec.structs.asdict(saved) | {"arguments": to_json(saved.arguments)}
            for _, saved in sorted(self._saved().items())
        )
        return table_of(rows, dict.fromkeys(("name", "kind", "description", "arguments", "origin"), TEXT), {})

    @operation("read", "GET /api/queries/{name}")
    def saved_query(self, name: str) -> SavedQuery:
        """One saved query's definition."""
        saved = self._saved()
        if name not in saved:
            close = get_close_matches(name, saved, 1)
            advice = f"Did you mean {close[0]}?" if close else "`hubbub query list` shows them."
            raise NotFoundError(f"There is no saved query {name!r}. {advice}")
        return saved[name]

    @operation("write", "DELETE /api/queries/{name}")
    def delete_query(self, name: str) -> None:
        """Removes a saved query."""
        if self.store.state.get(STATE_KIND, name, SavedQuery) is None:
            raise UsageError(f"{name} comes with the pack {self.saved_query(name).origin}, and goes with it.")
        self.store.state.delete(STATE_KIND, name)

    @operation("read", "GET /api/queries/{name}/run")
    def run_query(
        self, name: str, q: str = "", since: str | None = None, until: str | None = None, limit: int | None = None
    ) -> Table:
        """Runs a saved query. `q` narrows it; the other parameters replace its own."""
        saved = self.saved_query(name)
        return self.ask(saved.kind, saved.arguments, q, since, until, limit)

    def run_whole_query(self, name: str, q: str = "", since: str | None = None, until: str | None = None) -> Table:
        """For readers that cannot page: a query with no limit of its own comes whole, or not at all."""
        saved = self.saved_query(name)
        limit = None if "limit" in saved.arguments else _MOST_ROWS.get(saved.kind)
        rows = self.ask(saved.kind, saved.arguments, q, since, until, limit)
        if len(rows) == limit and rows.about.get("truncated", rows.about.get("next", True)):
            raise UsageError(f"{name} has more than {limit:,} rows. Narrow it, give it a limit, or save it as SQL.")
        return rows

    @operation("read", "POST /api/ask")
    def ask(
        self,
        kind: Kind,
        arguments: dict[str, Any],
        q: str = "",
        since: str | None = None,
        until: str | None = None,
        limit: int | None = None,
    ) -> Table:
        """Runs a query that is given as data, as a saved one is."""
        method, arguments = self._checked(kind, arguments)
        if kind == "sql" and (q.strip() or since or until):
            raise UsageError("SQL cannot be narrowed by a query or a period. Put them in the SQL.")
        if limit is not None and limit < 0:
            raise UsageError("limit cannot be negative.")
        changes = {"q": all_of(arguments.get("q", ""), q), "since": since, "until": until, "limit": limit}
        takes = signature(method).parameters
        table = method(**arguments | {name: new for name, new in changes.items() if new and name in takes})
        return table if limit is None else Table(table.arrow.slice(0, limit), table.about)
