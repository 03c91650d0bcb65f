"""Topics: groups, their members and their posts; what is rising; when people write."""

from typing import Any

from fastapi import APIRouter, Request, Response

from hubbub.errors import UsageError
from hubbub.query.syntax import clause, quoted
from hubbub.server.callers import Space
from hubbub.server.pages.rendering import render
from hubbub.server.pages.view import Seen, View
from hubbub.table import Table
from hubbub.workspace import Workspace

router = APIRouter()

_TOO_FEW = 20


@router.get("/topics")
def topics(request: Request, ws: Space, view: Seen) -> Response:
    group, topic = view.get("group"), view.get("topic")
    by: Any = view.get("by", "count")
    try:
        chosen = view.narrowed(group and clause("group", group), topic and clause("wording", topic))
        found = {
            "groups": ws.top("group", **view.scope, by=by, limit=22),
            "week": ws.week(**chosen.scope),
            "members": ws.top("topic", **view.scope, within=group, limit=8) if group else None,
            "hits": ws.search(**chosen.scope, limit=5) if group else None,
            "rising": None if group else _rising(ws, view),
        }
    except UsageError as error:
        return render(request, "refused.html", 400, title="Topics", error=error)
    return render(request, "topics.html", chosen=chosen, **found)


def _rising(ws: Workspace, view: View) -> Table:
    """Against the period before; but against next to nothing all has risen, so then the two halves are compared."""
    rising = ws.top("group", **view.scope, by="change", limit=7)
    if not view.get("since") or sum(rising.column("previous")) * _TOO_FEW >= sum(rising.column("count")):
        return rising
    since = view.narrowed(f"time:>={quoted(rising.about['since'].isoformat())}")
    return ws.top("group", **since.scope_with(since=None), by="change", limit=7)
