"""Logging a browser in, by link or by key, and out again."""

import re
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from hubbub.server.callers import Space
from hubbub.server.faults import refusal
from hubbub.store.credentials import Credential, Credentials, hashed
from hubbub.workspace import Workspace

router = APIRouter(include_in_schema=False)


def cookie_name(ws: Workspace) -> str:
    # Browsers share cookies between ports, and one machine may serve several workspaces.
    return f"hubbub_{hashed(str(ws.folder))[:8]}"


@router.get("/login")
def log_in_by_link(
    request: Request, ws: Space, token: str = "", then: Annotated[str, Query(alias="next")] = "/"
) -> Response:
    credentials = Credentials(ws.store)
    credentials.refresh()
    if link := credentials.find(token, "link"):
        return _start_session(request, ws, Credential(kind="session", name=link.name, scopes=link.scopes), then)
    request.state.next = _own_path(then)
    return refusal(request, 401, "That link has expired. `hubbub login` prints a new one." if token else "")


@router.post("/login")
def log_in_by_key(
    request: Request,
    ws: Space,
    key: Annotated[str, Form()] = "",
    then: Annotated[str, Form(alias="next")] = "/",
) -> Response:
    credentials = Credentials(ws.store)
    credentials.refresh()
    found = credentials.find(key.strip(), "key")
    if found and found.may("read"):
        session = Credential(kind="session", name=found.name, scopes=found.scopes, parent=hashed(key.strip()))
        return _start_session(request, ws, session, then)
    request.state.next = _own_path(then)
    return refusal(request, 401, "The pages need a key with the read scope." if found else "No such key.")


@router.post("/logout")
def log_out(request: Request, ws: Space) -> Response:
    if token := request.cookies.get(cookie_name(ws)):
        Credentials(ws.store).revoke(hashed(token))
    response = RedirectResponse("/login", 303)
    response.delete_cookie(cookie_name(ws))
    return response


def _start_session(request: Request, ws: Workspace, session: Credential, then: str) -> Response:
    server = ws.settings.server
    lifetime = timedelta(days=server.session_days)
    response = RedirectResponse(_own_path(then), 303)
    response.set_cookie(
        cookie_name(ws),
        Credentials(ws.store).issue(session, lifetime),
        max_age=int(lifetime.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https" or server.public_url.rstrip("/") == f"https://{request.url.netloc}",
    )
    return response


def _own_path(path: str) -> str:
    """A login never leads on to another site."""
    return path if re.fullmatch(r"/(?![/\\])[^\x00-\x1f\\]*", path) else "/"
