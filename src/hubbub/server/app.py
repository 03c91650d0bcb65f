"""Puts the API and the pages together, behind the guard."""

import threading
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles

from hubbub.server import live, login, monitoring, pages, pushing, saved_queries, uploads
from hubbub.server.faults import handle_faults
from hubbub.server.guard import Guard
from hubbub.server.metrics import Metrics
from hubbub.server.openapi import add_docs
from hubbub.server.operations import operations_router
from hubbub.workspace import Workspace


def create_app(ws: Workspace, hosts: tuple[str, ...] = ()) -> FastAPI:
    """`hosts` are names to answer to, besides those in the settings."""
    app = FastAPI(title="hubbub", version=version("hubbub"), docs_url=None, redoc_url=None)
    app.state.workspace = ws.create()
    app.state.metrics = Metrics()
    app.state.latest_write = live.LatestWrite(ws)
    app.state.stopping = threading.Event()
    app.add_middleware(GZipMiddleware, minimum_size=2000, compresslevel=3)
    app.add_middleware(Guard, ws=ws, metrics=app.state.metrics, hosts=hosts)
    handle_faults(app)
    # Routes are tried in order: the busiest first, and /api/queries/{name}.csv before /api/queries/{name}.
    for part in (pushing, uploads, saved_queries, live, monitoring, login):
        app.include_router(part.router)
    app.include_router(operations_router(ws))
    add_docs(app)
    app.mount("/static", StaticFiles(directory=pages.STATIC, check_dir=False))
    app.include_router(pages.router, include_in_schema=False)
    return app
