"""The screens."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

router = APIRouter()
STATIC = Path(__file__).parent / "static"


def login_page(request: Request, message: str) -> Response:
    return PlainTextResponse(message or "Run `hubbub login` for a link that logs you in.")


def error_page(request: Request, status: int, message: str) -> Response:
    return PlainTextResponse(message, status)
