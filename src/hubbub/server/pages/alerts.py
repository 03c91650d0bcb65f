"""Alerts: the rules, their history, and when a rule would have fired."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from hubbub.errors import UsageError
from hubbub.server.callers import Space, requires
from hubbub.server.pages.rendering import go_to, render
from hubbub.server.pages.view import address

router = APIRouter()


@router.get("/alerts")
def alerts(request: Request, ws: Space, name: str = "", replay: bool = False) -> Response:
    history = ws.replay_alert(name) if replay and name else ws.alert_history(name or None)
    return render(request, "alerts.html", rules=ws.alerts(), history=history, name=name, replay=replay and name)


@router.get("/alerts/new", dependencies=[requires("admin")])
def alert_form(request: Request, ws: Space, q: str = "") -> Response:
    return render(request, "dialogs/alert.html", q=q, channels=ws.alert_channels())


@router.post("/alerts", dependencies=[requires("admin")])
def add_alert(
    ws: Space,
    name: Annotated[str, Form()],
    when: Annotated[Literal["match", "threshold", "spike", "drop", "silence"], Form()],
    count: Annotated[Literal["authors", "signals"], Form()] = "authors",
    q: Annotated[str, Form()] = "",
    window: Annotated[str, Form()] = "30m",
    above: Annotated[float | None, Form()] = None,
    to: Annotated[list[str] | None, Form()] = None,
) -> Response:
    if name in ws.alerts().column("name"):
        raise UsageError(f"There is already an alert named {name}. Choose another name, or remove that one.")
    channels = [each.strip() for each in to or () if each.strip()]
    # The form sends the fields that it hides too.
    window, above = "" if when == "match" else window, above if when == "threshold" else None
    ws.save_alert(name, q, when, window=window, above=above, count=count, to=channels)
    return go_to(address("/alerts", name=name))


@router.post("/alerts/remove", dependencies=[requires("admin")])
def remove_alert(ws: Space, name: Annotated[str, Form()]) -> Response:
    ws.remove_alert(name)
    return go_to("/alerts")
