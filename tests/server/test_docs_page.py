from tests.fixtures.browser import tab


def test_the_api_can_be_tried_with_no_outside_request(browser, site):
    with tab(browser, site) as page:
        page.goto("/docs")
        page.locator('[data-path="/api/search"]').click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        assert page.locator(".live-responses-table tbody .response-col_status").inner_text() == "200"
