import gzip

import pytest

from hubbub.errors import InputError
from hubbub.signal import Reject
from hubbub.sources.live.web import WebReader, WebSettings
from hubbub.sources.network import RefusedError, SourceError
from tests.files.sites import ARTICLE, WALL, open_context, page
from tests.files.test_documents import pdf
from tests.fixtures.service import Answer, poll, quick_context


def sitemap(changed, root="urlset"):
    tag = "url" if root == "urlset" else "sitemap"
    entries = "".join(f"<{tag}><loc>{path}</loc><lastmod>{day}</lastmod></{tag}>" for path, day in changed.items())
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def reader(url, context=None, **settings):
    return WebReader(WebSettings(target=url, **settings), context or open_context())


def paths(records):
    return [record.url.rpartition("/")[2] for record in records]


@pytest.fixture
def site(service):
    service.on("/robots.txt", "User-agent: hubbub\nDisallow: /private")
    service.on("*", page())
    return service


def test_a_page_is_one_article_that_follows_its_changes(site):
    url = site.on("/pier", page(ETag='"1"'), Answer(status=304), page(f"Update: {ARTICLE}"))
    (first,), cursor = poll(reader(url, quick_context()))
    assert (first.type, first.title, first.text, first.url) == ("article", "Pier news", ARTICLE, url)
    assert poll(reader(url), cursor)[0] == []
    assert site.seen("/pier")[1].headers["If-None-Match"] == '"1"'
    (second,), _ = poll(reader(url), cursor)
    assert (second.id, second.text) == (first.id, f"Update: {ARTICLE}")


def test_a_pdf_is_a_page_too(site):
    assert poll(reader(site.on("/report", pdf("Profits rose."))))[0][0].text == "Profits rose."


def test_robots_txt_and_walls_are_named(site):
    with pytest.raises(RefusedError, match=r"robots\.txt"):
        poll(reader(site.url + "/private"))
    with pytest.raises(InputError, match="notice"):
        poll(reader(site.on("/wall", page(WALL))))


def test_a_sitemap_gives_new_and_changed_pages_newest_first(site):
    before, after = {"/a": "2026-01", "/b": "2026-02", "/c": ""}, {"/a": "2026-03", "/b": "2026-02", "/c": "", "/d": ""}
    source = reader(site.on("/map", sitemap(before), sitemap(after)))
    records, cursor = poll(source)
    assert (paths(records), paths(poll(source, cursor)[0])) == (["b", "a", "c"], ["a", "d"])


def test_an_index_of_compressed_sitemaps_is_read_a_few_pages_at_a_time(site):
    site.on("/old.gz", gzip.compress(sitemap({"/news/a": "", "/shop/b": "", "/news/c": ""}).encode()))
    site.on("/new", sitemap({"/news/d": ""}))
    url = site.on("/map", sitemap({"/old.gz": "2026-01", "/new": "2026-02"}, "sitemapindex"))
    cursor, polls = None, []
    for _ in range(3):
        records, cursor = poll(reader(url, pages=2, match=["/news/"]), cursor)
        polls.append(paths(records))
    assert polls == [["d", "a"], ["c"], []]
    assert (len(site.seen("/new")), len(site.seen("/old.gz"))) == (1, 2)


def test_a_bad_page_is_rejected_or_tried_again_and_the_rest_load(site):
    site.on("/gone", Answer(status=404))
    site.on("/busy", Answer(status=503), page())
    source = reader(site.on("/map", sitemap(dict.fromkeys(("/gone", "/private", "/busy", "/a"), ""))))
    (gone, private, fine), cursor = poll(source)
    assert ("404" in gone.cause, "robots.txt" in private.cause, fine.text) == (True, True, ARTICLE)
    assert paths(poll(source, cursor)[0]) == ["busy"]


def test_a_site_that_is_down_ends_the_poll(site):
    site.on("*", Answer(status=500))
    site.on("/inner", sitemap({f"/{n}": "" for n in range(50)}))
    with pytest.raises(SourceError, match="500"):
        poll(reader(site.on("/map", sitemap({"/inner": ""}, "sitemapindex"))))
    assert len(site.requests) < 10


def test_an_index_that_lists_itself_ends(site):
    records, _ = poll(reader(site.on("/map", sitemap({"/map": "", "/map?2": ""}, "sitemapindex"))))
    assert records and all(isinstance(record, Reject) for record in records)
    assert len(site.requests) < 20


def test_a_sitemaps_addresses_may_not_be_private(site):
    (reject,), _ = poll(reader(site.on("/map", sitemap({"/a": ""})), quick_context()))
    assert ("allow_private" in reject.cause, site.seen("/a")) == (True, [])
