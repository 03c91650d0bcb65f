"""Polls many invented feeds on a loopback server, beside feedparser. `collect` also analyses and stores."""

import multiprocessing
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Annotated

import feedparser
import typer

from benchmarks.processes import HUBBUB, measure
from hubbub.sources.context import Context
from hubbub.sources.live.feed import FeedReader, FeedSettings
from hubbub.sources.network import Network

_THREADS = 8
_WHO = ("Acme Rail", "The harbour board", "Bank of Tarrowin", "Borel Foods", "The mayor of Eldmoor")
_WHAT = ("raises fares", "opens a new line", "reports a loss", "hires staff", "delays its repairs")


def feed(number: int, entries: int) -> bytes:
    pick, items = random.Random(number), []
    for entry in range(entries):
        title = f"{pick.choice(_WHO)} {pick.choice(_WHAT)}"
        items.append(
            f"""<item><title>{title}</title><link>https://news{number}.example/{entry}</link>
            <pubDate>Tue, 03 Mar 2026 08:{entry % 60:02}:00 +0000</pubDate><category>Local</category>
            <description><![CDATA[<p>{title}, it said on Tuesday, and <b>{pick.randrange(9999)}</b> people
            replied. {pick.choice(_WHO)} {pick.choice(_WHAT)}.</p>]]></description></item>"""
        )
    return f'<?xml version="1.0"?><rss><channel><title>News {number}</title>{"".join(items)}</channel></rss>'.encode()


class FeedServer(ThreadingHTTPServer):
    request_queue_size = 256
    # Shared with the process that serves.
    entries = multiprocessing.Value("i")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        entries = self.server.entries.value
        unchanged = self.headers["If-None-Match"] == f'"{entries}"'
        body = b"" if unchanged else feed(int(self.path[1:]), entries)
        self.send_response_only(304 if unchanged else 200)
        for name, value in {"ETag": f'"{entries}"', "Content-Type": "text/xml", "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def threaded(read, urls: list[str]) -> float:
    read(urls[0])
    began = time.perf_counter()
    with ThreadPoolExecutor(_THREADS) as pool:
        assert all(pool.map(read, urls))
    return time.perf_counter() - began


def main(
    feeds: Annotated[int, typer.Option(help="How many feeds.")] = 1000,
    entries: Annotated[int, typer.Option(help="Entries in each.")] = 5,
) -> None:
    server = FeedServer(("127.0.0.1", 0), Handler)
    server.entries.value = entries
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    urls = [f"http://127.0.0.1:{server.server_port}/{number}" for number in range(feeds)]
    network = Network()

    def hubbub(url: str) -> list:
        return list(FeedReader(FeedSettings(target=url, articles=False), Context(network=network)).read(None))

    seconds = {
        "feedparser: fetch and parse": threaded(lambda url: feedparser.parse(url).entries, urls),
        "hubbub: fetch and parse": threaded(hubbub, urls),
    }
    with tempfile.TemporaryDirectory() as folder:
        listing, command = Path(folder, "feeds.opml"), (*HUBBUB, "-w", Path(folder, "workspace"))
        outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
        listing.write_text(f"<opml><body>{outlines}</body></opml>")
        measure(*command, "add", "feed", listing, "--no-articles")
        for label, added in {"every entry new": 0, "nothing new": 0, "one new entry in each": 1}.items():
            server.entries.value += added
            seconds[f"`hubbub collect --once`: {label}"] = measure(*command, "collect", "--once").seconds
    print(f"| {feeds:,} feeds of {entries} entries | Seconds |\n|---|--:|")
    for label, taken in seconds.items():
        print(f"| {label} | {taken:.1f} |")


if __name__ == "__main__":
    typer.run(main)
