"""The sentiment of the page that a post links to."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from pydantic import Field

from hubbub.errors import InputError
from hubbub.signal import Signal
from hubbub.sources import pages
from hubbub.sources.context import Context
from hubbub.sources.enricher import Enricher, EnricherSettings
from hubbub.sources.network import SourceError

_REMEMBERED = 20_000
# A link to another post is a quote, and its page is the network's own.
_POST_LINK = re.compile(r"https?://(?:\w+\.)?(?:twitter\.com|x\.com|bsky\.app)/")


class LinksSettings(EnricherSettings):
    enabled: bool = Field(default=False, description="Fetch the page that each post links to, and analyse it.")
    at_once: int = Field(default=8, ge=1, description="Pages fetched at a time.")


class _Finding(NamedTuple):
    tags: dict[str, list[str]]
    metrics: dict[str, float]


class LinksEnricher(Enricher[LinksSettings]):
    """Follows a post's first link, and attaches the page's title and sentiment."""

    types = ("post",)

    def __init__(self, settings: LinksSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._known: dict[str, _Finding] = {}
        self._lock = threading.Lock()

    def enrich(self, signals: list[Signal]) -> None:
        linking = self.context.unknown([signal for signal in signals if _link(signal)])
        with self._lock:
            findings = {url: self._known[url] for url in map(_link, linking) if url in self._known}
        findings |= self._follow(list({_link(signal) for signal in linking} - findings.keys()))
        for signal in linking:
            finding = findings[_link(signal)]
            signal.tags, signal.metrics = signal.tags | finding.tags, signal.metrics | finding.metrics

    def _follow(self, urls: list[str]) -> dict[str, _Finding]:
        with ThreadPoolExecutor(self.settings.at_once) as pool:
            fetched = dict(zip(urls, pool.map(self._fetch, urls), strict=True))
        found = {url: page for url, page in fetched.items() if isinstance(page, Signal)}
        texts = [f"{page.title}\n\n{page.text}".strip() for page in found.values()]
        findings = {}
        for (url, page), analysis in zip(found.items(), self.context.analyse(texts) if texts else (), strict=True):
            findings[url] = finding = _Finding({"link_title": [page.title]} if page.title else {}, {})
            if analysis.sentiment:
                finding.tags["link_sentiment"] = [analysis.sentiment.label]
                finding.metrics["link_score"] = analysis.sentiment.score
        passing: dict[str, _Finding] = {}
        for url, error in fetched.items():
            if not isinstance(error, Signal):
                failure = _Finding({"link_failed": [pages.failure_name(error)]}, {})
                (passing if pages.may_pass(error) else findings)[url] = failure
        with self._lock:
            self._known |= findings
            while len(self._known) > _REMEMBERED:
                del self._known[next(iter(self._known))]
        return findings | passing

    def _fetch(self, url: str) -> Signal | SourceError | InputError:
        try:
            return pages.fetch_page(self.context, url)
        except (SourceError, InputError) as error:
            return error


def _link(signal: Signal) -> str:
    return next((url for url in signal.tags.get("link", ()) if not _POST_LINK.match(url)), "")
