"""Marks a Workspace method as an operation. The HTTP API derives its routes from these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

# `owner` operations name a path, a database or a secret's variable, and have no route.
Scope = Literal["read", "write", "admin", "owner"]
Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operation:
    name: str
    scope: Scope
    # Such as "GET /api/search"; `{name}` in the path is the method's parameter of that name.
    route: str | None
    method: Callable[..., Any]


OPERATIONS: dict[str, Operation] = {}


def operation(scope: Scope, route: str | None = None) -> Callable[[Method], Method]:
    """The method takes plain data, returns a Table or plain data, and is described by its docstring."""

    def register(method: Method) -> Method:
        assert (scope == "owner") == (route is None), "every operation but the owner's has a route"
        OPERATIONS[method.__name__] = Operation(method.__name__, scope, route, method)
        return method

    return register
