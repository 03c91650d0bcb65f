"""Puts the API and the pages together, behind the guard."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from hubbub.server import login, pages
from hubbub.server.faults import handle_faults
from hubbub.server.guard import Guard
from hubbub.server.metrics import Metrics
from hubbub.workspace import Workspace


def create_app(ws: Workspace, hosts: tuple[str, ...] = ()) -> FastAPI:
    """`hosts` are names to answer to, besides those in the settings."""
    app = FastAPI(title="hubbub", version=version("hubbub"), docs_url=None, redoc_url=None)
    app.state.workspace = ws.create()
    app.state.metrics = Metrics()
    app.add_middleware(Guard, ws=ws, metrics=app.state.metrics, hosts=hosts)
    handle_faults(app)
    app.include_router(login.router)
    app.mount("/static", StaticFiles(directory=pages.STATIC, check_dir=False))
    app.include_router(pages.router, include_in_schema=False)
    return app
