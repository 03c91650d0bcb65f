"""What holds on every page: state in the URL, keys, phones, scopes, and errors that say what to do."""

import re

import pytest
from playwright.sync_api import expect

from hubbub.server.pages import router
from tests.fixtures.browser import settle, tab
from tests.fixtures.serving import clients
from tests.pages.steps import WEEK, along, click, press, region, search, state, submit, total, visit

PAGES = (
    "/discover /topics /map /companies /people /measures /measures/correlate /saved /dashboards /alerts /sources"
).split()
DASHBOARDS = ("Customer voice", "News and markets", "Live event")


@pytest.fixture(scope="module")
def reader(site):
    with clients(site) as api:
        yield api("read", name="reader")


def test_every_page_fits_a_phone_in_the_dark(browser, site):
    article = site.ws.search("Lunavia")[0]["id"]
    others = ["/company?name=Brisalta Rail", f"/document?id={article}", "/dashboards/Live event"]
    with tab(browser, site, viewport={"width": 375, "height": 700}, color_scheme="dark", has_touch=True) as page:
        for path in [*PAGES, *others]:
            visit(page, path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
            expect(page.locator("[role=alert]")).to_have_count(0)
        dark = page.evaluate("getComputedStyle(document.body).backgroundColor")
        press(page, "Switch between light and dark")
        visit(page, "/alerts")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != dark


def test_the_url_holds_the_view_and_back_undoes_a_step(page):
    visit(page, f"/discover?{WEEK}")
    week = total(page)
    chart = page.locator("[data-chart]")
    page.mouse.move(*along(chart, 0.3))
    page.mouse.down()
    page.mouse.move(*along(chart, 0.42), steps=4)
    page.mouse.up()
    expect(page).to_have_url(re.compile("since=2026-03-04"))
    settle(page)
    wednesday = total(page)
    click(region(page, "Language").get_by_role("link", name="Exclude English"))
    assert 0 < total(page) < wednesday < week
    expect(page.get_by_role("list", name="Filters")).to_contain_text("Language notEnglish")
    narrowed = total(page)
    visit(page, page.url)
    assert total(page) == narrowed
    page.go_back()
    expect(page.locator("#total")).to_have_text(str(wednesday))


def test_lists_open_up_and_noise_is_admitted(page, site):
    visit(page, f"/discover?{WEEK}")
    press(page, "Show more")
    assert len(set(page.locator(".hit .meta a").evaluate_all("links => links.map(link => link.href)"))) == 40
    groups = region(page, "Topic group")
    click(groups.get_by_role("button", name="Search all"))
    groups.get_by_role("searchbox").fill("wif")
    expect(groups.locator(".pick bdi").first).to_have_text("wifi")
    shown, hidden = total(page), site.ws.search(since="2026-03-02").about["hidden_noise"]
    click(page.get_by_role("link", name=f"{hidden} hidden as noise"))
    assert total(page) == shown + hidden
    click(page.locator(".fields summary"))
    click(page.locator(".fields[open] dt:text-is('Author') + dd a"))
    assert state(page)["f"][0].startswith("author:")


def test_the_keyboard_is_enough(page):
    visit(page, f"/discover?{WEEK}")
    page.keyboard.press("/")
    page.keyboard.type("wifi\n")
    expect(page.locator(".hit mark").first).to_have_text(re.compile("wifi", re.IGNORECASE))
    settle(page)
    first = region(page, "Language").locator(".pick").first
    first.focus()
    page.keyboard.press("Enter")
    expect(first).to_have_attribute("aria-current", "true")
    expect(first).to_be_focused()
    settle(page)
    page.locator("[data-chart]").focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".tip")).to_contain_text("Mon 2 Mar 2026")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("until=2026-03-02"))


def test_faults_are_explained_and_lose_no_input(page):
    visit(page, "/discover")
    search(page, "late AND (train")
    expect(page.get_by_role("alert")).to_contain_text("position 10")
    expect(page.locator("#q")).to_have_value("late AND (train")
    search(page, "zzyzx")
    click(page.get_by_role("link", name="Clear the search"))
    press(page, "Save")
    submit(page, "Save", name="angry_passengers")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("already saved")
    expect(page.get_by_role("dialog").locator("[name=name]")).to_have_value("angry_passengers")
    page.faults[:] = [fault for fault in page.faults if "status of 400" not in fault]


@pytest.mark.parametrize("name", DASHBOARDS)
def test_each_panel_of_a_packs_dashboard_has_something_to_show(site, reader, name):
    for number, panel in enumerate(site.ws.dashboard(name).panels):
        reply = reader.get(f"/dashboards/{name}/panels/{number}")
        assert reply.status_code == 200 and 'class="empty"' not in reply.text, panel.title


@pytest.mark.parametrize(
    "state",
    [
        "q=%22",
        "f=nosuchfield:1",
        "f=-",
        "since=soon",
        "since=2026-03-09&until=2026-03-01",
        "since=0001&until=9999",
        "since=2030&until=2031&from=x",
        "from=2026-03-04",
        "sort=x&by=x&every=x&count=x&m=x(&a=1&b=1&sql=x&group=%00",
    ],
)
def test_an_address_that_was_tampered_with_never_breaks_a_page(reader, state):
    for path in (*PAGES[:4], *PAGES[5:8], "/company", "/dashboards/Live event", "/dashboards/Live event/panels/3"):
        reply = reader.get(f"{path}?{state}&name=Brisalta Rail")
        assert reply.status_code in (200, 400, 404) and "text/html" in reply.headers["content-type"], path


def test_a_reader_is_offered_no_change_and_can_make_none(site, reader):
    article = site.ws.search("Lunavia")[0]["id"]
    for path in (*PAGES, f"/document?id={article}", "/dashboards/Live event?arrange=1"):
        page = reader.get(path).text
        assert "hx-post" not in page and 'hx-target="#dialog"' not in page, path
    changes = [re.sub(r"{\w+}", "0", route.path) for route in _routes(router) if "POST" in route.methods]
    assert len(changes) > 10
    assert {reader.post(path).status_code for path in changes} == {403}


def _routes(router):
    for route in router.routes:
        yield from _routes(route.original_router) if hasattr(route, "original_router") else [route]
