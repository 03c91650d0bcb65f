"""Whatever a post, a name or a tag holds, it is shown and never run."""

from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from hubbub import Workspace
from hubbub.signal import Location, Reject, Signal, Stated
from tests.fixtures.browser import tab
from tests.pages.steps import along, click, region, visit

MARKUP = "'\"><b class=planted hx-get=x hx-trigger=load>{{7*7}}"
NAME = f"Acme {MARKUP}"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    from hubbub.server.running import running

    deal = Stated([("organization", NAME)], [("acquisition", {"buyer": NAME, "target": MARKUP})])
    signals = [
        Signal(
            id=f"test:{n}{MARKUP}",
            source=MARKUP,
            type="article",
            time=datetime(2026, 3, 2, tzinfo=UTC) + timedelta(days=n),
            title=f"{NAME} buys number {n}",
            text=f"{NAME} has a terrible train. </script><script>planted()</script> {'late ' * n}",
            url="javascript:planted()",
            author=MARKUP,
            tags={"line": [MARKUP], MARKUP: [MARKUP]},
            metrics={MARKUP: n, "x": n, "y": n % 3},
            location=Location(40.4, -3.7, name=MARKUP),
            stated=deal,
        )
        for n in range(3)
    ]
    with Workspace(tmp_path_factory.mktemp("hostile")) as ws:
        ws.put([*signals, Reject(MARKUP, MARKUP, MARKUP, MARKUP)])
        ws.save_query("trap", "sql", {"sql": "SELECT author AS `<b class=planted>` FROM signals"}, MARKUP)
        ws.pin(NAME, MARKUP, "measure", {"expression": "count()", "every": "1d", "by": ["line"]})
        with running(ws, collect=False) as served:
            yield served


@pytest.fixture
def page(browser, hostile):
    with tab(browser, hostile) as opened:
        yield opened


def stays_text(page, where="main"):
    expect(page.locator(where).first).to_contain_text("<b class=planted")
    expect(page.locator("b.planted, body script, [href^=javascript]")).to_have_count(0)


def test_in_lists_tables_and_dialogs(page, hostile):
    document = "/document?id=" + quote(hostile.ws.search()[0]["id"])
    for path in ("/map", "/companies", "/sources", "/saved?name=trap", "/dashboards", document):
        visit(page, path)
        stays_text(page)
    click(page.get_by_role("button", name="Merge Acme"))
    stays_text(page, "dialog")

    visit(page, "/discover?facet=line")
    click(region(page, "Line").locator(".pick"))
    stays_text(page, ".filters")
    expect(page.locator(".hit").first).to_contain_text("</script><script>planted()</script>")
    click(page.locator(".fields summary"))
    stays_text(page, ".fields[open]")
    visit(page, "/discover?q=" + quote(MARKUP))
    expect(page.locator("#q")).to_have_value(MARKUP)
    expect(page.locator("b.planted")).to_have_count(0)
    page.faults[:] = [fault for fault in page.faults if "status of 400" not in fault]


def test_in_tooltips(page):
    visit(page, f"/dashboards/{quote(NAME)}")
    page.mouse.move(*along(page.locator("[data-chart]"), 0.5), steps=3)
    stays_text(page, ".tip")
    visit(page, f"/company?name={quote(NAME)}")
    page.locator("[data-chart]").press("ArrowRight")
    stays_text(page, ".tip")


def test_in_the_maps_pop_ups_and_labels(page):
    page.route("**/map/towns*", lambda route: route.fulfill(json=[[MARKUP, 40.4, -3.7]]))
    visit(page, "/map?f=" + quote('location:"' + MARKUP.replace('"', '\\"') + '"'))
    stays_text(page, ".town")
    page.locator(".cell").hover()
    expect(page.locator(".leaflet-tooltip")).to_contain_text("signal")
    stays_text(page, ".filters")
