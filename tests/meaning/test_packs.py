import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub.errors import InputError
from hubbub.packs import BUILT_IN
from hubbub.text.heads import LANGUAGES
from hubbub.text.rules.alphabet import Alphabet
from hubbub.text.rules.files import read_pack
from hubbub.text.rules.grammar import Grammar
from hubbub.text.rules.matching import Pattern
from hubbub.text.rules.patterns import NEVER, PatternError, parse
from hubbub.text.rules.phrases import Phrases, spellings
from hubbub.text.rules.rulebook import Rulebook

STATIONS = """
[entities.station]
"Tarrow Cross" = ["TWX", "Tarrow X"]
"Reading" = []
"São Bento" = []
"""


def found(analysis, kind):
    return [(entity.text, entity.name) for entity in analysis.entities if entity.type == kind]


def test_aliases_give_a_type_and_a_name(with_pack):
    analyse = with_pack(STATIONS)
    assert found(analyse("From TWX or tarrow  cross to Sao Bento"), "station") == [
        ("TWX", "Tarrow Cross"),
        ("tarrow  cross", "Tarrow Cross"),
        ("Sao Bento", "São Bento"),
    ]
    assert found(analyse("I was reading my book all the way to Reading"), "station") == [("Reading", "Reading")]
    assert found(analyse("Der Zug steht seit einer Stunde in Tarrow Cross und niemand sagt etwas."), "station")


@pytest.mark.parametrize(
    "content",
    [
        "type,name,aliases\nplan,Gold Saver,GS1|gold deal\n",
        '\ufeff\r\nName;Type;Aliases\r\n\r\n"Gold Saver";Plan;GS1 | gold deal\r\n',
    ],
)
def test_dictionaries_in_csv(with_pack, content):
    assert found(with_pack(plans_csv=content)("Is the gold deal still on?"), "plan") == [("gold deal", "Gold Saver")]


def test_topics_synonyms_and_ignored_words(with_pack):
    analyse = with_pack("""
ignore = ["seats"]
[topics."quiet coach"]
category = "comfort"
always = "quiet carriage(s)"
[topics.luggage]
always = ["rucksack"]
""")
    topics = analyse("The seats in the quiet carriages had no space for my rucksack").topics
    pairs = {(topic.key, topic.category) for topic in topics}
    assert {("quiet coach", "comfort"), ("luggage", "baggage")} <= pairs
    assert "seats" not in [topic.text for topic in topics]


def test_sentiment_overrides_decide_and_can_be_negated(with_pack):
    analyse = with_pack('[sentiment]\nstrongly_negative = ["rammed"]\npositive = ["sick"]\nneutral = ["crash test"]')
    rammed = analyse("The train is rammed")
    assert (rammed.sentiment.label, rammed.sentiment.strength) == ("negative", "strong")
    assert [(topic.sentiment, topic.strength, topic.opinion) for topic in rammed.topics] == [
        ("negative", "strong", "rammed")
    ]
    assert analyse("The train is not rammed").sentiment.label == "positive"
    assert analyse("These seats are sick").sentiment.label == "positive"
    assert analyse("The crash test is on Monday").sentiment.label == "neutral"


def test_own_patterns_yield_facts_linked_to_entities(with_pack):
    analyse = with_pack(
        STATIONS
        + """
[words]
shut = "closed, shut"
[[facts]]
type = "closure"
patterns = ["{station: <station>} AUX|not* [@shut]"]
details = ["<fact> ... until {until: <date>}"]
"""
    )
    analysis = analyse(
        "Sorry, Tarrow X is closed for works until Monday. TWX is not shut. Reading is open.", title="TWX"
    )
    facts = [fact for fact in analysis.facts if fact.type == "closure"]
    assert [(fact.roles, fact.status) for fact in facts] == [
        ({"station": "Tarrow X", "until": "Monday"}, "done"),
        ({"station": "TWX"}, "denied"),
    ]
    assert facts[1].sentence_text == "TWX is not shut."
    assert analysis.entities[facts[0].mentions["station"]].text == "Tarrow X"


@pytest.mark.parametrize(
    ("pattern", "text", "words"),
    [
        ("one|two three", "two three", "two three"),
        ("(one two | three) four", "one two four", "one two four"),
        ("one two? three", "one three", "one three"),
        ("one+2", "one one one", "one one"),
        ("one ...2 five", "one two three five", "one two three five"),
        ("one ...2 five", "one two three four five", None),
        ("one !two _", "one two, one six", "one six"),
        ("_ &two", "six one two", "one"),
        ("^ two", "one two", None),
        ('one "?" $', "one ? one?", "one ?"),
        ("delay(s|ed) cafe", "Delayed Café", "Delayed Café"),
        ("paid <money>", "paid $5 million today", "paid $5 million"),
        ("one ... two", "It is one. And two", None),
    ],
)
def test_the_pattern_language(with_pack, pattern, text, words):
    analyse = with_pack(f"[[facts]]\ntype = 'hit'\npatterns = '{{words: {pattern}}}'")
    hits = [fact.roles["words"] for fact in analyse(text).facts if fact.type == "hit"]
    assert next(iter(hits), None) == words


def test_fields_become_tags(with_pack):
    analyse = with_pack("""
[[fields]]
name = "booking"
regex = '(?i)ref ([A-Z0-9]{4})'
[[fields]]
name = "section"
xpath = "//category/@term"
[[fields]]
name = "client"
jsonpath = "$.app.names"
""")
    assert analyse("Ref AB12, ref AB12 and REF CD34").tags["booking"] == ["AB12", "CD34"]
    assert "booking" not in analyse("Ref AB12", tags={"booking": ["own"]}).tags
    for raw in ('<entry xmlns="urn:demo"><category term="rail"/></entry>', "<p><br><category term=rail>"):
        assert analyse("Hello", raw=raw).tags["section"] == ["rail"]
    assert analyse("Hello", raw='{"app": {"names": ["web", 2]}}').tags["client"] == ["web", "2"]
    assert analyse("Hello", raw="{broken").tags == {}


def test_a_file_for_one_language_leaves_the_others_alone(with_pack):
    analyse = with_pack('language = "es"\n[topics.network]\nalways = ["red"]')
    assert "network" in [topic.key for topic in analyse("La red no funciona desde ayer por la tarde").topics]
    assert "network" not in [topic.key for topic in analyse("The red on the walls is far too dark").topics]


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.toml", 'description = "x"\nignore = [\n"a" "b"]', 3, "not valid TOML"),
        ("a.toml", "# topic\n\n[topic.delay]", 3, "no key 'topic'"),
        ("a.toml", '[topics.a]\ncategory = "x"\n[topics.b]\ncategory = 3', 4, "expected 'str'"),
        ("a.toml", '[entities.town]\nA = ["a"]\nB = 4', 3, "expected"),
        ("a.toml", '[sentiment]\nnegative = ["a"]\nangry = ["b"]', 3, "cannot be 'angry'"),
        ("a.toml", '[[facts]]\ntype = "a"\npatterns = "a"\n[[facts]]\ntype = "b"', 4, "needs the key 'patterns'"),
        ("a.toml", "[[facts]]\ntype = 'a'\npatterns = '''\none two\none (two\n'''", 5, "( lacks its )"),
        ("a.toml", 'language = "pt"\n[[intents]]\nname = "a"\npatterns = ["@verbs"]', 4, "@verbs is in neither"),
        ("a.toml", "[parts]\nloop = 'a @loop'", 2, "contains itself"),
        ("a.toml", '[[noise]]\nname = "a"\npatterns = ["a ?? b"]', 3, "a word is missing"),
        ("a.toml", "[[fields]]\nname = 'a'\nregex = 'a'\n[[fields]]\nname = 'b'\nregex = '('", 6, "regex is faulty"),
        ("a.toml", "[[fields]]\nname = 'a'\nxpath = '//['", 3, "XPath is faulty"),
        ("a.toml", "[[fields]]\nname = 'a'\njsonpath = 'a..'", 3, "JSONPath is faulty"),
        ("a.csv", "kind,title\na,b", 1, "must name the columns"),
        ("a.csv", "type,name\ntown,Ash\n\ntown,Elm,Oak", 4, "no more cells"),
        ("a.csv", "type,name\ntown,Ash\ntown,Caf\udce9", 3, "not UTF-8"),
    ],
)
def test_mistakes_name_their_file_and_line(tmp_path, name, content, line, cause):
    (tmp_path / name).write_text(content, "utf-8", errors="surrogateescape")
    with pytest.raises(InputError, match=f"{name} line {line}: .*{re.escape(cause)}"):
        Rulebook([tmp_path])


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_built_in_pattern_compiles(language, monkeypatch):
    patterns, original = [], Pattern.__init__

    def remember(pattern, *arguments):
        original(pattern, *arguments)
        patterns.append(pattern)

    monkeypatch.setattr(Pattern, "__init__", remember)
    Grammar([read_pack(folder) for folder in BUILT_IN.values()], language)
    assert len(patterns) > 20
    assert not any(list(pattern.matches("")) for pattern in patterns)


@given(st.lists(st.sampled_from([*'()[]{}|?*+!&^$_"<>@ ', "a", "NOUN", "<x>", "{r:", "...", "*3", " | "]), max_size=9))
def test_any_pattern_either_compiles_or_is_refused(pieces):
    alphabet = Alphabet()
    try:
        part = parse("".join(pieces), alphabet, lambda name: NEVER)
    except PatternError:
        return
    assert list(Pattern(part, alphabet).matches("")) == []


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=3)), st.lists(st.sampled_from("abcd")))
def test_phrases_are_found_longest_first_without_overlap(entries, words):
    phrases = Phrases()
    for entry in entries:
        phrases.add(" ".join(entry), entry)
    free = 0
    for first, stop, entry in phrases.find(words):
        assert first >= free
        assert entry == words[first:stop] == max((e for e in entries if words[first : first + len(e)] == e), key=len)
        free = stop


def test_endings():
    assert spellings("cut(s) job(s)") == ["cut job", "cut jobs", "cuts job", "cuts jobs"]
