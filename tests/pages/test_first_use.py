"""From logging in to an empty workspace, to having data in it."""

from playwright.sync_api import expect

from hubbub import Workspace
from hubbub.server.running import running
from tests.fixtures.browser import tab
from tests.pages.steps import click, open_page, press, region, submit, total, visit

FEED = b"""<rss version="2.0"><channel><title>Invented</title><item><guid>tag:invented.example,2026:1</guid>
<title>Ferry fares rise</title><description>Tickets cost more from Monday.</description></item></channel></rss>"""
TABLE = b"time,text\n2026-03-02 08:00,The train was late\nnever,The seats are lovely\n2026-03-02 09:00,Good coffee\n"


def test_a_new_user_logs_in_drops_a_file_and_follows_a_feed(browser, service, tmp_path):
    (tmp_path / "hubbub.toml").write_text('[sources]\nallow_private = ["127.0.0.1"]\n')
    with Workspace(tmp_path) as ws, running(ws, collect=True) as served, tab(browser, served) as page:
        page.context.clear_cookies()
        visit(page, "/topics")
        page.get_by_label("Key").fill(ws.create_key("ada", ["admin"]))
        press(page, "Log in")
        expect(page.locator("h1")).to_have_text("Topics")
        page.faults[:] = [fault for fault in page.faults if "status of 401" not in fault]
        for name in ("Map", "Companies", "Measures", "Alerts", "Discover"):
            open_page(page, name)
            expect(page.locator(".empty").first).to_be_visible()

        click(page.get_by_role("link", name="Add data"))
        page.locator("[type=file]").set_input_files({"name": "notes.csv", "mimeType": "text/csv", "buffer": TABLE})
        expect(page.locator(".outcome")).to_contain_text("2 new")
        expect(region(page, "Rejects")).to_contain_text("notes.csv")

        press(page, "Add a source")
        page.get_by_text("More settings").click()
        page.locator("[name='setting.articles']").uncheck()
        submit(page, "Add", target=service.on("/feed", FEED), name="ferries")
        row = page.get_by_role("row", name="ferries")
        page.mouse.move(0, 0)
        expect(row).to_contain_text("OK")
        assert '"articles":false' in ws.sources()[0]["settings"]
        press(page, "Pause ferries")
        expect(row).to_contain_text("Paused")
        open_page(page, "Discover")
        assert total(page) == 3
