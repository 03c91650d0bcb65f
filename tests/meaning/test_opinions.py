"""Invented texts. Where the model has a say, a set is scored with a margin."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub.analysis import TITLE
from hubbub.settings import Settings
from hubbub.signal import Signal
from hubbub.text.analyser import Analyser


def share(results):
    results = list(results)
    return sum(results) / len(results)


def test_each_topic_gets_its_own_opinion(analyse):
    cases = {
        "Lovely staff, but the air con is broken": {"staff": "positive", "air conditioning": "negative"},
        "The seats were filthy but the food was delicious": {"seat": "negative", "food": "positive"},
        "Great price, terrible customer service": {"price": "positive", "customer service": "negative"},
        "El personal es muy amable pero el aire acondicionado no funciona": {
            "staff": "positive",
            "air conditioning": "negative",
        },
        "A comida estava ótima, mas o assento era horrível": {"food": "positive", "seat": "negative"},
    }
    topics = {text: {topic.key: topic for topic in analyse(text).topics} for text in cases}
    pairs = [(topics[text].get(key), label) for text, wanted in cases.items() for key, label in wanted.items()]
    assert share(bool(topic) and topic.sentiment == label for topic, label in pairs) >= 0.8
    assert share(bool(topic and topic.opinion) for topic, _ in pairs) >= 0.7
    assert not any("con" in topic.opinion.split() for topic, _ in pairs if topic)


def test_emoticons_and_emoji_count(analyse):
    cases = {
        "never any seats :(": "negative",
        "got my refund 💓💓💓": "positive",
        "new timetable 😡😡": "negative",
        "upgraded to first class :)": "positive",
        "wtf is this sandwich yuck": "negative",
    }
    assert share(analyse(text).sentiment.label == label for text, label in cases.items()) >= 0.8


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("They cancelled on us again", "cancellation"),
        ("We have been delayed since noon", "delay"),
        ("You overcharged me", "overcharging"),
        ("Nos cancelaron otra vez y nadie nos dijo nada", "cancellation"),
        ("O ônibus atrasou de novo hoje de manhã", "delay"),
    ],
)
def test_problems_are_topics_even_as_verbs(analyse, text, key):
    assert (key, "negative") in [(topic.key, topic.sentiment) for topic in analyse(text).topics]


def test_synonyms_share_a_topic_and_lookalikes_do_not(analyse):
    def key(word):
        return next((t.key for t in analyse(f"@acme what about my {word} today").topics if t.text == word), word)

    assert {key(word) for word in ("bag", "bags", "luggage")} == {"luggage"}
    assert {key(word) for word in ("flt", "flight")} == {"flight"}
    assert len({key(word) for word in ("flight", "fight", "plan", "plane")}) == 4


@pytest.mark.parametrize("word", ["lol", "wtf", "yuck", "shit", "LMAO", "smh"])
def test_filler_and_swearing_are_never_topics_or_names(analyse, word):
    for text in (f"the {word} was awful", f"@acme {word} this {word}", f"{word}"):
        analysis = analyse(text)
        assert word not in [mention.text for mention in (*analysis.topics, *analysis.entities)]


def test_opinions_without_topics_and_topics_without_opinions_are_kept(analyse):
    bare = [analyse(text) for text in ("Absolutely awful!", "So disappointed", "ugh", "Truly wonderful")]
    assert share(bool(analysis.opinions) and not analysis.topics for analysis in bare) >= 0.75
    plain = [analyse(f"@acme what time is the {word}?").topics for word in ("flight", "train", "delivery")]
    assert share([(topic.sentiment, topic.opinion) for topic in topics] == [("neutral", "")] for topics in plain) >= 0.6


@pytest.mark.parametrize(
    ("text", "cue"),
    [
        ("Thanks for three hours on hold", "praise beside a problem"),
        ("Thank you so much @acme for losing my bag", "praise beside a problem"),
        ("I *love* it when trains crawl in the rain", "stress"),
        ("Best journey ever #sarcasm", "tag"),
        ("What a wonderful service /s", "tag"),
        ("Gracias por dejarme tirado dos horas en el aeropuerto", "praise beside a problem"),
        ("Que atendimento maravilhoso vocês têm #sqn", "tag"),
    ],
)
def test_sarcasm_turns_praise_negative_and_says_why(analyse, text, cue):
    analysis = analyse(text)
    assert analysis.sarcastic and cue in analysis.sarcasm_cues
    assert analysis.sentiment.label == "negative" and analysis.sentiment.score < 0
    assert "positive" not in [one.sentiment for one in (*analysis.topics, *analysis.opinions)]
    assert "praise" not in analysis.intents


def test_weaker_cues_need_the_model_to_agree(analyse):
    cases = {'Another hour of your "great service"': "scare quotes", "Oh great, a bus replacement 🙄": "emoticon"}
    assert share(cue in analyse(text).sarcasm_cues for text, cue in cases.items()) >= 0.5


@pytest.mark.parametrize(
    "text",
    [
        "Thanks for sorting out my cancelled flight",
        "Thank you for the help with the delay",
        "Great crew, but we were delayed",
        "I love this app",
    ],
)
def test_sincere_thanks_trip_no_cue(analyse, text):
    assert set(analyse(text).sarcasm_cues) <= {"ironic wording"}


def test_a_bare_word_of_praise_is_never_ironic(analyse):
    assert not any(analyse(text).sarcastic for text in ("great", "cool.", "Cool .,.,.,", "@acme oh nice"))


def test_a_link_does_not_make_a_post_english(analyse):
    texts = ["Busco conductor de taxi para las noches", "Vai ser agora a entrevista do ano", "Hoy no se pierde nada"]
    assert share(analyse(f"{text} https://example.com/the/news/of/today").lang != "en" for text in texts) > 0.6


def test_copies_in_one_batch_get_analyses_of_their_own(model, tmp_path):
    analyser = Analyser(model, tmp_path, Settings(rules={"subject": ["Acme"]}))
    texts = ["Happy birthday to Ada Quill", "Borel bought Corvo for $2 billion, and the staff are lovely"]
    signals = [Signal(id="", source="", type="post", text=text, author=by) for text in texts for by in ("", "Acme")]
    together = analyser.analyse_many(signals)
    assert together == [analyser.analyse(signal) for signal in signals]
    assert [analysis.noise for analysis in together[:2]] == ["off subject", ""]
    assert together[2].entities[0] is not together[3].entities[0]


INTENTS = {
    "question": ["When is the next train?", "@acme how do I reset my password", "¿Dónde está mi maleta?"],
    "request": ["Please refund my ticket", "@acme can you send me a new card", "Por favor, resolvam o meu problema"],
    "praise": ["Your staff were brilliant today", "@acme you guys are the best", "Excelente atención, muchas gracias"],
    "threat_to_leave": [
        "Fix this or I will cancel my account",
        "I am never flying with you again",
        "You just lost a loyal customer",
        "Si no lo arreglan me doy de baja",
        "Nunca mais compro nessa loja",
    ],
    "complaint": ["@acme my order is a week late and nobody answers", "Worst customer service ever @acme"],
}


def test_intents(analyse):
    assert share(intent in analyse(text).intents for intent, texts in INTENTS.items() for text in texts) >= 0.85
    plain = ["The train leaves at noon.", "I would like a walk in the park later.", "My flight was cancelled."]
    assert not {"question", "praise", "threat_to_leave"} & {one for text in plain for one in analyse(text).intents}
    assert analyse("Will rates rise? Please read on.", type="article").intents == []


def test_spam_is_noise_but_a_complaint_never_is(analyse):
    assert analyse("RT to win! Follow everyone who retweets this #teamfollowback").noise == "spam"
    assert analyse("Stocks to watch $AAA $BBB $CCC https://example.com/x").noise == "spam"
    assert analyse("Why $AAA $BBB $CCC fell today https://example.com/x").noise == ""
    assert analyse("Your free trial charged me. I am never buying from you again https://example.com/x").noise == ""


def test_posts_off_the_subject_are_noise(with_pack):
    analyse = with_pack(settings={"subject": ["Acme Rail", "Acme"], "off_subject": ["acme anvil(s)"]})
    kept = ["Acme has a new timetable", "@AcmeRailHelp morning", "My train was cancelled", "Is the line open?"]
    assert [analyse(text).noise for text in kept] == [""] * 4
    off = ["Happy birthday to my sister", "Acme anvils star in the new cartoon"]
    assert [analyse(text).noise for text in off] == ["off subject"] * 2


PIECES = st.sampled_from(
    "Acme bought Borel 's unit ( BOR.N ) , who resigned . not great delayed air con #sarcasm @acme $ACM - \" * :( 💓 "
    "pero não é İ \u0301 \n\n by of the CEO Ada Quill please ? https://example.com/x".split(" ")
)


@given(st.lists(PIECES, max_size=30).map(" ".join) | st.text(max_size=40), st.sampled_from(["", "Acme buys Borel"]))
def test_offsets_and_links_hold_for_any_text(analyse, text, title):
    analysis = analyse(text, title=title)
    for one in (*analysis.entities, *analysis.topics, *analysis.opinions):
        assert one.text and one.text == (title if one.sentence == TITLE else text)[one.start : one.end]
    body = [topic for topic in analysis.topics if topic.sentence != TITLE]
    assert all(one.end <= following.start for one, following in pairwise(body))
    for fact in analysis.facts:
        assert fact.sentence_text in (title if fact.sentence == TITLE else text)
        assert all(role in fact.roles and index < len(analysis.entities) for role, index in fact.mentions.items())
    assert analysis == analyse(text, title=title)
