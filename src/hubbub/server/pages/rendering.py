"""Templates, and the replies that are made from them."""

import json
import shlex
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hubbub.query.syntax import clause
from hubbub.server.pages import charts, marking, wording
from hubbub.server.pages.view import PRESETS, SHARED, address, view_of
from hubbub.table import to_json

STATIC = Path(__file__).parent / "static"

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(
    address=address, charts=charts, clause=clause, marking=marking, say=wording, PRESETS=PRESETS, SHARED=SHARED
)
_templates.filters.update(json=to_json, shell=shlex.quote, combined=lambda given, **more: given | more)
_templates.tests.update(ends=str.endswith)


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    caller = getattr(request.state, "caller", None)
    common = {
        "view": view_of(request),
        "may": lambda scope: bool(caller and caller.may(scope)),
        "workspace": request.app.state.workspace.folder.name,
        "settings": request.app.state.workspace.settings,
    }
    return HTMLResponse(_templates.get_template(template).render(common | values), status)


def wants_fragment(request: Request) -> bool:
    return "hx-request" in request.headers and "hx-boosted" not in request.headers


def go_to(url: str) -> Response:
    """Ends a form's request by showing a page."""
    return Response(headers={"HX-Location": json.dumps({"path": url, "headers": {"HX-Boosted": "true"}})})


def notice(request: Request, message: str, link: str = "", label: str = "") -> Response:
    """Ends a form's request by saying what was done."""
    return render(request, "parts/notice.html", message=message, link=link, label=label)


def login_page(request: Request, message: str) -> Response:
    page = render(request, "login.html", message=message, then=getattr(request.state, "next", "/"))
    if "hx-request" in request.headers:
        page.headers["HX-Refresh"] = "true"
    return page


def error_page(request: Request, status: int, message: str) -> Response:
    template = "parts/error.html" if wants_fragment(request) else "error.html"
    return render(request, template, status, code=status, message=message)
