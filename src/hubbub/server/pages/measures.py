"""Measures: build one, plot it, and correlate two."""

from typing import Any

from fastapi import APIRouter, Request, Response

from hubbub.errors import UsageError
from hubbub.query.periods import Step
from hubbub.query.saved import Kind
from hubbub.server.callers import Space
from hubbub.server.pages.rendering import render
from hubbub.server.pages.view import Seen, View
from hubbub.table import Table
from hubbub.workspace import Workspace

router = APIRouter()

_MAX_STEPS = 5000


@router.get("/measures")
def measures(request: Request, ws: Space, view: Seen) -> Response:
    every = view.get("every", "auto")
    arguments: dict[str, Any] = {"expression": view.get("m", "count()")}
    arguments |= {} if every == "none" else {"every": every}
    arguments |= {"by": [view.get("by")]} if view.get("by") else {}
    return _page(request, ws, view, "measure", arguments)


@router.get("/measures/correlate")
def correlate(request: Request, ws: Space, view: Seen, lags: int = 5) -> Response:
    arguments: dict[str, Any] = {"a": view.get("a"), "b": view.get("b")}
    arguments |= {"by": view.get("by")} if view.get("by") else {"every": view.get("every", "1d"), "lags": lags}
    return _page(request, ws, view, "correlate", arguments if view.get("a") and view.get("b") else {})


def drawable(ws: Workspace, kind: Kind, arguments: dict[str, Any]) -> Table:
    """Runs a query, unless a rough first look shows that its chart would have too many steps."""
    if kind in ("measure", "timeline") and (step := Step.read(str(arguments.get("every", "")))):
        rough = {name: value for name, value in arguments.items() if name != "by"} | {"every": "auto"}
        times = ws.ask(kind, rough).column("time")
        if times and (steps := (times[-1] - times[0]).total_seconds() / max(step.seconds, 1)) > _MAX_STEPS:
            raise UsageError(
                f"That is about {steps:,.0f} steps, and a chart holds {_MAX_STEPS:,}. "
                "Choose a longer step, a shorter period or a narrower search."
            )
    return ws.ask(kind, arguments)


def _page(request: Request, ws: Workspace, view: View, kind: Kind, arguments: dict[str, Any]) -> Response:
    answer = error = None
    mark = ws.written_mark()
    try:
        if arguments:
            arguments |= view.scope
            answer = drawable(ws, kind, arguments)
    except UsageError as fault:
        error = fault
    return render(
        request,
        f"{kind}.html",
        400 if error else 200,
        arguments=arguments,
        answer=answer,
        error=error,
        mark=mark,
        fields=[field for field in ws.fields() if not field["hidden"]],
        models=[query for query in ws.saved_queries() if query["kind"] == "measure"],
    )
