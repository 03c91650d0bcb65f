import random

import pytest

from hubbub.resolve.lookup import topic_keys
from hubbub.resolve.spelling import word_ranks
from tests.resolve.marked import column_by_text, empty, settled, store


def store_topics(ws, topics):
    store(ws, *(f"[{topic}/topic]" for topic in topics.split(",")))
    return column_by_text(ws, "topics", "topic_group")


def test_topics_group_by_inflection_spelling_and_synonym(ws):
    same = [
        "bag,bags,luggage,lugage,maletas",
        "flight,flt,flights,flihgt,vuelos",
        "fight,fights",
        "plan,plans",
        "plane",
        "battery,batteries,batery",
        "camión,camiones,camion",
        "eleição,eleições",
        "gift card,giftcards,gift-card",
        "earnings",
        "earning",
        "contango",
    ]
    groups = store_topics(ws, ",".join(same))
    labels = [{groups[topic] for topic in members.split(",")} for members in same]
    assert all(len(label) == 1 for label in labels)
    assert len(set.union(*labels)) == len(same)
    assert (groups["lugage"], groups["camiones"], groups["giftcards"]) == ("luggage", "camión", "gift card")


def test_a_slip_joins_its_word_whichever_comes_first(ws):
    assert store_topics(ws, "umbrela")["umbrela"] == "umbrela"
    assert store_topics(ws, "umbrellas")["umbrela"] == "umbrellas"
    assert sorted(topic_keys(ws.store, "Umbrella")) == ["umbrela", "umbrellas"]


def test_topic_groups_can_be_merged_and_split(ws):
    store_topics(ws, "brolly,umbrella,umbrellas,pant")
    ws.merge("brolly", "umbrella", "topic")
    ws.split("umbrellas", "topic")
    groups = store_topics(ws, "brollies")
    assert [groups[topic] for topic in ("brolly", "brollies", "umbrellas")] == ["umbrella", "umbrella", "umbrellas"]
    ws.split("brolly", "topic")
    assert column_by_text(ws, "topics", "topic_group")["brollies"] == "brolly"
    assert list(ws.corrections()) == [{"kind": "topic", "name": "umbrellas", "into": ""}]


BODY = "Acme earned more than forecast in the third quarter, as demand for its rail parts grew in every region."


def fingerprint(text, title="", **fields):
    return settled(text, title, **fields)[1].fingerprint


@pytest.mark.parametrize(
    "copy",
    [
        f"RT @demo: {BODY} https://example.org/1",
        f"OSLO (Reuters) - {BODY.upper()} (Editing by Jo Example)",
        f"{BODY} #rail via @demo",
    ],
)
def test_copies_share_a_fingerprint(copy):
    assert fingerprint(copy, "Acme third-quarter beats") == fingerprint(BODY, "Acme Q3 beats")


def test_empty_bodies_and_small_talk_are_no_copies():
    assert fingerprint("", "Pier shut") != fingerprint("", "Tram opens")
    assert fingerprint("Read more", "Pier shut") != fingerprint("Read more", "Tram opens")
    assert fingerprint("thanks!", id="1") != fingerprint("thanks!", id="2")
    assert fingerprint("thanks!", id="1") == fingerprint("thanks!", id="3", tags={"repost_of": ["1"]})


def stories(ws):
    rows = ws.store.sandboxed("SELECT story, arraySort(groupArray(id)) AS ids FROM signals GROUP BY story")
    return dict(zip(map(tuple, rows["ids"].to_pylist()), rows["story"].to_pylist(), strict=True))


def test_edited_copies_share_a_story_in_any_order(ws):
    chance, words = random.Random(1), list(word_ranks("en"))[:3000]
    articles = []
    for story in "abc":
        text = chance.choices(words, k=200)
        for edition in range(5):
            # The first and the last have too little in common to be linked but through the others.
            text = text[25:] + chance.choices(words, k=25)
            articles.append(settled(" ".join(text), id=f"{story}{edition}", type="article", source=f"wire{edition}"))
    store(ws, *articles)
    expected = stories(ws)
    assert set(expected) == {tuple(f"{story}{edition}" for edition in range(5)) for story in "abc"}
    for size in (1, 4):
        empty(ws)
        chance.shuffle(articles)
        for start in range(0, len(articles), size):
            store(ws, *articles[start : start + size])
        assert stories(ws) == expected


def test_notices_from_one_template_are_different_stories(ws):
    notice = (
        "{} said on Monday that its board has declared a quarterly dividend of {} cents a share, payable at the end "
        "of next month to holders of record at the close of business, and that it expects to keep paying at that rate."
    )
    texts = [notice.format("Tarrowin", 12), notice.format("Eldmoor", 31), notice.format("Tarrowin", 12) + " More soon."]
    store(ws, *(settled(text, id=str(number), type="article") for number, text in enumerate(texts)))
    assert set(stories(ws)) == {("0", "2"), ("1",)}
