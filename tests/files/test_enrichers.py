import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub.signal import Signal
from hubbub.sources.enrichers.influence import InfluenceEnricher, InfluenceSettings, influence
from hubbub.sources.enrichers.links import LinksEnricher, LinksSettings
from tests.files.sites import ARTICLE, WALL, open_context, page
from tests.fixtures.service import Answer, quick_context

COUNTS = st.dictionaries(st.sampled_from(["followers", "likes", "replies", "reposts"]), st.floats(-10, 1e12))


def post(number, *links, **metrics):
    tags = {"link": list(links)} if links else {}
    return Signal(id=f"test:{number}", source="test", type="post", text="Look", tags=tags, metrics=metrics)


@pytest.mark.parametrize(
    ("metrics", "expected"),
    [({"followers": 0}, 0), ({"followers": 9_999}, 50), ({"followers": 9_999, "reposts": 333}, 75), ({}, None)],
)
def test_influence_follows_its_formula(metrics, expected):
    signal = post(1, **metrics)
    InfluenceEnricher(InfluenceSettings(), quick_context()).enrich([signal])
    assert signal.metrics.get("influence") == expected


@given(COUNTS, st.sampled_from(["followers", "likes", "replies", "reposts"]), st.floats(0, 1e6))
def test_influence_is_bounded_and_never_falls_with_a_higher_count(metrics, name, more):
    assert 0 <= influence(metrics) <= influence(metrics | {name: metrics.get(name, 0) + more}) <= 100


def test_links_are_not_followed_by_default():
    assert not LinksSettings().enabled


def test_a_linked_page_is_fetched_once_and_its_sentiment_attached(service, ws):
    url = service.on("/short", Answer(status=301, headers={"Location": service.on("/pier", page())}))
    enricher = LinksEnricher(LinksSettings(), open_context(analyse=ws.analyze_many, store=ws.store))
    stored = post(0, service.on("/known", page()))
    ws.put([stored])
    posts = [post(1, url), post(2, "https://x.com/ada/status/1", url), post(3, url), post(4)]
    enricher.enrich([stored, *posts[:2]])
    enricher.enrich(posts[2:])
    expected = ws.analyze(f"Pier news\n\n{ARTICLE}").sentiment
    for signal in posts[:3]:
        assert (signal.tags["link_title"], signal.tags["link_sentiment"]) == (["Pier news"], [expected.label])
        assert signal.metrics == {"link_score": expected.score}
    assert (posts[3].tags, len(service.seen("/pier")), service.seen("/known")) == ({}, 1, [])


def test_a_link_that_cannot_be_read_is_tagged_with_the_reason(service):
    posts = [post(1, service.on("/wall", page(WALL))), post(2, service.url + "/gone"), post(3, "mailto:a@b.example")]
    LinksEnricher(LinksSettings(), open_context()).enrich(posts)
    assert [signal.tags["link_failed"] for signal in posts] == [["wall"], ["http_404"], ["refused"]]


def test_a_link_never_reaches_a_private_address(service):
    signal = post(1, service.on("/pier", page()))
    LinksEnricher(LinksSettings(), quick_context()).enrich([signal])
    assert (signal.tags["link_failed"], service.requests) == (["refused"], [])


def test_posts_in_a_table_get_influence_and_still_load_once(ws, tmp_path):
    (posts := tmp_path / "posts.csv").write_text("Text,Followers\nThe ferry is late again,9999\nA calm crossing,\n")
    (totals := tmp_path / "totals.csv").write_text("date,followers\n2026-03-25,9999\n")
    assert ws.ingest([posts, totals]).new == ws.ingest([posts, totals]).known == 3
    found = ws.sql("SELECT text, metrics['influence'] AS value FROM signals WHERE mapContains(metrics, 'influence')")
    assert list(found) == [{"text": "The ferry is late again", "value": 50}]
