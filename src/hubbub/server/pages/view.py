"""What the user is looking at. All of it is in the URL, so a link or a bookmark brings it back."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request

from hubbub.errors import UsageError
from hubbub.query.periods import Period
from hubbub.query.syntax import Term, all_of, leaves, parse, with_filters

# These follow the user from page to page.
SHARED = ("q", "f", "since", "until", "noise", "count")
PRESETS = {
    "": "All time",
    "15m": "Last 15 minutes",
    "1h": "Last hour",
    "24h": "Last 24 hours",
    "7d": "Last 7 days",
    "30d": "Last 30 days",
    "1y": "Last year",
}


def address(path: str, /, **parameters: Any) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, doseq=True)
    return f"{path}?{query}" if query else path


def simple_term(clause: str) -> Term | None:
    """The field and value of a filter that has just one."""
    try:
        terms = [term for term, _ in leaves(parse(clause))]
    except UsageError:
        return None
    return terms[0] if len(terms) == 1 and isinstance(terms[0], Term) else None


@dataclass(frozen=True)
class View:
    path: str
    parameters: dict[str, list[str]]
    zone: str

    def get(self, name: str, default: str = "") -> str:
        return self.parameters.get(name, [default])[-1]

    @property
    def filters(self) -> list[str]:
        return list(dict.fromkeys(self.parameters.get("f", ())))

    @property
    def query(self) -> str:
        return with_filters(self.get("q"), self.filters)

    @property
    def scope(self) -> dict[str, Any]:
        """The arguments that every query takes."""
        given = {name: self.get(name) for name in ("since", "until", "count") if self.get(name)}
        return {"q": self.query, **given} | ({"noise": True} if self.get("noise") else {})

    def scope_with(self, **changes: Any) -> dict[str, Any]:
        return self.scope | changes

    @property
    def period(self) -> Period | None:
        try:
            return Period.read(self.get("since"), self.get("until"), self.zone, datetime.now(UTC))
        except UsageError:
            return None

    @property
    def is_narrowed(self) -> bool:
        return any(self.get(name) for name in ("q", "f", "since", "until"))

    def url(self, path: str = "", /, **changes: Any) -> str:
        """This view with some parameters changed. An empty value takes one away."""
        return address(path or self.path, **(self.parameters | changes))

    def link(self, path: str, /, **changes: Any) -> str:
        """Another page, with the same search."""
        return address(path, **({name: self.parameters.get(name) for name in SHARED} | changes))

    def toggled(self, clause: str) -> str:
        """Adds a filter in place of its opposite, or takes it away if it is there."""
        opposite = clause[1:] if clause.startswith("-") else f"-{clause}"
        kept = [each for each in self.filters if each not in (clause, opposite)]
        return self.url(f=kept if clause in self.filters else [*kept, clause])

    def narrowed(self, *clauses: str) -> "View":
        """Unlike filters, which offer alternatives on one field, these must all hold."""
        return replace(self, parameters=self.parameters | {"q": [all_of(self.get("q"), *clauses)]})

    def without(self, field: str) -> "View":
        """A list of a field's values ignores that field's own filters, so that alternatives stay in sight."""
        return self._with_filters([each for each in self.filters if not each.startswith(f"{field}:")])

    def during(self, arguments: dict[str, Any]) -> "View":
        """The period of a saved or pinned query."""
        period = {name: [str(arguments[name])] for name in ("since", "until") if arguments.get(name)}
        return replace(self, parameters=period)

    def at(self, path: str, *dropped: str) -> "View":
        """The page that a fragment belongs to."""
        kept = {name: values for name, values in self.parameters.items() if name not in dropped}
        return replace(self, path=path, parameters=kept)

    def _with_filters(self, filters: list[str]) -> "View":
        return replace(self, parameters=self.parameters | {"f": filters}) if filters else self.at(self.path, "f")


def view_of(request: Request) -> View:
    parameters: dict[str, list[str]] = {}
    for name, value in request.query_params.multi_items():
        if value.strip():
            parameters.setdefault(name, []).append(value.strip())
    return View(request.scope["path"], parameters, request.app.state.workspace.settings.timezone)


Seen = Annotated[View, Depends(view_of)]
