"""The API's description, and a page for trying it that loads nothing from outside."""

from importlib.resources import files
from typing import Any

import msgspec
from fastapi import FastAPI, Response
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from hubbub.server.replies import MEDIA_TYPES
from hubbub.table import Table

_ABOUT = (
    "Send a key as `Authorization: Bearer KEY`; `hubbub key create NAME --scope read` makes one. "
    'An error is `{"error": "what went wrong, and what to do"}`.'
)
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>hubbub API</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><link rel="stylesheet" href="/docs/ui/swagger-ui.css"></head>
<body><div id="api"></div>
<script src="/docs/ui/swagger-ui-bundle.js"></script><script src="/docs/start.js"></script></body></html>
"""
_START = 'SwaggerUIBundle({url: "/openapi.json", dom_id: "#api", validatorUrl: null, deepLinking: true});'
_ERROR = {"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}}
_TABLE = {
    "type": "object",
    "description": "The rows, beside what describes them as a whole, such as `total`.",
    "required": ["rows"],
    "properties": {"rows": {"type": "array", "items": {"type": "object"}}},
}
_REFUSALS = {
    "400": "The request is wrong.",
    "401": "No valid key.",
    "403": "The key lacks the scope.",
    "404": "Nothing has that name.",
    "413": "The body is too large.",
    "429": "The server is busy; try again after Retry-After.",
    "503": "The store cannot be reached, and nothing was acknowledged.",
}
_COMPONENTS: dict[str, Any] = {"Error": _ERROR, "Table": _TABLE}
_REFERENCE = "#/components/schemas/{name}"


def schema_of(kind: Any) -> dict[str, Any]:
    try:
        (schema,), components = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
    except (TypeError, NameError):  # it holds a Table, or something else that only its encoder knows
        return {}
    _COMPONENTS.update(components)
    return schema


def described(text: str, scope: str, returns: Any = Any, media_type: str = "application/json") -> dict[str, Any]:
    """A route's keyword arguments, from its docstring and the type of its result."""
    summary, _, rest = text.partition("\n\n")
    content: dict[str, Any] = {media_type: {"schema": schema_of(returns)}}
    if returns is Table:
        content = {media: {} for media in MEDIA_TYPES.values()}
        content["application/json"] = {"schema": {"$ref": _REFERENCE.format(name="Table")}}
    empty = returns is type(None)
    return {
        "summary": " ".join(summary.split()),
        "description": f"{rest}\n\nNeeds the `{scope}` scope.".strip(),
        "status_code": 204 if empty else 200,
        "response_class": Response,
        "response_model": None,
        "responses": {} if empty else {200: {"description": "Done.", "content": content}},
    }


def add_docs(app: FastAPI) -> None:
    app.openapi = lambda: app.openapi_schema or _describe(app)  # type: ignore[method-assign]
    app.add_route("/docs", lambda request: HTMLResponse(_PAGE), include_in_schema=False)
    app.add_route(
        "/docs/start.js", lambda request: Response(_START, media_type="text/javascript"), include_in_schema=False
    )
    app.mount("/docs/ui", StaticFiles(directory=str(files("fastapi_offline") / "static")))


def _describe(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, description=_ABOUT, routes=app.routes)
    error = {"application/json": {"schema": {"$ref": _REFERENCE.format(name="Error")}}}
    refusals = {status: {"description": text, "content": error} for status, text in _REFUSALS.items()}
    for methods in document["paths"].values():
        for route in methods.values():
            route["responses"].pop("422", None)
            route["responses"] |= refusals
    components = document.setdefault("components", {})
    schemas = components.get("schemas", {})
    components["schemas"] = _COMPONENTS | {
        name: schema for name, schema in schemas.items() if not name.endswith("ValidationError")
    }
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}]
    app.openapi_schema = document
    return document
