"""Sources: adding one or dropping in files, their health, and what they could not read."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Form, Request, Response, UploadFile
from starlette.datastructures import FormData

from hubbub.errors import NotFoundError
from hubbub.server.callers import Space, requires
from hubbub.server.pages.rendering import go_to, render
from hubbub.server.uploads import load_files
from hubbub.workspace import Workspace

router = APIRouter()


async def _form(request: Request) -> FormData:
    return await request.form()


@router.get("/sources")
def sources(request: Request, ws: Space) -> Response:
    stored = ws.top("source", q="source:*", count="signals", noise=True, limit=12)
    return render(request, "sources.html", status=ws.status(), stored=stored, rejects=ws.rejects(limit=20))


@router.post("/sources/files", dependencies=[requires("write")])
def add_files(request: Request, ws: Space, file: Annotated[list[UploadFile], File()]) -> Response:
    page = render(request, "parts/loaded.html", counts=load_files(ws, file))
    page.headers["HX-Trigger"] = "refresh"
    return page


@router.get("/sources/new", dependencies=[requires("admin")])
def source_form(request: Request, ws: Space, kind: str = "feed") -> Response:
    return render(request, "dialogs/source.html", kinds=ws.source_kinds(), kind=_kind(ws, kind))


@router.post("/sources", dependencies=[requires("admin")])
def add_source(
    ws: Space,
    form: Annotated[FormData, Depends(_form)],
    kind: Annotated[str, Form()],
    target: Annotated[str, Form()],
    name: Annotated[str, Form()] = "",
) -> Response:
    settings = {}
    for setting in _kind(ws, kind)["settings"]:
        value = _setting(setting["type"], str(form.get(f"setting.{setting['name']}", "")))
        if not setting["owner_only"] and value not in ("", [], {}, setting["default"]):
            settings[setting["name"]] = value
    ws.add_public_source(kind, target.strip(), name.strip() or None, settings)
    return go_to("/sources")


@router.post("/sources/change", dependencies=[requires("admin")])
def change_source(ws: Space, name: Annotated[str, Form()], change: Annotated[str, Form()]) -> Response:
    changes = {"pause": ws.pause_source, "resume": ws.resume_source, "remove": ws.remove_source}
    if change not in changes:
        raise NotFoundError("A source can be paused, resumed or removed.")
    changes[change](name)
    return go_to("/sources")


def _kind(ws: Workspace, name: str) -> dict[str, Any]:
    for kind in ws.source_kinds():
        if kind["kind"] == name:
            return kind
    raise NotFoundError(f"There is no kind of source named {name!r}.")


def _setting(kind: str, text: str) -> Any:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if kind == "object":
        return dict(line.partition("=")[::2] for line in lines)
    return bool(text) if kind == "boolean" else lines if kind == "array" else text.strip()
