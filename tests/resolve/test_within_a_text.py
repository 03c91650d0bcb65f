from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub.analysis import Fact
from hubbub.resolve.names.keys import Key
from hubbub.resolve.settle import Settler
from hubbub.settings import Settings
from tests.resolve.marked import entities, settled, unsettled


def names(marked, title=""):
    return [Key.parse(entity.key).text for entity in entities(marked, title)]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Ada Quill/person] joined. Ms [Quill/person] said so.", ["Ada Quill"] * 2),
        ("[Ada Quill/person] joined. [Ms Quill/person] said so.", ["Ada Quill"] * 2),
        ("[President Ada Quill/person] spoke. [Quill] left.", ["Ada Quill"] * 2),
        ("[Luis de Tarro/person] spoke, and [de Tarro/person] left.", ["Luis de Tarro"] * 2),
        (
            "[Ada Quill/person] and [Bo Quill/person] met. Mr [Quill/person] left.",
            ["Ada Quill", "Bo Quill", "Bo Quill"],
        ),
        ("[Acme Group Inc] rose. [Acme] said why.", ["Acme Group Inc"] * 2),
        ("[Acme] Pty Ltd rose. [Acme/person] said why.", ["Acme Pty Ltd"] * 2),
        ("[Tarrowin Rail Authority] shut it. The [TRA] said why.", ["Tarrowin Rail Authority"] * 2),
        ("[J.C. Borel Co Inc] fell. [Borel] said why.", ["J.C. Borel Co Inc"] * 2),
        ("[Eldmoor Borel] fell. [Eldmoor] said why.", ["Eldmoor Borel"] * 2),
        ("The [Eldmoor Evening Post] fell. The [Post] is due.", ["Eldmoor Evening Post", "Post"]),
        ("The [Eldmoor Street Journal] saw it, the [Journal] said.", ["Eldmoor Street Journal"] * 2),
        ("[Eldmoor Maps] is new, [Eldmoor] said.", ["Eldmoor Maps", "Eldmoor"]),
        ("[Bank of Tarrowin Ltd] and the [Bank] met.", ["Bank of Tarrowin Ltd", "Bank"]),
        ("[China Mobile Ltd] grew in [China/place].", ["China Mobile Ltd", "China"]),
        ("[Tarro &] [Borel LLP] closed. [Tarro] had debts.", ["Tarro & Borel LLP"] * 2),
        ("[Borel]'s Corp rose.", ["Borel's Corp"]),
        ("[Chesapeake Gas Corp] fell. [Chesapeake] said why.", ["Chesapeake Gas Corp"] * 2),
        ("Go #[AdaQuill/person]", ["Ada Quill"]),
        ("[Borel AG] sued [Borel Inc].", ["Borel AG", "Borel Inc"]),
        (
            "[Bo Borel/person] runs [Borel Motor Co]. [Borel] is up, Mr [Borel] said.",
            ["Bo Borel", "Borel Motor Co", "Borel Motor Co", "Bo Borel"],
        ),
    ],
)
def test_short_names_go_to_their_long_ones(marked, expected):
    assert names(marked) == expected


def test_facts_follow_the_mentions_that_are_mended():
    signal, analysis = unsettled("[Tarro &] [Borel LLP] ([TB.N]) bought [Acme].")
    where = {"status": "done", "sentence_text": "", "paragraph": 0, "sentence": 0}
    analysis.facts.append(Fact(type="acquisition", roles={}, mentions={"buyer": 1, "target": 3}, **where))
    Settler(Path("none"), Settings()).settle(signal, analysis)
    assert [analysis.entities[index].text for index in analysis.facts[0].mentions.values()] == [
        "Tarro & Borel LLP",
        "Acme",
    ]


def test_a_role_loses_the_ticker_that_its_mention_ran_on_into():
    signal, analysis = unsettled("[Acme] bought [Borel Corp BOR].N")
    roles = {"buyer": "Acme", "target": "Borel Corp BOR"}
    where = {"sentence_text": "", "paragraph": 0, "sentence": 0, "mentions": {"buyer": 0, "target": 1}}
    analysis.facts.append(Fact(type="acquisition", status="done", roles=roles, **where))
    Settler(Path("none"), Settings()).settle(signal, analysis)
    assert analysis.facts[0].roles == {"buyer": "Acme", "target": "Borel Corp"}


def test_a_title_shares_the_names_of_its_body():
    assert names("[Ada Quill/person] left [Acme Corp].", "[Quill] quits [Acme]") == ["Ada Quill", "Acme Corp"] * 2


@pytest.mark.parametrize(
    ("marked", "ticker"),
    [
        ("[Acme Group Inc] (ACM.N) rose", "NYSE:ACM"),
        ("[Acme Group] Inc ( [ACM.N] ) rose", "NYSE:ACM"),
        ("[Acme]'s ( ACM.AX ) profit", "ASX:ACM"),
        ("[Acme/person] ACM.O rose", "NASDAQ:ACM"),
        ("[Acme] (Nasdaq: ACM) rose", "NASDAQ:ACM"),
        ("[Acme] (ACMb.N) rose", "NYSE:ACM.B"),
        ("Shares of Acme Mining Ltd (ACM.AX) rose", "ASX:ACM"),
        ("[Acme] U.S sales rose", ""),
        ("[Acme] (ACME.UL) is private", ""),
    ],
)
def test_a_ticker_in_the_text_carries_its_exchange(marked, ticker):
    assert {Key.parse(entity.key).ticker for entity in entities(marked)} == {ticker}


@pytest.mark.parametrize(
    "marked",
    [
        "[OSLO/place] ([Reuters]) - [Acme] fell on Monday. (Editing by [Jo Example/person])",
        "[OSLO/place]/[BERGEN/place], May 3 ([Reuters]) - [Acme] fell, it told [Reuters]. A [Reuters] poll agreed.",
        "[Acme] fell. (Reporting By [Jo Example/person] in [Oslo/place]; Additional reporting by [Al Sample/person])",
        "By [Jo Example/person]\n\n[Acme] fell on Monday.\n\nPhoto: [Getty Images]",
        "[Acme] fell on Monday. Share on [Facebook] or [Twitter]",
        "[Acme] fell on Monday via [@newsdesk]",
    ],
)
def test_datelines_credits_and_share_buttons_have_no_salience(marked):
    assert [entity.text for entity in entities(marked) if entity.salience] == ["Acme"]


def test_a_dateline_is_not_where_the_story_is():
    assert settled("[OSLO/place] ([Reuters]) - Floods closed roads in [Lisbon/place].")[1].location.name == "Lisbon"


def test_the_subject_is_more_salient_than_a_passing_mention():
    filler = " Trade was thin all day." * 40
    subject, _, passing = entities(f"[Acme] fell.{filler} So did [Borel].", "[Acme] falls")
    assert subject.salience >= 0.5 > passing.salience > 0


@given(
    st.lists(st.tuples(st.text("aB .(|:'$É中\n&-", min_size=1), st.sampled_from(["person", "organization", "place"])))
)
def test_odd_names_keep_their_offsets_and_get_a_key(mentions):
    signal, analysis = settled(" ORD (X.N) ".join(f"[{text}/{kind}]" for text, kind in mentions))
    for entity in analysis.entities:
        assert signal.text[entity.start : entity.end] == entity.text
        assert str(Key.parse(entity.key)) == entity.key
        assert 0 <= entity.salience <= 1
