"""The web pages: thin layers over the workspace, drawn by Jinja and kept lively by htmx."""

from fastapi import APIRouter

from hubbub.server.callers import requires
from hubbub.server.pages import alerts, dashboards, discover, document, maps, measures, names, saved, sources, topics
from hubbub.server.pages.rendering import STATIC, error_page, login_page

__all__ = ["STATIC", "error_page", "login_page", "router"]

router = APIRouter(dependencies=[requires("read")])
for _page in (discover, topics, maps, names, document, measures, saved, dashboards, sources, alerts):
    router.include_router(_page.router)
