"""One signal, with what was found in it; correcting its label and merging its names."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from hubbub.analysis import Label
from hubbub.server.callers import Space, requires
from hubbub.server.pages.marking import name_page
from hubbub.server.pages.rendering import go_to, notice, render
from hubbub.server.pages.view import Seen, address
from hubbub.text.corrections import CORRECTED

router = APIRouter()


@router.get("/document")
def document(request: Request, ws: Space, id: str) -> Response:
    return render(request, "document.html", **_described(ws.signal(id)))


@router.get("/document/fields")
def fields(request: Request, ws: Space, view: Seen, id: str) -> Response:
    """What a row of Discover shows when it is opened."""
    return render(request, "parts/hit_fields.html", **_described(ws.signal(id)), view=view.at("/discover", "id"))


@router.post("/document/sentiment", dependencies=[requires("write")])
def correct(ws: Space, id: Annotated[str, Form()], sentiment: Annotated[Label, Form()]) -> Response:
    ws.correct(id, sentiment)
    return go_to(address("/document", id=id))


@router.get("/merge")
def merge_form(request: Request, name: str, kind: str) -> Response:
    return render(request, "dialogs/merge.html", name=name, kind=kind)


@router.get("/merge/choices")
def merge_choices(request: Request, ws: Space, kind: str, into: str = "") -> Response:
    return render(request, "parts/options.html", values=ws.top(kind, contains=into, limit=12).column("value"))


@router.post("/merge", dependencies=[requires("write")])
def merge(
    request: Request,
    ws: Space,
    name: Annotated[str, Form()],
    into: Annotated[str, Form()],
    kind: Annotated[str, Form()],
) -> Response:
    ws.merge(name, into)
    return notice(request, f"{name} now counts as {into}, in all history.", name_page(into, kind), f"Open {into}")


def _described(signal: dict[str, Any]) -> dict[str, Any]:
    """Each name and topic once, however often the text mentions it."""
    names = {(row["type"], row["name"]): row for row in reversed(signal["entities"])}
    topics = {(row["topic_group"], row["sentiment"]): row for row in reversed(signal["topics"])}
    return {
        "signal": signal,
        "corrected": CORRECTED in signal["tags"],
        "names": sorted(names.values(), key=lambda row: -row["salience"]),
        "topics": sorted(topics.values(), key=lambda row: (row["sentiment"] == "neutral", row["sentence"])),
    }
