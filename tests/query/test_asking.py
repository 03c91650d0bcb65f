import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from hubbub.errors import NotFoundError, UsageError
from hubbub.query.syntax import QueryError
from hubbub.signal import Deletion, Location, Signal
from tests.query.samples import Mention, Sample, counts, store, workspace

ACME, BOREL = Mention("organization", "Acme"), Mention("organization", "Borel")
FLIGHT, SNACK = Mention("topic", "flight"), Mention("topic", "snack", "negative", sentence=1)
DEAL = ("acquisition", "planned", {"buyer": "Acme", "target": "Borel", "stake": "half"})
ODD = "a'b\"c\\ {x:String} %s <i>"
WIRE = "Acme will buy Borel. " + "Nothing else happened. " * 30 + "The Zürich office shuts. " + "More follows. " * 30


def article(id, time, source):
    mentions = [ACME, BOREL, Mention("person", "Jo Example", salience=0)]
    past = ("departure", "background", {"company": "Acme"})
    return Sample(
        id, time, WIRE, "neutral", "article", "Acme buys", source, story=1, mentions=mentions, facts=[DEAL, past]
    )


SAMPLES = [
    article("a1", "2026-03-01T09:00", "wire"),
    article("a2", "2026-03-01T10:00", "paper"),
    Sample("p1", "2026-03-02", "😡 Acme flight. No snack", "negative", mentions=[ACME, FLIGHT, SNACK],
           point=(51.5, -0.1)),
    Sample("p2", "2026-03-03", "flight flight flight late", "negative", mentions=[FLIGHT], point=(48.9, 2.35)),
    Sample("p3", "2026-03-04", "東京の flight #Rare $ACME", "positive", tags={"Odd Name": [ODD], "category": ["Rail"]},
           mentions=[FLIGHT, Mention("hashtag", "#rare"), Mention("cashtag", "$ACME")]),
    Sample("p4", "2026-03-05", "Win a free flight", "positive", noise="spam"),
    Sample("t1", "2026-03-04", type="row", tags={"file": ["ACME"]}, metrics={"close": 10.0}),
    Sample("t2", "2026-03-05", type="row", tags={"file": ["KO"]}, metrics={"close": 12.0}),
]  # fmt: skip


@pytest.fixture(scope="module")
def news(tmp_path_factory):
    with workspace(tmp_path_factory.mktemp("news"), "Europe/Madrid") as ws:
        store(ws, SAMPLES)
        yield ws


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("", "p3 p2 p1 a1"),
        ("ZURICH", "a1"),
        ("東京", "p3"),
        ("京東", ""),
        ("😡", "p1"),
        ("flight & late", "p2"),
        ('"snack acme"~2', "p1"),
        ('"snack acme"~1', ""),
        ("#RARE hashtag:rare $acme", "p3"),
        ("ticker:ACME", "p3"),
        ("ticker:acme type:row", "t1"),
        ("close:>10", "t2"),
        ("file:ko", "t2"),
        ("has:close", "t2 t1"),
        ("has:location -near:51.4,0,20km", "p2"),
        ("noise:true", "p4"),
        ("score:<=-0.8 topic.negative:snack", "p1"),
        ("fact:acquisition fact.buyer:acme fact.stake:half", "a1"),
        ("fact.buyer:borel OR fact:departure OR person:*", ""),
        ("fact:departure fact.status:background", "a1"),
        ("weekday:Monday hour:1 time:2026-03-02", "p1"),
        ("company:bor* received_at:1h", "a1"),
        ("category:rail", "p3"),
    ],
)
def test_finds(news, query, ids):
    assert news.search(query).column("id") == ids.split()


def test_says_what_it_hides_and_counts_a_story_once(news):
    assert (news.search("flight").about["total"], news.search("flight").about["hidden_noise"]) == (3, 1)
    assert news.search("flight", noise=True).about["total"] == 4
    assert news.search("borel").column("copies") == [2]
    assert news.search("borel", count="signals").column("id") == ["a2", "a1"]
    assert counts(news.top("source", "borel")) == {"paper": 1, "wire": 1}
    assert counts(news.top("file")) == {"ACME": 1, "KO": 1}
    assert counts(news.top("tickers")) == {"ACME": 1}
    assert len(news.top("people")) == 0


def test_highlights_are_offsets_in_a_snippet(news):
    hit = news.search('"zurich office" buy*')[0]
    assert hit["snippet"].endswith("…") and len(hit["snippet"]) < 330
    assert [hit["title"][start:end] for start, end in hit["title_highlights"]] == ["buys"]
    for query, marked in (('"zurich office"', "Zürich office"), ("snak~", "snack"), ("東京", "東京"), ("😡", "😡")):
        hit = news.search(query)[0]
        assert [hit["snippet"][start:end] for start, end in hit["highlights"]] == [marked]


def test_relevance_prefers_rare_and_repeated_words(news):
    assert news.search("flight", sort="relevance")[0]["id"] == "p2"
    assert news.search("flight OR snack", sort="relevance")[0]["id"] == "p1"


def test_users_text_stays_text(news):
    (row,) = news.top("odd name")
    assert row["value"] == ODD
    assert news.search(row["clause"]).column("id") == ["p3"]
    assert len(news.top("odd name", contains="%S <")) == 1


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("flight tpoic:wifi", "position 8 .* Did you mean topic"),
        ("a close:high", "position 3 .* holds numbers"),
        ("time:[soon TO *]", "position 1 .* not a time"),
        ("near:London", "latitude"),
        ("flight sentiment:negativ", "position 8 .* negative, neutral or positive"),
        ("weekday:weekend", "mon, tue"),
        ("flight~5", "2 edits"),
    ],
)
def test_explains_faults(news, query, message):
    with pytest.raises(QueryError, match=message):
        news.search(query)


def test_refuses_bad_options(news):
    for call in (
        lambda: news.search(after="nonsense"),
        lambda: news.search(limit=-1),
        lambda: news.top("text"),
        lambda: news.timeline(since="1990", every="1s"),
        lambda: news.timeline(since="2027", until="2026-01"),
        lambda: news.map_cells(zoom=99),
        lambda: news.related("source:wire"),
    ):
        with pytest.raises(UsageError):
            call()


def test_rankings(news):
    assert news.top("topics", "type:post").column("value") == ["flight", "snack"]
    assert news.top("topics", "type:post", by="distinctive").column("value") == ["snack", "flight"]
    assert news.top("topics", "acme", by="distinctive").column("value") == ["snack", "flight"]
    assert counts(news.top("topics", since="2026-03-03", until="2026-03-04"), value="change") == {"flight": 1}
    assert counts(news.top("topics", by="change"), value="change") == {"flight": 1, "snack": -1}
    assert counts(news.top("topics", within="flight"), "clause") == {"wording:flight": 3}
    assert news.top("topics", limit=1).about["truncated"]


def test_every_listed_field_can_be_asked_for(news):
    for field in news.fields():
        news.search(f"{field['name'].replace(' ', chr(92) + ' ')}:*", limit=0)
    facets = [field["name"] for field in news.fields() if field["facet"]]
    screen = news.discover("flight", facets=facets)
    assert counts(screen["top.category"]) == {"Rail": 1}
    assert {"odd name", "file", "ticker", "fact.buyer"} <= set(facets)


def test_cells_and_hours_have_clauses_that_select_them(news):
    for row in [*news.map_cells(zoom=7), *(row for row in news.week() if row["count"])]:
        assert news.search(row["clause"]).about["total"] == row["count"] == 1
    assert [(row["lat"], row["sentiment"]) for row in news.map_cells(box="50,-10,60,10")] == [(51.5, -1)]


def test_a_cell_is_named_after_its_commonest_place(ws):
    points = [Location(53.8, -1.55), Location(53.8, -1.55), Location(53.96, -1.08)]
    ws.put(
        [Signal(id=f"s:{n}", source="s", type="post", text="Late", location=point) for n, point in enumerate(points)]
    )
    assert [(row["place"], row["count"]) for row in ws.map_cells(zoom=3)] == [("Leeds", 3)]


def test_related_gives_sentences_as_evidence(news):
    found = {row["value"]: row for row in news.related("Acme")}
    assert found.keys() == {"Borel", "flight", "acquisition"}
    assert [one["sentence"] for one in found["Borel"]["evidence"]] == ["Acme will buy Borel."]
    wider = news.related("organization:acme", kind="topic", within="paragraph", by="strength")
    assert [(row["value"], row["evidence"][0]["sentence"]) for row in wider] == [
        ("snack", "No snack"),
        ("flight", "😡 Acme flight."),
    ]
    assert news.related("flight", kind="organization").column("value") == ["Acme"]
    assert len(news.related("nobody")) == 0


def test_facts_and_documents(news):
    (fact,) = news.facts("borel")
    assert (fact["roles"], fact["signal_id"], fact["copies"]) == (DEAL[2], "a1", 2)
    assert news.facts("Acme", background=True).column("type") == ["acquisition", "departure"]
    assert len(news.facts("flight")) == len(news.facts(kind="departure")) == 0
    document = news.signal("a2")
    assert [len(document[part]) for part in ("entities", "topics", "facts", "copies")] == [3, 0, 2, 1]
    assert news.search(f"story:{document['story']}", count="signals").column("id") == ["a2", "a1"]
    with pytest.raises(NotFoundError):
        news.signal("a3")


def test_sql_shows_times_in_the_zone(news):
    sql = "SELECT toStartOfHour(time) AS hour, [hour] AS hours, toUInt32(7) AS n FROM signals WHERE id = 'a1'; "
    hour = datetime(2026, 3, 1, 10, tzinfo=ZoneInfo("Europe/Madrid"))
    assert list(news.sql(sql)) == [{"hour": hour, "hours": [hour], "n": 7}]
    assert news.sql(sql)[0]["hour"].hour == 10


def test_an_empty_workspace_answers_with_nothing(ws):
    assert ws.search("close:>1 topic:wifi").about["total"] == 0
    assert not any(map(len, ws.discover("late", zoom=1).values()))
    assert len(ws.measure("returns()", every="trading-day")) == len(ws.facts()) == len(ws.rejects()) == 0


def test_new_signals_are_found_at_once_and_do_not_move_pages(ws):
    store(ws, [Sample(f"old{n}", "2026-03-01", "late") for n in range(3)])
    page, mark = ws.search("late", limit=2), ws.written_mark()
    store(ws, [Sample("new", "2026-03-02", "late", tags={"fresh": ["yes"]}), Sample("back", "2020-01-01", "late")])
    assert ws.search("fresh:yes").column("id") == ["new"]
    assert ws.search("late", after=page.about["next"]).column("id") == ["old0", "back"]
    seen = []
    for _ in range(3):
        feed = ws.search("late", sort="written", after=mark, limit=1)
        seen, mark = seen + feed.column("id"), feed.about["cursor"]
    assert seen == ["back", "new"]
    ws.put([Deletion("new")])
    assert len(ws.search("fresh:yes")) == 0


def test_commands(ws, hubbub):
    store(ws, SAMPLES)
    found = hubbub("search", "-wifi", "-flight", "-n", "5", "-f", "jsonl")
    assert [json.loads(line)["id"] for line in found.stdout.splitlines()] == ["a1"]
    assert "position 1" in hubbub("search", "(late", status=2).stderr
    top = hubbub("top", "topics", "--query", "-late", "-f", "csv")
    assert top.stdout.splitlines()[1].startswith("flight,2,") and "1 hidden as noise" in top.stderr
    assert "Acme will buy Borel." in hubbub("related", "Borel").stdout
    assert "buyer: Acme" in hubbub("facts", "Borel").stdout
    assert hubbub("search", "Borel").stdout.split()[:3] == ["time", "source", "copies"]
    hubbub("fields", "people", "--label", "Who", "--group", "Press", "--hide")
    ws.reload_settings()
    shown = next(row for row in ws.fields() if row["name"] == "person")
    assert (shown["label"], shown["group"], shown["facet"]) == ("Who", "Press", False)
    assert "top.person" not in ws.discover()
