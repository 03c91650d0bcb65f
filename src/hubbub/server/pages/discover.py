"""Discover: a search, its facets, its timeline and its posts."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from hubbub.errors import UsageError
from hubbub.server.callers import Space
from hubbub.server.pages.rendering import render
from hubbub.server.pages.view import Seen
from hubbub.workspace import Workspace

router = APIRouter()

FACETS = ("sentiment", "group", "intent", "location", "lang", "organization", "person", "source", "hashtag")
_VALUES_SHOWN = 6
_VALUES_LISTED = 50


def is_empty(ws: Workspace) -> bool:
    return not ws.search(noise=True, limit=1, count="signals")


@router.get("/")
def home(view: Seen) -> Response:
    return RedirectResponse(view.url("/discover"))


@router.get("/discover")
def discover(request: Request, ws: Space, view: Seen) -> Response:
    fields = {field["name"]: field for field in ws.fields() if field["facet"] and not field["hidden"]}
    extra = [name for name in view.parameters.get("facet", ()) if name in fields]
    names = list(dict.fromkeys([*extra, *(name for name in FACETS if name in fields)]))
    mark = ws.written_mark()
    try:
        found = ws.discover(
            **view.scope_with(q=view.get("q"), sort=view.get("sort", "newest")),
            filters=view.filters,
            facets=names,
            facet_limit=_VALUES_SHOWN,
        )
    except UsageError as error:
        return render(request, "refused.html", 400, title="Discover", error=error)
    return render(
        request,
        "discover.html",
        hits=found["hits"],
        timeline=found["timeline"],
        facets={name: found[f"top.{name}"] for name in names},
        extra=extra,
        others=[field for name, field in fields.items() if name not in names],
        mark=mark,
        is_empty=not found["hits"] and is_empty(ws),
    )


@router.get("/discover/more")
def more_hits(request: Request, ws: Space, view: Seen, after: str) -> Response:
    hits = ws.search(**view.scope_with(sort=view.get("sort", "newest")), after=after)
    return render(request, "parts/more_hits.html", hits=hits, view=view.at("/discover", "after"))


@router.get("/discover/values")
def facet_values(request: Request, ws: Space, view: Seen, field: str, contains: str = "") -> Response:
    values = ws.top(field, **view.without(field).scope, contains=contains, limit=_VALUES_LISTED)
    page = view.at("/discover", "field", "contains")
    return render(request, "parts/facet_values.html", field=field, values=values, view=page)


@router.get("/news")
def news(ws: Space, view: Seen, mark: str, ticks: bool = False) -> Response:
    """Whether anything in the view was written since `mark`, and the mark to ask with next."""
    now = ws.written_mark()
    if ticks:
        view = view.narrowed("type:*")  # signals without text join a search that names a type
    written = ws.search(**view.scope_with(count="signals"), sort="written", after=mark, limit=1)
    return JSONResponse({"news": bool(written), "mark": now})
