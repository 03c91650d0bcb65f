"""Errors as replies: JSON for programs, a page for people."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hubbub.errors import HubbubError, LimitError, NotFoundError, StoreError
from hubbub.table import to_json

_STATUSES = {NotFoundError: 404, LimitError: 413, StoreError: 503}
_FAULTS_SHOWN = 5


def status_of(error: HubbubError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)


def plain_refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    printable = message.encode(errors="backslashreplace").decode()
    return Response(to_json({"error": printable}), status, headers, "application/json")


def refusal(request: Request, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    from hubbub.server import pages

    if request.scope["path"].startswith(("/api/", "/metrics", "/static/", "/openapi.json")):
        return plain_refusal(status, message, headers)
    page = pages.login_page(request, message) if status == 401 else pages.error_page(request, status, message)
    page.status_code = status
    page.headers.update(headers or {})
    return page


def _handle(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        faults = [
            f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {fault['msg']}"
            for fault in error.errors()[:_FAULTS_SHOWN]
        ]
        return refusal(request, 400, "; ".join(faults))
    if isinstance(error, HubbubError):
        status = status_of(error)
        return refusal(request, status, str(error), {"Retry-After": "2"} if status == 503 else None)
    if isinstance(error, UnicodeError):
        return refusal(request, 400, "The request holds text that is not valid Unicode.")
    return refusal(request, 400, "The request was cut off.")


def handle_faults(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, HubbubError, UnicodeError, ClientDisconnect):
        app.add_exception_handler(kind, _handle)
