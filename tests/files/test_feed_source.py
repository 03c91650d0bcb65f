import json

import pytest

from hubbub.errors import UsageError
from hubbub.signal import LATEST
from hubbub.sources.live.feed import FeedReader, FeedSettings
from hubbub.sources.network import RefusedError, SourceError
from hubbub.sources.reader import Checkpoint
from tests.files.sites import ARTICLE, WALL, open_context, page
from tests.fixtures.service import Answer, Service, poll, quick_context

OPML = """<opml><body><outline text="News & views"><outline xmlUrl="http://127.0.0.2/a?x=1&y=2"/></outline>
    <outline xmlurl="feed://127.0.0.2/b"/><outline xmlUrl="file:///b"/></body></opml>"""


def rss(*entries, summary="Shut for repairs."):
    item = "<item><title>{}</title><link>{}</link><description>{}</description></item>"
    items = "".join(item.format(title, link, summary) for title, link in entries)
    return f"<rss><channel><title>Times</title>{items}</channel></rss>"


PIER = rss(("Pier shut", "/pier"))


def reader(url, context=None, **settings):
    return FeedReader(FeedSettings(target=url, **settings), context or open_context(name="times"))


def test_an_entry_gets_its_articles_text_once(service):
    service.on("/pier", page(encoding="iso-8859-1"))
    url = service.on("/feed", PIER)
    (signal,), cursor = poll(reader(url))
    assert (signal.source, signal.title, signal.text) == ("times", "Pier shut", ARTICLE)
    assert poll(reader(url), cursor) == ([], cursor)
    assert len(service.seen("/pier")) == 1


def test_no_articles(service):
    (signal,), _ = poll(reader(service.on("/feed", PIER), articles=False))
    assert (signal.text, len(service.requests)) == ("Shut for repairs.", 1)


def test_requests_are_conditional(service):
    stamp = "Tue, 03 Mar 2026 08:15:00 GMT"
    url = service.on("/feed", Answer(PIER, headers={"ETag": 'W/"1"', "Last-Modified": stamp}), Answer(status=304))
    _, cursor = poll(reader(url, articles=False))
    assert poll(reader(url, articles=False), cursor) == ([], cursor)
    asked = service.requests[1].headers
    assert (asked["If-None-Match"], asked["If-Modified-Since"]) == ('W/"1"', stamp)


def test_a_new_title_updates_the_stored_signal(service, ws):
    source = reader(service.on("/feed", PIER, rss(("Pier open", "/pier"))), articles=False)
    records, cursor = poll(source)
    assert (ws.put(records).new, ws.put(poll(source, cursor)[0]).updated) == (1, 1)
    assert ws.store.query("SELECT title FROM signals").to_pylist() == [{"title": "Pier open"}]


def test_an_older_copy_of_an_entry_is_ignored(service):
    entry = "<entry><id>1</id><title>Take {0}</title><updated>2026-03-03T0{0}:00:00Z</updated></entry>".format
    source = reader(service.on("/feed", f"<feed>{entry(1)}{entry(2)}</feed>", f"<feed>{entry(1)}</feed>"))
    (signal,), cursor = poll(source)
    assert (signal.title, signal.version, poll(source, cursor)[0]) == ("Take 2", LATEST, [])


@pytest.mark.parametrize(
    ("answer", "failure"),
    [
        (page(WALL), "wall"),
        (
            page("We and our partners use cookies to measure adverts. Accept all cookies or see your choices. " * 5),
            "wall",
        ),
        (page("Sorry, not found"), "no_text"),
        (Answer(b"ID3", headers={"Content-Type": "audio/mpeg"}), "no_text"),
        (Answer(status=403), "http_403"),
    ],
)
def test_the_summary_is_kept_and_the_failed_fetch_recorded(service, answer, failure):
    service.on("/pier", answer)
    source = reader(service.on("/feed", PIER))
    (signal,), cursor = poll(source)
    assert (signal.text, signal.tags["fetch_failed"]) == ("Shut for repairs.", [failure])
    assert "Pier shut" in source.context.warnings[0]
    assert poll(source, cursor)[0] == []


def test_an_article_about_cookies_is_no_wall(service):
    text = "Sales of cookies doubled at the pier this summer, and the café now bakes its cookies twice every day."
    service.on("/pier", page(text))
    assert poll(reader(service.on("/feed", rss(("Cookie boom", "/pier")))))[0][0].text == text


@pytest.mark.parametrize("failure", [Answer(status=503), Answer(status=429), Answer("<p>Cut", drop=True)])
def test_a_page_that_fails_for_a_while_is_fetched_on_a_later_poll(service, failure):
    service.on("/pier", failure, page())
    source = reader(service.on("/feed", Answer(PIER, headers={"ETag": '"1"'})))
    (first,), cursor = poll(source)
    (second,), cursor = poll(source, cursor)
    assert (first.text, second.text, second.id) == ("Shut for repairs.", ARTICLE, first.id)
    assert "fetch_failed" not in second.tags
    assert "If-None-Match" not in service.seen("/feed")[1].headers


@pytest.mark.parametrize("at_first", [{"articles": False}, {"context": quick_context(name="times")}])
def test_missing_pages_are_fetched_once_the_settings_allow_it(service, at_first):
    service.on("/pier", page())
    url = service.on("/feed", Answer(PIER, headers={"ETag": '"1"'}))
    (first,), cursor = poll(reader(url, **at_first))
    (second,), cursor = poll(reader(url), cursor)
    assert (first.text, second.text, second.id) == ("Shut for repairs.", ARTICLE, first.id)
    assert "If-None-Match" not in service.seen("/feed")[1].headers
    assert poll(reader(url), cursor)[0] == []


def test_a_page_that_keeps_failing_is_given_up(service):
    service.on("/pier", Answer(status=500))
    source, cursor = reader(service.on("/feed", PIER)), None
    for _ in range(5):
        _, cursor = poll(source, cursor)
    assert len(service.seen("/pier")) == 3


@pytest.mark.parametrize("context", [open_context, quick_context])
def test_robots_txt_and_the_guard_on_private_addresses_hold_for_articles(service, context):
    service.on("/robots.txt", "User-agent: *\nDisallow: /pier" if context is open_context else "")
    (signal,), _ = poll(reader(service.on("/feed", PIER), context()))
    assert (signal.tags["fetch_failed"], service.seen("/pier")) == (["refused"], [])


def test_a_restart_resumes_after_the_articles_that_were_stored(service):
    service.on("/robots.txt", "")
    service.on("*", page())
    url = service.on("/feed", rss(*((f"Story {n}", f"/{n}") for n in range(13))))
    cursor = next(item.cursor for item in reader(url).read(None) if isinstance(item, Checkpoint))
    assert [signal.title for signal in poll(reader(url), cursor)[0]] == ["Story 10", "Story 11", "Story 12"]


@pytest.mark.parametrize(("status", "visits"), [(301, 1), (308, 1), (302, 2), (307, 2)])
def test_only_a_permanent_redirect_is_remembered(service, status, visits):
    url = service.on("/old", Answer(status=status, headers={"Location": service.on("/new", PIER)}))
    _, cursor = poll(reader(url, articles=False))
    poll(reader(url, articles=False), cursor)
    assert len(service.seen("/old")) == visits


@pytest.mark.parametrize(
    ("answer", "final", "wait"),
    [
        (Answer(status=410), True, None),
        (Answer(status=404), False, None),
        (Answer(status=429, headers={"Retry-After": "120"}), False, 120),
        (page("Down for maintenance"), False, None),
    ],
)
def test_only_410_ends_the_polling(service, answer, final, wait):
    source = reader(service.on("/feed", PIER, answer), articles=False)
    _, cursor = poll(source)
    with pytest.raises(SourceError) as raised:
        poll(source, cursor)
    assert (raised.value.final, raised.value.retry_after) == (final, wait)


def test_a_server_error_or_a_dropped_connection_is_tried_again(service):
    url = service.on("/feed", Answer(status=502), Answer(PIER[:40], drop=True), PIER)
    assert len(poll(reader(url, articles=False))[0]) == 1


@pytest.mark.parametrize(
    ("markup", "path"),
    [
        ('<link type="application/rss+xml" href="/comments"><link type="application/rss+xml" href="n?a">', "/n"),
        ('<a href="/news/rss">Subscribe</a>', "/news/rss"),
        ("<p>Welcome</p>", "/atom.xml"),
    ],
)
def test_the_feed_is_found_from_its_site_and_remembered(service, markup, path):
    service.on(path, PIER)
    service.on("/comments", rss(("First!", "/c")))
    source = reader(service.on("/", f"<html>{markup}</html>"), quick_context(), articles=False)
    (signal,), cursor = poll(source)
    poll(source, cursor)
    assert (signal.title, len(service.seen("/")), len(service.seen(path))) == ("Pier shut", 1, 2)


def test_a_site_cannot_point_to_a_feed_on_another_private_server(service):
    with Service() as private:
        url = service.on("/", f'<link type="application/rss+xml" href="{private.on("/feed", PIER)}">')
        with pytest.raises(SourceError, match="allow_private"):
            poll(reader(url, quick_context()))
        with pytest.raises(RefusedError):
            poll(reader(private.url, quick_context(), public_only=True))
        assert private.requests == []


def test_opml_from_a_file_or_a_server(service, tmp_path):
    (tmp_path / "list").write_text(OPML, "utf-16")
    local, remote = reader(str(tmp_path / "list")).prepare(), reader(service.on("/list.opml", OPML)).prepare()
    for feeds in (local, remote):
        assert [(feed.target, feed.tag) for feed in feeds] == [
            ("http://127.0.0.2/a?x=1&y=2", ["folder=News & views"]),
            ("http://127.0.0.2/b", []),
        ]
    assert (local[0].public_only, remote[0].public_only) == (False, True)


def test_an_api_key_cannot_name_a_file(tmp_path):
    (tmp_path / "list").write_text(OPML)
    with pytest.raises(UsageError):
        reader(str(tmp_path / "list"), quick_context(trusted=False)).prepare()


def test_what_is_typed_is_completed_or_refused():
    assert reader("news.example/feed").prepare()[0].target == "https://news.example/feed"
    for target in ("absent.opml", "ftp://news.example", "two words"):
        with pytest.raises(UsageError):
            reader(target).prepare()


def test_real_feeds_and_lists(service, shared):
    for path in (shared / "corpora/feeds").glob("*/*"):
        if path.suffix == ".opml":
            assert len(reader(str(path)).prepare()) > 200
            continue
        source = reader(service.on("/feed", path), articles=False)
        records, cursor = poll(source)
        assert records and poll(source, cursor)[0] == [], path.name


def test_add_and_collect_from_the_command_line(service, hubbub):
    service.on("/pier", page())
    hubbub("add", "feed", service.on("/feed", PIER), "--no-articles", "--name", "times", "--tag", "desk=coast")
    for _ in range(2):
        hubbub("collect", "--once")
    found = hubbub("sql", "SELECT source, title, tags['desk'] AS desk FROM signals", "--format", "jsonl").stdout
    assert json.loads(found) == {"source": "times", "title": "Pier shut", "desk": ["coast"]}
