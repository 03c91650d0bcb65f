"""Search, facets and measures agree with plain Python, over random signals, edits and deletes."""

import statistics
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.query.samples import workspace
from tests.query.world import TONES, ZONE, Query, fold, populate, queries, unit, values_of

FIELDS = ["organization", "topic", "group", "line", "author", "intent", "sentiment"]
EVERYTHING = Query("", lambda sample: True)
countings = st.sampled_from(["auto", "signals", "stories"])


def tries(examples):
    return settings(max_examples=examples, phases=[Phase.generate])


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with workspace(tmp_path_factory.mktemp("world"), ZONE.key) as ws:
        yield ws, populate(ws, seed=1)


def with_text(query):
    """Naming a metric would bring in the ticks."""
    return Query(f"({query.text or '*'}) AND -type:tick", lambda sample: sample.text and query.test(sample))


def matching(samples, query):
    return [sample for sample in samples if query.test(sample) and not sample.noise]


def size(samples, count="auto"):
    return len({unit(sample, count) for sample in samples})


def tallies(pairs, count):
    """Takes signals, each with a sentiment."""
    by_tone = [size([sample for sample, its in pairs if its == tone], count) for tone in TONES]
    return [size([sample for sample, _ in pairs], count), *by_tone]


def tallied(row):
    return [row[name] for name in ("count", *TONES)]


def grouped(samples, field):
    groups = defaultdict(list)
    for sample in samples:
        for value, tone in values_of(sample, field):
            groups[value].append((sample, tone))
    return groups


@tries(60)
@given(queries)
def test_a_query_selects_the_same_signals(world, query):
    ws, samples = world
    sql, parameters = ws.condition(with_text(query).text)
    found = ws.store.query(f"SELECT id FROM signal_rows FINAL WHERE {sql}", parameters)["id"].to_pylist()
    assert sorted(found) == sorted(sample.id for sample in samples if with_text(query).test(sample))


@tries(8)
@given(queries, countings, st.sampled_from(["newest", "oldest", "relevance"]))
def test_pages_hold_the_first_copy_of_each_match_once(world, query, count, sort):
    ws, samples = world
    query, firsts = with_text(query), {}
    for sample in sorted(matching(samples, query), key=lambda one: (one.time, one.id)):
        firsts.setdefault(unit(sample, count), sample.id)
    pages = [ws.search(query.text, sort=sort, count=count, limit=45)]
    while pages[-1].about["next"]:
        pages.append(ws.search(query.text, sort=sort, count=count, limit=45, after=pages[-1].about["next"]))
    found, expected = [id for page in pages for id in page.column("id")], list(firsts.values())
    if sort == "relevance":
        found, expected = sorted(found), sorted(expected)
    assert found == (expected[::-1] if sort == "newest" else expected)
    assert pages[0].about["total"] == len(expected)
    assert pages[0].about["hidden_noise"] == size([one for one in samples if one.noise and query.test(one)], count)


@pytest.mark.parametrize("field", FIELDS)
@tries(4)
@given(queries | st.just(EVERYTHING), countings)
def test_facets_count_exactly_the_matches(world, field, query, count):
    ws, samples = world
    query = with_text(query)
    since, until = datetime(2026, 4, 6, tzinfo=ZONE), datetime(2026, 4, 11, tzinfo=ZONE)
    found = matching(samples, query)
    now = grouped([one for one in found if since <= one.time < until], field)
    start = since.astimezone(UTC) - timedelta(days=5)
    before = grouped([one for one in found if start <= one.time < since], field)
    top = ws.top(field, query.text, "2026-04-06", "2026-04-10", count=count)
    assert {fold(row["value"]): [*tallied(row), row["previous"]] for row in top} == {
        value: [*tallies(pairs, count), tallies(before[value], count)[0]] for value, pairs in now.items()
    }
    assert top.column("count") == sorted(top.column("count"), reverse=True)


@pytest.mark.parametrize("field", FIELDS)
def test_the_clause_of_a_value_finds_as_many_as_it_counts(world, field):
    ws, _ = world
    for row in ws.top(field):
        assert ws.search(row["clause"], limit=0).about["total"] == row["count"]


@pytest.mark.parametrize("field", ["organization", "topic", "line"])
@pytest.mark.parametrize(("limit", "by"), [(1, "count"), (3, "count"), (1, "negative")])
def test_a_shortlist_changes_no_ranking(world, monkeypatch, field, limit, by):
    ws, _ = world
    whole = ws.top(field, since="2026-04-03", by=by, limit=limit)
    monkeypatch.setattr("hubbub.query.facets.SHORTLIST_FROM", 0)
    assert ws.top(field, since="2026-04-03", by=by, limit=limit) == whole


@tries(6)
@given(queries | st.just(EVERYTHING), countings)
def test_a_discovery_screen_is_its_panels(world, query, count):
    ws, samples = world
    query, days = with_text(query), defaultdict(list)
    screen = ws.discover(
        query.text,
        "2026-04-02",
        None,
        ["line:north", "line:ile", "-author:ana"],
        ["line", "group"],
        "1d",
        count=count,
        zoom=0,
    )
    but_lines = [one for one in matching(samples, query) if one.time >= datetime(2026, 4, 2, tzinfo=ZONE)]
    but_lines = [one for one in but_lines if fold(one.author) != "ana"]
    found = [one for one in but_lines if {"north", "ile"} & set(map(fold, one.tags["line"]))]
    for field, among in (("line", but_lines), ("group", found)):
        expected = {value: tallies(pairs, count) for value, pairs in grouped(among, field).items()}
        assert {fold(row["value"]): tallied(row) for row in screen[f"top.{field}"]} == expected
    cells = defaultdict(list)
    for sample in found:
        days[sample.time.astimezone(ZONE).date()].append((sample, sample.sentiment))
        if sample.point:
            cells[sample.point[0] // 45 * 45, sample.point[1] // 45 * 45].append((sample, sample.sentiment))
    assert {row["time"].date(): tallied(row) for row in screen["timeline"] if row["count"]} == {
        day: tallies(pairs, count) for day, pairs in days.items()
    }
    assert {(row["south"], row["west"]): tallied(row) for row in screen["map"]} == {
        corner: tallies(pairs, count) for corner, pairs in cells.items()
    }
    whole = ws.search(screen["hits"].about["q"], "2026-04-02", count=count)
    assert list(screen["hits"]) == list(whole)
    assert screen["hits"].about["total"] == size(found, count)
    alone = ws.top("group", screen["hits"].about["q"], "2026-04-02", count=count)
    assert list(screen["top.group"]) == list(alone)


def fares(samples):
    return [one.metrics["fare"] for one in sorted(samples, key=lambda one: (one.time, one.id)) if one.metrics]


def net(samples):
    _, negative, neutral, positive = tallies([(one, one.sentiment) for one in samples], "auto")
    return (positive - negative) / (negative + neutral + positive)


def texts(samples):
    return [one for one in samples if one.text]


MEASURES = {
    "count()": lambda found: size(texts(found)),
    "distinct(author)": lambda found: len({fold(one.author) for one in found} - {""}),
    "distinct(organization)": lambda found: len(grouped(found, "organization")),
    "sum(fare)": lambda found: sum(fares(found)),
    "avg(fare)": lambda found: statistics.mean(fares(found)),
    "max(fare) - min(fare)": lambda found: max(fares(found)) - min(fares(found)),
    "first(fare) * 100 + last(fare)": lambda found: fares(found)[0] * 100 + fares(found)[-1],
    "percentile(fare, 75)": lambda found: statistics.quantiles(
        fares(found) * (1 + (len(fares(found)) == 1)), method="inclusive"
    )[2],
    "wavg(fare, seats)": lambda found: statistics.fmean(
        [one.metrics["fare"] for one in found if one.metrics], [one.metrics["seats"] for one in found if one.metrics]
    ),
    'share("sentiment:negative")': lambda found: (
        size([one for one in found if one.sentiment == "negative"]) / size(texts(found))
    ),
    "sentiment()": net,
}


@pytest.mark.parametrize("expression", MEASURES)
@pytest.mark.parametrize("by", [[], ["line", "intent"]])
def test_measures_by_day_and_by_tags(world, expression, by):
    ws, samples = world
    groups = defaultdict(list)
    for sample in matching(samples, Query("", lambda sample: "bus" not in sample.text)):
        keys = [(sample.time.astimezone(ZONE).date(),)]
        for field in by:
            keys = [(*key, value) for key in keys for value in dict(values_of(sample, field))]
        for key in keys:
            groups[key].append(sample)
    found = {
        (row["time"].date(), *(fold(row[field]) for field in by)): row["value"]
        for row in ws.measure(expression, "-text:bus", every="1d", by=by)
    }
    assert any(found.values())
    for key in found.keys() | groups.keys():
        try:
            expected = MEASURES[expression](groups[key])
        except (ValueError, IndexError, ZeroDivisionError):
            expected = None
        assert found.get(key, expected and "absent") == pytest.approx(expected), key


def test_sentiment_by_a_name_is_the_sentiment_towards_it(world):
    ws, _ = world
    measured = {row["organization"]: row["value"] for row in ws.measure("sentiment()", by=["organization"])}
    assert measured == pytest.approx({row["value"]: row["sentiment"] for row in ws.top("organization")})


@pytest.mark.parametrize("field", ["organization", "group", "line"])
def test_a_measure_is_split_by_the_values_that_its_query_names(world, field):
    ws, _ = world
    top = list(ws.top(field))
    assert len(top) > 2
    either = f"({top[0]['clause']} OR {top[1]['clause']}) -type:tick"
    measured = {row[field]: row["value"] for row in ws.measure("count()", either, by=[field])}
    assert measured == {row["value"]: row["count"] for row in ws.top(field, "-type:tick", limit=2)}
    assert len(ws.measure("count()", f"{top[0]['clause']} OR -type:tick", by=[field])) == len(top)


def test_a_screen_is_the_same_without_the_memory_for_a_copy(world, monkeypatch):
    ws, _ = world
    asked = {"since": "2026-04-03", "filters": ["line:north"], "facets": ["line", "group"], "zoom": 0}
    copied = ws.discover(**asked)
    monkeypatch.setattr("hubbub.query.copying._MEMORY_SHARE", 1e-9)
    assert ws.discover(**asked) == copied


def test_types_of_name_that_are_counted_together_keep_their_own_rankings(world, monkeypatch):
    ws, _ = world
    names = ["organization", "person", "place"]
    alone = [ws.top(name, since="2026-04-03", limit=2) for name in names]
    assert list(map(len, alone)) == [2, 2, 0]
    for threshold in (0, 10**6):
        monkeypatch.setattr("hubbub.query.facets.SHORTLIST_FROM", threshold)
        screen = ws.discover(since="2026-04-03", facets=names, facet_limit=2)
        assert [screen[f"top.{name}"] for name in names] == alone


@pytest.mark.parametrize("sort", ["newest", "oldest"])
@pytest.mark.parametrize("count", ["signals", "stories"])
def test_short_pages_that_are_sought_nearby_add_up_to_one_long_one(world, monkeypatch, sort, count):
    ws, _ = world
    monkeypatch.setattr("hubbub.query.hits._SPARE", 1)
    pages = [ws.search(sort=sort, count=count, limit=9)]
    while pages[-1].about["next"] and len(pages) < 6:
        pages.append(ws.search(sort=sort, count=count, limit=9, after=pages[-1].about["next"]))
    whole = ws.search(sort=sort, count=count, limit=999)
    assert [id for page in pages for id in page.column("id")] == whole.column("id")[:54]


@pytest.mark.parametrize(("within", "sentences"), [("sentence", 1), ("paragraph", 2), ("document", 9)])
def test_related_counts_what_is_near_the_name(world, within, sentences):
    ws, samples = world
    expected = defaultdict(list)
    for sample in matching(samples, EVERYTHING):
        named = [one for one in sample.mentions if one.text in ("Acme", "Roadrunner") and one.salience]
        for one in sample.mentions:
            if one.type == "topic" and one.sentence // sentences in {it.sentence // sentences for it in named}:
                expected[one.text.replace("booth", "kiosk")].append(sample)
    found = ws.related("acme", kind="topic", within=within, evidence=0)
    assert {row["value"]: row["count"] for row in found} == {value: size(its) for value, its in expected.items()}
