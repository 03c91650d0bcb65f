"""A route for each of the workspace's operations, derived from the method's signature."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import msgspec
from fastapi import APIRouter, Body, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, create_model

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
    # /api/sources/kinds must be tried before /api/sources/{name}.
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
    fields = _fields(call, hints, in_path, in_url)
    wanted: dict[str, Any] = {name: Annotated[hints[name], Path()] for name in in_path}
    defaults: dict[str, Any] = {}
    gives_table = hints.get("return") is Table and "format" not in inspect.signature(call).parameters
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
        for name in _given.model_fields_set if _given else ():
            named[name.removeprefix("given_")] = getattr(_given, name)
        form = named.pop("format", _format) if gives_table else _format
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


def _fields(call: Callable[..., Any], hints: dict[str, Any], in_path: list[str], in_url: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    parameters = inspect.signature(call).parameters
    for name, parameter in parameters.items():
        variable = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        if name in in_path or variable or _is_callable(hints[name]):
            continue
        public = "q" if in_url and name == "query" and "q" not in parameters else name
        default = ... if parameter.default is parameter.empty else parameter.default
        # Names such as `copy` and `schema` are the model class's own.
        fields[f"given_{name}" if hasattr(BaseModel, name) else name] = (
            _validated(hints[name]),
            Field(default, alias=public, title=public),
        )
    return fields


def _is_callable(kind: Any) -> bool:
    return get_origin(kind) is Callable or any(map(_is_callable, get_args(kind)))


def _validated(kind: Any) -> Any:
    """The same type, in the terms that pydantic and URLs know."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return reduce(or_, map(_validated, parts))
    if origin in (list, Sequence):
        return list[_validated(parts[0])]  # type: ignore[misc]
    if origin is None and isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        check = PlainValidator(lambda value: msgspec.convert(value, kind), json_schema_input_type=dict[str, Any])
        return Annotated[Any, check]
    return kind
