"""What a user does on the pages."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.fixtures.browser import settle

WEEK = "since=2026-03-02&until=2026-03-08"


def visit(page, path):
    page.goto(path)
    settle(page)


def click(locator, **options):
    locator.first.click(**options)
    settle(locator.page)


def press(page, name):
    click(page.get_by_role("button", name=name, exact=True))


def open_page(page, name):
    click(page.get_by_role("navigation", name="Pages").get_by_role("link", name=name))


def search(page, query):
    page.get_by_role("searchbox", name="Search", exact=True).fill(query)
    page.keyboard.press("Enter")
    settle(page)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def submit(page, button, **fields):
    """Fills in the open dialog by its fields' names."""
    dialog = page.get_by_role("dialog")
    expect(dialog).to_be_visible()
    for name, value in fields.items():
        field = dialog.locator(f"[name={name}]")
        field.select_option(value) if field.evaluate("field => field.matches('select')") else field.fill(value)
    click(dialog.get_by_role("button", name=button, exact=True))


def total(page):
    return int(page.locator("#total").inner_text().replace(",", ""))


def state(page):
    return parse_qs(urlsplit(page.url).query)


def along(chart, share):
    """The point that is so far across a chart."""
    box = chart.bounding_box()
    return box["x"] + 40 + share * (box["width"] - 46), box["y"] + box["height"] * 0.4
