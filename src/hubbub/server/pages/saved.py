"""Saved queries: saving any view, the addresses that BI tools read, and a place to try SQL."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Form, Request, Response

from hubbub.errors import UsageError
from hubbub.query.saved import Kind
from hubbub.server.callers import Space, requires
from hubbub.server.pages.rendering import go_to, notice, render
from hubbub.server.pages.view import address

router = APIRouter()


def read_arguments(text: str) -> dict[str, Any]:
    """A query's arguments, which forms carry as JSON."""
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        raise UsageError("The query's arguments are not a JSON object.") from None


@router.get("/saved")
def saved(request: Request, ws: Space, name: str = "", sql: str = "") -> Response:
    query = ws.saved_query(name) if name else None
    answer = error = None
    try:
        answer = ws.run_query(name) if name else ws.sql(sql) if sql.strip() else None
    except UsageError as fault:
        error = fault
    return render(
        request,
        "saved.html",
        400 if error else 200,
        queries=ws.saved_queries(),
        query=query,
        sql=sql,
        answer=answer,
        error=error,
        origin=ws.settings.server.public_url.rstrip("/") or str(request.base_url).rstrip("/"),
    )


@router.get("/saved/new")
def save_form(request: Request, kind: str, arguments: str) -> Response:
    return render(request, "dialogs/save.html", kind=kind, arguments=read_arguments(arguments))


@router.post("/saved", dependencies=[requires("write")])
def save(
    request: Request,
    ws: Space,
    name: Annotated[str, Form()],
    kind: Annotated[Kind, Form()],
    arguments: Annotated[str, Form()],
    description: Annotated[str, Form()] = "",
    replace: Annotated[bool, Form()] = False,
) -> Response:
    if not replace and name in ws.saved_queries().column("name"):
        raise UsageError(f"A query is already saved as {name}. Choose another name, or tick “Replace”.")
    ws.save_query(name, kind, read_arguments(arguments), description)
    return notice(request, f"Saved as {name}.", address("/saved", name=name), "Open it")


@router.post("/saved/delete", dependencies=[requires("write")])
def delete(ws: Space, name: Annotated[str, Form()]) -> Response:
    ws.delete_query(name)
    return go_to("/saved")
