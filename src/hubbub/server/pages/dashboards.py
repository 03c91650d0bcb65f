"""Dashboards: pinning, arranging, and drawing each panel under the page's filters."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response

from hubbub.errors import NotFoundError, UsageError
from hubbub.query.saved import Kind
from hubbub.query.syntax import all_of
from hubbub.server.callers import Space, requires
from hubbub.server.pages.measures import drawable
from hubbub.server.pages.rendering import go_to, notice, render
from hubbub.server.pages.saved import read_arguments
from hubbub.server.pages.view import Seen

router = APIRouter()


def _path(name: str) -> str:
    return f"/dashboards/{quote(name, safe='')}"


@router.get("/dashboards")
def dashboards(request: Request, ws: Space) -> Response:
    return render(request, "dashboards.html", boards=ws.dashboards())


@router.get("/dashboards/{name}")
def dashboard(request: Request, ws: Space, view: Seen, name: str) -> Response:
    board, view = ws.dashboard(name), view.at(_path(name))
    try:
        ws.search(**view.scope, limit=1)
    except UsageError as error:
        return render(request, "refused.html", 400, title=board.name, error=error, view=view)
    return render(request, "dashboard.html", board=board, view=view, mark=ws.written_mark())


@router.get("/dashboards/{name}/panels/{number}")
def panel(request: Request, ws: Space, view: Seen, name: str, number: int) -> Response:
    board = ws.dashboard(name)
    if not 0 <= number < len(board.panels):
        raise NotFoundError("This panel was removed. Load the page again.")
    shown = board.panels[number]
    query = ws.saved_query(shown.saved) if shown.saved else shown
    own_field = query.arguments.get("field", "") if query.kind == "top" else ""
    scope = view.without(own_field).scope
    arguments = dict(query.arguments)
    if query.kind != "sql":
        arguments |= scope | {"q": all_of(board.q, arguments.get("q", ""), scope["q"])}
        if "since" in scope or "until" in scope:
            arguments |= {"since": scope.get("since"), "until": scope.get("until")}
    return render(
        request,
        "parts/panel.html",
        kind=query.kind,
        arguments=arguments,
        # A map asks for its own cells, and keeps those that are not chosen in sight.
        answer=None if query.kind == "map" else drawable(ws, query.kind, arguments),
        map_query=all_of(board.q, query.arguments.get("q", ""), view.get("q")),
        title=shown.title,
        view=view.at(_path(name)),
    )


@router.post("/dashboards/{name}/panels/{number}", dependencies=[requires("write")])
def arrange(
    ws: Space,
    view: Seen,
    name: str,
    number: int,
    to: Annotated[int | None, Form()] = None,
    width: Annotated[int | None, Form()] = None,
    remove: Annotated[bool, Form()] = False,
) -> Response:
    ws.arrange_panel(name, number, to, width, remove)
    return go_to(view.url(_path(name)))


@router.post("/dashboards/{name}/delete", dependencies=[requires("write")])
def delete(ws: Space, name: str) -> Response:
    ws.delete_dashboard(name)
    return go_to("/dashboards")


@router.get("/pin")
def pin_form(request: Request, ws: Space, title: str, kind: str, arguments: str, width: int = 1) -> Response:
    values = {"title": title, "kind": kind, "arguments": read_arguments(arguments), "width": width}
    return render(request, "dialogs/pin.html", boards=ws.dashboards(), **values)


@router.post("/pin", dependencies=[requires("write")])
def pin(
    request: Request,
    ws: Space,
    name: Annotated[str, Form()],
    title: Annotated[str, Form()],
    kind: Annotated[Kind, Form()],
    arguments: Annotated[str, Form()],
    width: Annotated[int, Form()] = 1,
) -> Response:
    board = ws.pin(name.strip(), title, kind, read_arguments(arguments), width)
    return notice(request, f"Pinned to {board.name}.", _path(board.name), "Open the dashboard")
