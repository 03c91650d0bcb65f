"""Discover in Chromium, from asking for the page to its drawn timeline, while posts arrive over HTTP."""

import itertools
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated
from urllib.parse import urlsplit

import typer

from benchmarks.processes import HUBBUB
from benchmarks.synthetic import Stores, filled_folder
from hubbub import Workspace
from hubbub.client import Client
from hubbub.demo.posts import railway_posts
from tests.fixtures.browser import chromium

_VIEWS = {
    "Everything": "",
    "The last 7 days": "since=7d",
    "A word in a tenth of the posts": "q=delay",
    "A phrase in one post in 500": "q=%22signal+failure%22",
    "Two filters": "f=sentiment:negative&f=lang:es",
}
# Milliseconds from the start of navigation: to the page's last byte, and to the frame after the chart.
_WATCH = """
window.drawn = new Promise((resolve) => new MutationObserver(() => {
  if (document.querySelector("[data-drawn]")) requestAnimationFrame(() =>
    resolve([performance.getEntriesByType("navigation")[0].responseEnd, performance.now()]));
}).observe(document, { subtree: true, attributeFilter: ["data-drawn"] }));
"""


@contextmanager
def _serving(folder: str) -> Iterator[str]:
    """Yields the address that logs in."""
    command = [*HUBBUB, "-w", folder, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@contextmanager
def _arriving(url: str, key: str, rate: int) -> Iterator[Client]:
    """Each post is new, and goes through the model."""
    texts, stop = enumerate(itertools.cycle(post["text"] for post in railway_posts())), threading.Event()

    def send_a_second() -> None:
        for number, text in itertools.islice(texts, rate):
            client.send(id=f"arriving:{number}", type="post", text=f"{text} {number}")
        client.flush()

    def keep_sending() -> None:
        for due in itertools.count(time.monotonic()):
            if stop.wait(max(due - time.monotonic(), 0)):
                return
            send_a_second()

    with Client(url, key, flush_after=None) as client:
        send_a_second()  # loads the model
        sender = threading.Thread(target=keep_sending)
        sender.start()
        try:
            yield client
        finally:
            stop.set()
            sender.join()


def main(
    posts: Annotated[int, typer.Option(help="Posts in the store.")] = 3_000_000,
    rate: Annotated[int, typer.Option(help="Posts that arrive each second.")] = 30,
    runs: Annotated[int, typer.Option(help="Loads of each view.")] = 5,
    stores: Stores = None,
) -> None:
    with filled_folder(posts, stores) as folder:
        with Workspace(folder) as ws:
            key = ws.create_key("arriving", ["write"])
        with _serving(str(folder)) as login, chromium() as browser:
            url = f"http://{urlsplit(login).netloc}"
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.set_default_timeout(300_000)
            page.add_init_script(_WATCH)
            page.goto(login)
            print("| View | Matches | Page received, median | Drawn, median | Drawn, slowest |\n|---|--:|--:|--:|--:|")
            with _arriving(url, key, rate) as client:
                began = time.monotonic()
                for name, state in _VIEWS.items():
                    times = []
                    for _ in range(runs):
                        page.goto(f"{url}/discover?{state}")
                        times.append(page.evaluate("window.drawn"))
                    received, drawn = zip(*times, strict=True)
                    figures = (statistics.median(received), statistics.median(drawn), max(drawn))
                    cells = [name, page.inner_text("#total"), *(f"{each / 1000:.2f} s" for each in figures)]
                    print(f"| {' | '.join(cells)} |", flush=True)
                arrived = (client.totals.new - rate) / (time.monotonic() - began)
    print(f"\n{posts:,} posts, with {arrived:.0f} more a second stored meanwhile.")


if __name__ == "__main__":
    typer.run(main)
