"""Random signals, edits and deletes, and queries that each come with a plain Python test of a signal."""

import random
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from hubbub.query.syntax import clause
from hubbub.signal import Deletion
from tests.query.samples import SCORES, Mention, Sample, store

ZONE = ZoneInfo("Australia/Sydney")
# The clocks go back in Sydney on 5 April.
START = datetime(2026, 3, 28, tzinfo=UTC)
WORDS = "train trains Train late LATE later café Cafe bus straße strasse air con o'clock 42 поезд".split()
TONES = tuple(SCORES)
AUTHORS = ["ana", "Ana", "josé", "Jose", 'bo "b" \\', ""]
LINES = ["North", "north", "South: 2", "Île"]
# Each spelling, and the name or group that it is merged into.
COMPANIES = {"Acme": "Acme", "Roadrunner": "Acme", "Borel": "Borel", "Zénith": "Zénith"}
PEOPLE = ["Ada Quill", "Omar Finch", "Yuki Vale"]
TOPICS = {"kiosk": "kiosk", "booth": "kiosk", "ramp": "ramp", "turnstile": "turnstile"}


def fold(text):
    return "".join(c for c in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(c))


def words(text):
    return re.findall(r"[^\W_]+", fold(text))


def _sample(rng, number, version):
    moment = START + timedelta(minutes=rng.randrange(14 * 24 * 6) * 10)
    tags = {"line": rng.sample(LINES, rng.randrange(3))}
    metrics = {"fare": rng.randrange(-4, 20) / 2, "seats": float(rng.randrange(1, 5))} if rng.random() < 0.7 else {}
    if rng.random() < 0.15:
        return Sample(f"s:{number}", moment, type="tick", version=version, tags=tags, metrics=metrics)
    kind = rng.choice(["post", "post", "article"])
    mentions = [
        Mention(kind, rng.choice(list(names)), rng.choice(TONES), rng.randrange(4), rng.choice([0, 0.5, 0.5, 0.5]))
        for kind, names in (("organization", COMPANIES), ("person", PEOPLE), ("topic", TOPICS))
        for _ in range(rng.randrange(4))
    ]
    return Sample(
        f"s:{number}",
        moment,
        rng.choice([" ", ", ", "-", "… "]).join(rng.choices(WORDS, k=rng.randrange(1, 7))),
        rng.choice([*TONES, ""]),
        kind,
        title=rng.choice(WORDS) * (kind == "article"),
        source=rng.choice(["wire", "feed"]),
        author=rng.choice(AUTHORS),
        noise="spam" * (rng.random() < 0.1),
        story=rng.randrange(1, 25),
        version=version,
        point=(rng.randrange(-80, 80), rng.randrange(-179, 179)) if rng.random() < 0.5 else None,
        tags=tags,
        metrics=metrics,
        intents=rng.sample(["complaint", "praise"], rng.randrange(3)),
        mentions=mentions,
    )


def populate(ws, seed):
    """Writes versions and deletions in a random order. Returns the signals that should be left."""
    rng = random.Random(seed)
    versions = [_sample(rng, number, version) for number in range(260) for version in range(rng.choice([1, 1, 3]))]
    deletions = [Deletion(f"s:{number}") for number in rng.sample(range(260), 30)]
    latest = {sample.id: sample for sample in versions}
    rng.shuffle(versions)
    for part in range(3):
        ws.put(deletions[part::3])
        store(ws, versions[part::3])
    ws.merge("Roadrunner", "Acme")
    ws.merge("booth", "kiosk", "topic")
    return [sample for id, sample in latest.items() if Deletion(id) not in deletions]


def values_of(sample, field):
    """Each folded value of a field, with the sentiment that goes with it."""
    if field in ("organization", "topic", "group"):
        kind, names = ("organization", COMPANIES) if field == "organization" else ("topic", TOPICS)
        found = [one for one in sample.mentions if one.type == kind and (one.salience or kind == "topic")]
        return [(fold(one.text if field == "topic" else names[one.text]), one.sentiment) for one in found]
    listed = {"line": sample.tags["line"], "intent": sample.intents}
    values = listed[field] if field in listed else [getattr(sample, field)]
    return [(fold(value), sample.sentiment) for value in values if value]


def unit(sample, count="auto"):
    by_story = sample.story and (count == "stories" or (count == "auto" and sample.type == "article"))
    return sample.story if by_story else sample.id


class Query(NamedTuple):
    text: str
    test: object

    def __repr__(self):
        return repr(self.text)


def _all_words(sample):
    return words(f"{sample.title} {sample.text}")


def _phrase(parts, field):
    def test(sample):
        found = words(getattr(sample, field)) if field else _all_words(sample)
        return f" {' '.join(words(' '.join(parts)))} " in f" {' '.join(found)} "

    return Query(f'{field}{":" * bool(field)}"{" ".join(parts)}"', test)


def _value(field, value, tone):
    def test(sample):
        return any(one == fold(value) and tone in ("", its) for one, its in values_of(sample, field))

    return Query(clause(f"{field}.{tone}".rstrip("."), value), test)


def _fares(low, high, closed):
    def test(sample):
        fare = sample.metrics.get("fare")
        return fare is not None and (low <= fare <= high if closed else low < fare < high)

    return Query(f"fare:{'{['[closed]}{low} TO {high}{'}]'[closed]}", test)


def _days(first, length):
    low = START.date() + timedelta(first)
    high = low + timedelta(length)
    return Query(f"time:[{low} TO {high}]", lambda sample: low <= sample.time.astimezone(ZONE).date() <= high)


def _box(south, west):
    def test(sample):
        return bool(sample.point) and south <= sample.point[0] < south + 70 and (sample.point[1] - west) % 360 < 150

    return Query(f"box:{south},{west},{south + 70},{(west + 150 + 180) % 360 - 180}", test)


def _pattern(pattern):
    return Query(pattern, lambda sample: any(fnmatchcase(word, fold(pattern)) for word in _all_words(sample)))


def _fuzzy(word):
    return Query(f"{word}~1", lambda sample: any(OSA.distance(word, one) <= 1 for one in _all_words(sample)))


def _joined(parts, operator):
    combine = any if operator == " OR " else all
    return Query(f"({operator.join(part.text for part in parts)})", lambda s: combine(part.test(s) for part in parts))


_choice = st.sampled_from
_VALUES = {
    "author": AUTHORS[:-1],
    "line": LINES,
    "intent": ["complaint"],
    "sentiment": TONES,
    "organization": ["acme", "ZENITH"],
    "topic": list(TOPICS),
    "group": ["kiosk", "Ramp"],
}
_leaves = st.one_of(
    _choice(WORDS).map(lambda word: Query(word, _phrase([word], "").test)),
    st.builds(_phrase, st.lists(_choice(WORDS), min_size=1, max_size=2), _choice(["", "", "title", "text"])),
    _choice(["tra*", "LAT*", "caf*", "*ss*", "t?ain", "zzz*"]).map(_pattern),
    _choice(["trian", "lat", "bud"]).map(_fuzzy),
    *(st.builds(_value, st.just(name), _choice(values), st.just("")) for name, values in _VALUES.items()),
    st.builds(_value, st.just("group"), _choice(_VALUES["group"]), _choice(TONES)),
    st.builds(_fares, st.integers(-2, 4), st.integers(2, 9), st.booleans()),
    st.builds(_days, st.integers(0, 12), st.integers(0, 6)),
    st.builds(_box, st.integers(-80, 10), st.integers(-180, 179)),
)
queries = st.recursive(
    _leaves,
    lambda parts: st.one_of(
        st.builds(_joined, st.lists(parts, min_size=2, max_size=3), _choice([" OR ", " OR ", " AND ", " "])),
        st.builds(
            lambda part, no: Query(f"{no}({part.text})", lambda s: not part.test(s)), parts, _choice(["-", "NOT "])
        ),
    ),
    max_leaves=4,
)
