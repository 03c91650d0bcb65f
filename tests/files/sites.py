"""Invented pages for the loopback server."""

from tests.fixtures.service import Answer, quick_context

ARTICLE = (
    "The pier at Tarrowin will reopen at noon on Friday, three weeks after a storm tore away its landing stage, "
    "the harbour board said. Acme Rail will run extra trams from Eldmoor all weekend, and the café has a new roof."
)
WALL = "Choose your cookie settings to carry on"


def page(text=ARTICLE, encoding="utf-8", **headers):
    body = f"""<html><head><title>Pier news</title></head><body><nav><a href="/">Home</a></nav>
        <article><p>{text}</p></article><footer>Adverts</footer></body></html>"""
    return Answer(body.encode(encoding), headers={"Content-Type": f"text/html; charset={encoding}", **headers})


def open_context(**fields):
    """Links may reach the loopback server."""
    return quick_context(allow_private=["127.0.0.1"], **fields)
