"""Who is calling, and what they may do. Routes declare their needs with these."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from hubbub.store.credentials import Credential as Caller
from hubbub.workspace import Workspace

__all__ = ["Caller", "Needs", "Space", "requires"]


class Needs:
    """The guard has already turned away callers with no key or login; this checks the scope."""

    def __init__(self, scope: str) -> None:
        self.scope = scope

    async def __call__(self, request: Request) -> Caller:
        caller: Caller = request.state.caller
        if not caller.may(self.scope):
            has = f"opens only the saved query {caller.query!r}" if caller.query else "does not have it"
            raise HTTPException(403, f"This needs the {self.scope} scope, and the key {caller.name!r} {has}.")
        return caller


def requires(scope: str) -> Any:
    return Depends(Needs(scope))


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Space = Annotated[Workspace, Depends(_workspace)]
