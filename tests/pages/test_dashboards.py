import pytest

from hubbub.errors import InputError, NotFoundError, UsageError


def titles(ws, name):
    return [panel.title for panel in ws.dashboard(name).panels]


def test_pinning_and_arranging(ws):
    for title in "abc":
        ws.pin("Mine", title, "timeline", {"q": "late"})
    ws.arrange_panel("Mine", 2, to=0, width=3)
    ws.arrange_panel("Mine", 1, remove=True)
    assert titles(ws, "Mine") == ["c", "b"] and ws.dashboard("Mine").panels[0].width == 3

    for name, kind, arguments in (
        ("Mine", "pie", {}),
        ("Mine", "top", {}),
        ("a/b", "week", {}),
        ("Mine", "week", {"q": "("}),
    ):
        with pytest.raises(UsageError):
            ws.pin(name, "bad", kind, arguments)
    with pytest.raises(NotFoundError):
        ws.arrange_panel("Mine", -1, remove=True)
    assert titles(ws, "Mine") == ["c", "b"]
    ws.delete_dashboard("Mine")
    assert "Mine" not in [board.name for board in ws.dashboards()]


def test_a_packs_dashboard_can_be_changed_and_restored(ws):
    file = ws.folder / "packs" / "ferries" / "dashboards.toml"
    file.parent.mkdir(parents=True)
    file.write_text('[Ferries]\npanels = [{ title = "When", kind = "week" }]')
    assert ws.dashboard("Ferries").origin == "ferries"
    ws.pin("Ferries", "Where", "map", {})
    assert titles(ws, "Ferries") == ["When", "Where"]
    ws.delete_dashboard("Ferries")
    assert titles(ws, "Ferries") == ["When"]

    file.write_text('[Ferries]\npanels = [{ title = "When", width = 9 }]')
    with pytest.raises(InputError, match=r"ferries.*width"):
        ws.dashboards()
