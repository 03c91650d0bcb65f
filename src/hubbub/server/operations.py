"""A route for each of the workspace's operations, derived from the method's signature."""

import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, Body, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field, create_model

from hubbub.server.callers import requires
from hubbub.server.openapi import described
from hubbub.server.replies import Form, json_reply, table_reply
from hubbub.table import Table
from hubbub.workspace import Workspace
from hubbub.workspace.operation import OPERATIONS, Operation

_IN_PATH = re.compile(r"\{(\w+)")
_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, protected_namespaces=())


def operations_router(ws: Workspace) -> APIRouter:
    router = APIRouter()
    routed = [operation for operation in OPERATIONS.values() if operation.route]
    # A fixed path must be tried before one with a name in its place.
    for operation in sorted(routed, key=lambda operation: str(operation.route).count("{")):
        method, path = str(operation.route).split()
        hints = get_type_hints(operation.method, include_extras=True)
        router.add_api_route(
            path,
            _endpoint(getattr(ws, operation.name), operation, hints),
            methods=[method],
            name=operation.name,
            operation_id=operation.name,
            tags=[operation.method.__module__.rpartition(".")[2].capitalize()],
            dependencies=[requires(operation.scope)],
            **described(inspect.getdoc(operation.method) or "", operation.scope, hints.get("return", Any)),
        )
    return router


def _endpoint(call: Callable[..., Any], operation: Operation, hints: dict[str, Any]) -> Callable[..., Response]:
    method, path = str(operation.route).split()
    in_url, in_path = method in ("GET", "DELETE"), _IN_PATH.findall(path)
    fields: dict[str, Any] = {
        name: (hints[name], Field(... if parameter.default is parameter.empty else parameter.default, title=name))
        for name, parameter in inspect.signature(call).parameters.items()
        if name not in in_path
    }
    wanted: dict[str, Any] = {name: Annotated[hints[name], Path()] for name in in_path}
    defaults: dict[str, Any] = {}
    gives_table = hints.get("return") is Table
    if gives_table and in_url:
        fields["format"] = (Form, "json")
    elif gives_table:
        wanted["_format"], defaults["_format"] = Annotated[Form, Query(alias="format")], "json"
    if fields:
        title = operation.name.title().replace("_", "") + "Request"
        model = create_model(title, __config__=_STRICT, **fields)
        wanted["_given"] = Annotated[model, Query() if in_url else Body()]
        if not in_url and not any(field.is_required() for field in model.model_fields.values()):
            defaults["_given"] = None

    def endpoint(_given: BaseModel | None = None, _format: Form = "json", **named: Any) -> Response:
        # What the caller left out keeps the method's own default.
        named |= {name: getattr(_given, name) for name in _given.model_fields_set} if _given else {}
        form = named.pop("format", _format)
        result = call(**named)
        if hints.get("return") is type(None):
            return Response(status_code=204)
        return table_reply(result, form) if isinstance(result, Table) else json_reply(result)

    endpoint.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                annotation=kind,
                default=defaults.get(name, inspect.Parameter.empty),
            )
            for name, kind in wanted.items()
        ]
    )
    return endpoint
