import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub import Workspace
from hubbub.text.literals import find_literals
from hubbub.text.sentences import split_sentences
from hubbub.text.words import split_words

# Invented texts.
LABELLED = [
    ("en", "positive", "What a lovely crew, they made my whole week"),
    ("en", "positive", "picked up my new glasses 😍😍"),
    ("en", "positive", "BEST HOTEL I HAVE EVER STAYED IN"),
    ("en", "positive", "Tarrowin shares jump after profit beats forecasts"),
    ("en", "negative", "The room stank and the manager was rude to us"),
    ("en", "negative", "back at the dentist tomorrow 😭"),
    ("en", "negative", "THIS IS THE WORST BANK IN THE COUNTRY"),
    ("en", "negative", "six hours in a&e #disgrace #fail"),
    ("en", "neutral", "The council meets on Tuesday in the town hall"),
    ("en", "neutral", "Borel will publish its results on 4 May"),
    ("es", "positive", "Me ha encantado el hotel, volveremos seguro"),
    ("es", "negative", "La comida estaba fría y el camarero fue un maleducado"),
    ("es", "neutral", "La reunión será el martes en el ayuntamiento"),
    ("pt", "positive", "Adorei o passeio, foi tudo maravilhoso"),
    ("pt", "negative", "O quarto estava sujo e ninguém resolveu nada"),
    ("pt", "neutral", "A reunião será na terça-feira na câmara municipal"),
]


@pytest.fixture(scope="module")
def ws(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("analysis")) as workspace:
        yield workspace


@pytest.mark.parametrize("fast", [False, True])
def test_language_and_sentiment_of_plain_cases(ws, fast):
    analyses = list(ws.analyze_many([text for *_, text in LABELLED], fast))
    assert [one.lang for one in analyses] == [lang for lang, *_ in LABELLED]
    assert sum(one.sentiment.label == label for one, (_, label, _) in zip(analyses, LABELLED, strict=True)) >= 13
    assert all(one.model.endswith("-fast") == fast for one in analyses)


def test_names_are_found_in_either_case(ws):
    texts = ["Maria Silva flew from Lisbon to Chicago for Microsoft", "Angela Merkel met Google in Berlin"]
    for form in (str, str.lower):
        analyses = ws.analyze_many(map(form, texts))
        found = {(entity.text.lower(), entity.type) for one in analyses for entity in one.entities}
        wanted = {("maria silva", "person"), ("angela merkel", "person"), ("microsoft", "organization")}
        wanted |= {("google", "organization"), ("lisbon", "place"), ("chicago", "place"), ("berlin", "place")}
        assert len(found & wanted) >= 5


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("今日は電車が遅れて最悪だった", "ja"),
        ("Поезд опять опоздал на два часа", "ru"),
        ("Le train est encore en retard ce matin et personne ne nous informe", "fr"),
        ("Der Zug hat schon wieder zwei Stunden Verspätung", "de"),
    ],
)
def test_other_languages_get_no_sentiment(ws, text, lang):
    analysis = ws.analyze(f"{text} #rail")
    assert (analysis.lang, analysis.sentiment) == (lang, None)
    assert [entity.text for entity in analysis.entities] == ["#rail"]


def test_an_article_is_read_to_its_end_and_its_score_does_not_grow(ws):
    paragraph = "Profits collapsed and the company warned of more losses. Its shares fell sharply in early trading.\n\n"
    short, long = ws.analyze_many([paragraph * 6, paragraph * 60 + "Angela Merkel declined to comment."])
    assert long.sentiment.score == pytest.approx(short.sentiment.score, abs=0.1)
    assert [(e.paragraph, e.sentence) for e in long.entities if e.text == "Angela Merkel"] == [(60, 120)]


def test_labels_do_not_depend_on_neighbours(ws):
    texts = [f"{text} {number}" for number in range(3) for *_, text in LABELLED]
    with Workspace(ws.folder) as other:
        shuffled = random.Random(1).sample(texts, len(texts))
        other.workers.submit(int).result()  # so that these go to other processes, with their own caches
        together = dict(zip(shuffled, other.analyze_many(shuffled), strict=True))
    assert all(ws.analyze(text) == together[text] for text in texts)


pieces = st.sampled_from(["Ada Quill ", "😀", "e\u0301", "\r\n", "the staff ", "$5 ", "#tag", "\x00", "x" * 300, ". "])


@given(st.lists(pieces | st.text(max_size=5), max_size=40).map("".join))
def test_offsets_point_into_the_text_as_given(ws, text):
    analysis = ws.analyze(text, fast=True)
    assert all(text[one.start : one.end] == one.text for one in analysis.entities + analysis.topics)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("up 3.5% to $1.2bn on 3 March 2026", [("percent", "3.5%"), ("money", "$1.2bn"), ("date", "3 March 2026")]),
        ("R$ 10,50 ou 20 euros em 5 de maio", [("money", "R$ 10,50"), ("money", "20 euros"), ("date", "5 de maio")]),
        ("@ada $BRK.B #late (https://a.example/#x).", [
            ("handle", "@ada"), ("cashtag", "$BRK.B"), ("hashtag", "#late"), ("url", "https://a.example/#x")]),
        ("ada@example.org may be #1 in C#", []),
    ],
)  # fmt: skip
def test_literals(text, found):
    assert [(kind, text[start:end]) for kind, start, end in find_literals(text)] == found


def test_sentences_end_at_stops_but_not_at_abbreviations():
    text = 'Mr. J. Doe of Acme Inc. said "no." He left the U.S. in May!\n\nIt rose 3.5 percent.'
    words = split_words(text)
    found = [(text[words[first][0] : words[stop - 1][1]], at) for first, stop, at in split_sentences(text, words)]
    assert found == [
        ('Mr. J. Doe of Acme Inc. said "no."', 0),
        ("He left the U.S. in May!", 0),
        ("It rose 3.5 percent.", 1),
    ]
