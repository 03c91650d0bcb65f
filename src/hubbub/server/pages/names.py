"""Companies and people: who is talked about, and one name's coverage beside its price and events."""

from datetime import timedelta
from typing import Any

from fastapi import APIRouter, Request, Response

from hubbub.errors import UsageError
from hubbub.query.syntax import clause
from hubbub.server.callers import Space
from hubbub.server.pages.rendering import render
from hubbub.server.pages.view import Seen, View
from hubbub.table import Table
from hubbub.workspace import Workspace

router = APIRouter()

_EVENTS = "acquisition,appointment,departure"
_MAX_DAYS = 2000
_PRICES_AROUND = timedelta(days=7)


@router.get("/companies")
def companies(request: Request, ws: Space, view: Seen) -> Response:
    return _ranking(request, ws, view, "company", "Companies")


@router.get("/people")
def people(request: Request, ws: Space, view: Seen) -> Response:
    return _ranking(request, ws, view, "person", "People")


@router.get("/company")
def company(request: Request, ws: Space, view: Seen, name: str) -> Response:
    return _profile(request, ws, view, "company", name)


@router.get("/person")
def person(request: Request, ws: Space, view: Seen, name: str) -> Response:
    return _profile(request, ws, view, "person", name)


def _ranking(request: Request, ws: Workspace, view: View, field: str, title: str) -> Response:
    by: Any = view.get("by", "count")
    try:
        names = ws.top(field, **view.scope, by=by, contains=view.get("contains"), limit=50)
        events = ws.facts(kind="acquisition" if field == "company" else "appointment,departure", **view.scope, limit=8)
    except UsageError as error:
        return render(request, "refused.html", 400, title=title, error=error)
    return render(request, "names.html", title=title, field=field, names=names, events=events)


def _profile(request: Request, ws: Workspace, view: View, field: str, name: str) -> Response:
    record = ws.lookup(name)
    name = record["name"]
    subject = clause("organization" if field == "company" else field, name)
    try:
        whole = view.narrowed(subject).scope
        timeline, prices = _timeline_and_prices(ws, whole, record["ticker"] if field == "company" else "")
        chosen: dict[str, Any] = {"since": view.get("from"), "until": view.get("to")} if view.get("from") else {}
        around = view.scope | chosen
        found = {
            "events": ws.facts(subject, _EVENTS, **view.scope, limit=200),
            "affiliations": ws.facts(subject, "affiliation", **view.scope, background=True, limit=200),
            "opinion": next((row for row in ws.top(field, **whole, contains=name) if row["value"] == name), None),
            "hits": ws.search(**whole | chosen, limit=6),
            "related": {
                kind: ws.related(subject, **around, kind=kind, within="document", limit=6)
                for kind in ("topic", "person", "organization")
            },
        }
    except UsageError as error:
        return render(request, "refused.html", 400, title=name, error=error)
    return render(
        request,
        "name.html",
        name=name,
        field=field,
        record=record,
        subject=subject,
        timeline=timeline,
        prices=prices,
        closes=[value for value in prices.column("value") if value is not None] if prices else [],
        chosen=chosen,
        **found,
    )


def _timeline_and_prices(ws: Workspace, scope: dict[str, Any], ticker: str) -> tuple[Table, Table | None]:
    timeline = ws.timeline(**scope)
    if not ticker or not timeline:
        return timeline, None
    first, end = timeline[0]["time"], timeline.about["end"]
    period = {
        "since": scope.get("since") or (first - _PRICES_AROUND).date().isoformat(),
        "until": scope.get("until") or end.isoformat(),
        "every": "1d" if (end - first).days <= _MAX_DAYS else "1w",
    }
    prices = ws.measure("price()", q=clause("ticker", ticker), **period)
    if not any(prices.column("value")):
        return timeline, None
    return ws.timeline(**scope | period), prices
