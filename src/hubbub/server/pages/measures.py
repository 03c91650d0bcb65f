"""Measures: build one, plot it, and correlate two."""

from typing import Any

from fastapi import APIRouter, Request, Response

from hubbub.errors import UsageError
from hubbub.query.saved import Kind
from hubbub.server.callers import Space
from hubbub.server.pages.rendering import render
from hubbub.server.pages.view import Seen, View
from hubbub.workspace import Workspace

router = APIRouter()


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


def _page(request: Request, ws: Workspace, view: View, kind: Kind, arguments: dict[str, Any]) -> Response:
    answer = error = None
    try:
        if arguments:
            arguments |= view.scope
            answer = ws.ask(kind, arguments)
    except UsageError as fault:
        error = fault
    return render(
        request,
        f"{kind}.html",
        400 if error else 200,
        arguments=arguments,
        answer=answer,
        error=error,
        fields=[field for field in ws.fields() if not field["hidden"]],
        models=[query for query in ws.saved_queries() if query["kind"] == "measure"],
    )
