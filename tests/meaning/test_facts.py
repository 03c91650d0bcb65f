"""The invented names are in a dictionary, so that these test the rules and not the model's entities."""

import pytest

from benchmarks import facts as benchmark
from benchmarks.samples import Score

NAMES = """
[entities.organization]
Acme = []
Borel = []
Corvo = []
[entities.person]
"Ada Quill" = ["Quill"]
"Bo Tarn" = []
"""


@pytest.fixture
def facts(with_pack):
    analyse = with_pack(NAMES)
    return lambda text, kind: [(fact.status, fact.roles) for fact in analyse(text).facts if fact.type == kind]


def test_acquisitions(facts):
    both = {"buyer": "Acme", "target": "Borel"}
    cases = {
        "Acme bought Borel for $2 billion.": ("done", both | {"price": "$2 billion"}),
        "Borel was taken over by Acme.": ("done", both),
        "Corvo has sold Borel to Acme.": ("done", both | {"seller": "Corvo"}),
        "Acme ( ACM.N ) said on Monday it would buy Borel from Corvo.": ("planned", both | {"seller": "Corvo"}),
        "Acme takes a 30% stake in Borel": ("done", both | {"stake": "30%"}),
        "Acme and Borel agreed to merge.": ("planned", both),
        "Acme completed its purchase of Borel.": ("done", both),
        "Acme is in talks to acquire Borel, sources said.": ("rumoured", both),
        "Acme may buy Borel's cocoa unit": ("rumoured", {"buyer": "Acme", "seller": "Borel", "target": "cocoa unit"}),
        "Acme denied it would buy Borel": ("denied", both),
        "Borel rejected a takeover offer from Acme.": ("denied", both),
        "Acme, which bought Borel in 2008, raised its prices.": ("background", both),
        "Acme to buy rest of Borel": ("planned", both),
        "Acme's purchase of Borel is expected to close soon.": ("planned", both),
        "Acme had a good year. The company will acquire Borel.": ("planned", both),
    }
    wrong = {text: found for text, fact in cases.items() if (found := facts(text, "acquisition")) != [fact]}
    assert len(wrong) <= 1, wrong


def test_buying_goods_or_shares_is_no_acquisition(facts):
    texts = [
        "Acme buys 30 Borel jets",
        "Acme bought Borel engines last week.",
        "Acme will buy Borel wide-body planes.",
        "Corvo received an offer from Acme to settle.",
        "Acme sold 500 cars to Borel.",
        "Corvo upgrades Acme to buy",
        "Investors rushed to buy Borel shares.",
        "Three reasons to buy Borel",
    ]
    assert sum(bool(facts(text, "acquisition")) for text in texts) == 0


def test_appointments_departures_and_affiliations(facts):
    ada = {"person": "Ada Quill", "role": "chief executive", "organization": "Acme"}
    cases = [
        ("Acme named Ada Quill as its new chief executive.", "appointment", "done", ada),
        ("Ada Quill will become chief executive of Acme.", "appointment", "planned", ada),
        ("Ada Quill was appointed Acme's chief executive in 2009.", "appointment", "background", ada),
        ("Ada Quill will succeed Bo Tarn as chief executive of Acme.", "appointment", "planned", ada),
        ("Bo Tarn will succeed Ada Quill as chief executive of Acme.", "departure", "planned", ada),
        ("Acme chief executive Ada Quill has stepped down.", "departure", "done", ada),
        ("Acme fired its chief executive Ada Quill.", "departure", "done", ada),
        ("Ada Quill may resign as chief executive of Acme.", "departure", "rumoured", ada),
        ("Ada Quill spoke on Monday. She will not resign.", "departure", "denied", {"person": "Ada Quill"}),
        ("Sales rose, said Ada Quill, chief executive of Acme.", "affiliation", "done", ada),
        ("Former Acme chief executive Ada Quill agreed.", "affiliation", "background", ada),
    ]
    wrong = {text: found for text, kind, *fact in cases if (found := facts(text, kind)) != [tuple(fact)]}
    assert len(wrong) <= 1, wrong


def test_actions_cover_what_no_other_type_does(facts):
    assert facts("Acme sued Borel on Monday.", "action") == [
        ("done", {"actor": "Acme", "action": "sued", "object": "Borel"})
    ]
    assert facts("Acme bought Borel.", "action") == facts("Acme said nothing.", "action") == []


def test_arguments_link_to_their_mentions(with_pack):
    analysis = with_pack(NAMES)("Prices rose. Acme bought Borel for $2 billion.", title="Corvo falls")
    (fact,) = [fact for fact in analysis.facts if fact.type == "acquisition"]
    assert {role: analysis.entities[index].text for role, index in fact.mentions.items()} == fact.roles
    assert (fact.sentence, fact.sentence_text) == (1, "Acme bought Borel for $2 billion.")


def test_an_event_that_a_story_repeats_counts_once(facts):
    story = "Quill resigned. Acme chief executive Ada Quill has stepped down. Quill's departure surprised Bo Tarn."
    assert [roles["person"] for _, roles in facts(story, "departure")] == ["Ada Quill"]


def test_a_sentence_of_endless_names_is_read(with_pack):
    analysis = with_pack(NAMES)("Acme , Borel - Ada Quill 's chief and the " * 150 + "Acme bought Borel")
    assert "acquisition" in [fact.type for fact in analysis.facts]


def test_real_news(shared, analyse):
    scores = {}
    for row in benchmark.labelled_sentences(shared)[:400]:
        analysis = analyse(row["text"])
        for kind in ("acquisition", "appointment", "departure"):
            wanted = [label for label in row["facts"] if label["type"] == kind]
            scores.setdefault(kind, Score()).add(benchmark.of_type(analysis, kind), wanted, benchmark.agrees)
    assert all(score.precision > 75 and score.recall > 45 for score in scores.values()), scores
