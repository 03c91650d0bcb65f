"""Five kinds of user do their whole job in a browser, on the bundled examples."""

import csv
import io
import json
import re
from datetime import UTC, datetime, timedelta

import httpx
from playwright.sync_api import expect

from tests.fixtures.browser import settle
from tests.fixtures.serving import clients
from tests.pages.steps import WEEK, along, click, open_page, press, region, search, state, submit, total, visit


def test_an_analyst_finds_what_people_complain_about_and_sets_an_alert(page, site):
    visit(page, f"/discover?{WEEK}")
    click(region(page, "Source").get_by_role("link", name=re.compile("^railway")))
    everything = total(page)
    click(region(page, "Sentiment").get_by_role("link", name=re.compile("^Negative")))
    angry = "source:railway.csv sentiment:negative"
    assert total(page) == site.ws.search(angry).about["total"] < everything
    expect(region(page, "Sentiment").get_by_role("link", name=re.compile("^Positive"))).to_be_visible()

    open_page(page, "Topics")
    busiest = max(site.ws.week(angry), key=lambda cell: cell["count"])
    assert busiest["weekday"] == 3, "the breakdown was on Wednesday"
    hour = page.get_by_role("link", name=re.compile(f"^Wed {busiest['hour']}:00"))
    expect(hour).to_have_attribute("title", re.compile(f" {busiest['count']} signals"))
    click(region(page, "Topic groups").get_by_role("link", name=re.compile("^delay")))
    expect(region(page, "The chosen group").locator(".hit")).to_have_count(5)

    open_page(page, "Map")
    placed = region(page, "Map").locator("h2").inner_text()
    click(page.locator(".cell").last)
    assert state(page)["f"][-1].startswith("box:")
    assert region(page, "Map").locator("h2").inner_text() != placed
    expect(page.locator(".cell.chosen")).to_have_count(1)
    click(page.get_by_role("link", name="Remove the filter Map area"))

    open_page(page, "Discover")
    press(page, "Alert")
    submit(page, "Create the alert", name="rush", when="threshold", window="30m", above="15")
    click(page.get_by_role("row", name="rush").get_by_role("link", name="Replay"))
    fired = region(page, "History").locator(".fired").filter(has_text="4 Mar 2026").first
    expect(fired).to_contain_text("Driven by")
    click(fired.locator(".chip"))
    assert 0 < total(page) < everything


def test_a_market_analyst_goes_from_a_price_to_that_days_deal(page, site):
    visit(page, "/companies")
    click(page.get_by_role("link", name=re.compile("^Quillomba Energy")))
    expect(page.locator("h1")).to_contain_text("QLMB")
    chart = page.locator("[data-chart]")
    data = json.loads(chart.get_attribute("data-chart"))
    day = next(index for index, time in enumerate(data["times"]) if time.startswith("2025-12-09"))
    closes = site.ws.sql("SELECT metrics['close'] AS c FROM signals WHERE has(tags['symbol'], 'QLMB') ORDER BY time")
    assert [price for price in data["prices"] if price] == closes.column("c")
    assert data["events"][str(day)][0]["type"] == "Acquisition"

    page.mouse.click(*along(chart, (day + 0.5) / len(data["labels"])))
    expect(page.locator("#when")).to_have_text("Tue 9 Dec 2025")
    settle(page)
    people = region(page, "People mentioned alongside")
    click(people.get_by_text("Rafael Ostrander", exact=True))
    expect(people.locator(".sentence").first).to_contain_text("Rafael Ostrander")
    click(page.get_by_role("link", name="News only"))
    expect(region(page, "Stories and posts").locator(".hit", has_text="Heliodra")).to_contain_text("3 copies")

    click(region(page, "Events").locator(".sentence"))
    expect(page.locator(".reading .fact").first).to_be_visible()
    expect(region(page, "Other copies").get_by_role("listitem")).to_have_count(2)
    click(page.get_by_role("button", name="Neutral"))
    expect(region(page, "Sentiment")).to_contain_text("Corrected")
    assert site.ws.signal(state(page)["id"][0])["sentiment"] == "neutral"

    click(page.get_by_role("button", name="Merge Rafael Ostrander"))
    submit(page, "Merge", into="Rafa Ostrander")
    click(page.get_by_role("link", name="Open Rafa Ostrander"))
    expect(page.locator("h1")).to_have_text("Rafa Ostrander")
    expect(region(page, "Affiliations")).to_contain_text("Quillomba Energy")


def test_an_event_team_compares_two_players_live_and_builds_a_dashboard(page, site):
    visit(page, "/measures?every=1m&by=person")
    expect(page.get_by_role("alert")).to_contain_text("a shorter period")
    assert "status of 400" in page.faults.pop()
    search(page, '#cupfinal person:("Tiago Valdemar" OR "Iker Solanes")')
    lines = json.loads(page.locator("[data-chart]").get_attribute("data-chart"))["lines"]
    assert {name for name, _ in lines[:2]} == {"Tiago Valdemar", "Iker Solanes"}
    click(page.get_by_role("button", name=re.compile("^Pin")))
    submit(page, "Pin", name="Cup final", title="Players")

    visit(page, "/discover?q=%23cupfinal")
    click(region(page, "Language").get_by_role("button", name=re.compile("^Pin")))
    submit(page, "Pin", name="Cup final")
    press(page, "Close")
    before = total(page)
    with clients(site) as api:
        post = {"id": "late:1", "time": "2026-02-28T21:55:00Z", "text": "What a night, what a match! #cupfinal"}
        assert api("write", name="fans").post("/api/signals", json=post).json()["new"] == 1
    page.locator("h1").click()
    expect(page.locator("#total")).to_have_text(str(before + 1))

    visit(page, "/dashboards/Cup final")
    click(region(page, "Language").get_by_role("link", name=re.compile("^Spanish")))
    search(page, "followers:>300")
    sliced = json.loads(region(page, "Players").locator("[data-chart]").get_attribute("data-chart"))["lines"]
    player, counts = sliced[0]
    expected = site.ws.search(f'#cupfinal lang:es followers:>300 person:"{player}"').about["total"]
    assert sum(filter(None, counts)) == expected > 0

    click(page.get_by_role("link", name="Arrange"))
    click(region(page, "Language").get_by_role("button", name="Move earlier"))
    expect(page.locator(".panel h2")).to_have_text(["Language", "Players"])
    settle(page)
    region(page, "Players").locator("h2").drag_to(region(page, "Language"))
    expect(page.locator(".panel h2")).to_have_text(["Players", "Language"])
    assert state(page)["f"] == ["lang:es"]


def test_a_bi_engineer_saves_an_aggregation_and_fetches_it_with_a_key(page, site):
    visit(page, f"/discover?q=wifi&{WEEK}")
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV", exact=True).click()
    assert len(list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))) == total(page) > 20

    open_page(page, "Saved")
    press(page, "Run")
    busiest = region(page, "Result").locator("tbody tr").first.locator("td").all_inner_texts()
    press(page, "Save")
    submit(page, "Save", name="by_cell")
    click(page.get_by_role("link", name="Open it"))
    address = page.locator(".copyable code").last.inner_text()
    key = site.ws.create_key("bi", ["read"], "by_cell")
    reply = httpx.get(address.replace("KEY", key), trust_env=False, timeout=90)
    assert next(csv.DictReader(io.StringIO(reply.text.lstrip("\ufeff"))))["posts"] == busiest[2]


def test_a_data_engineer_builds_a_model_on_pushed_signals_and_correlates_it(page, site):
    start, loads = datetime(2025, 6, 1, tzinfo=UTC), [n * n % 17 + n * 7 % 5 for n in range(60)]
    ticks = [
        {
            "type": "reading",
            "time": (start + timedelta(n)).isoformat(),
            "metrics": {"load": load, "heat": 2 * load + n % 3},
        }
        for n, load in enumerate(loads)
    ]
    with clients(site) as api:
        assert api("write", name="sensors").post("/api/signals", json=ticks).json()["new"] == 60

    visit(page, "/measures?q=type:reading")
    page.locator("[data-part=aggregate]").select_option("max")
    page.locator("[data-part=number]").select_option("load")
    expect(page.get_by_label("Formula")).to_have_value("max(load)")
    page.get_by_label("Every").select_option("1d")
    press(page, "Plot")
    assert json.loads(page.locator("[data-chart]").get_attribute("data-chart"))["lines"][0][1] == loads
    press(page, "Save as a model")
    submit(page, "Save", name="peak_load")
    press(page, "Close")

    click(page.get_by_role("link", name="Correlate"))
    page.get_by_label("Measure A").fill("peak_load")
    page.get_by_label("Measure B").fill("avg(heat)")
    press(page, "Correlate")
    expect(region(page, "Result").locator("h2")).to_have_text("They move together")
    expect(page.locator("canvas")).to_have_count(2)

    late = {"type": "reading", "time": (start + timedelta(60)).isoformat(), "metrics": {"load": 4, "heat": 9}}
    with clients(site) as api:
        api("write", name="more sensors").post("/api/signals", json=late)
    expect(region(page, "Points")).to_contain_text("61 points")


def test_a_tick_is_news_to_a_dashboard_but_not_to_a_search(site):
    mark = site.ws.written_mark()
    with clients(site) as api:
        api("write", name="meter").post("/api/signals", json={"metrics": {"load": 1}})
        reader = api("read")
        assert reader.get("/news", params={"mark": mark, "ticks": True}).json()["news"]
        assert not reader.get("/news", params={"mark": mark}).json()["news"]
