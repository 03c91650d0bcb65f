"""What hubbub finds in a text. Offsets count code points in the text as given."""

from typing import Literal

import msgspec

from hubbub.signal import Location

Label = Literal["negative", "neutral", "positive"]
Strength = Literal["none", "mild", "strong"]
Status = Literal["done", "planned", "rumoured", "denied", "background"]

# The paragraph and sentence number of mentions in a title; their offsets count within the title.
TITLE = -1


class Sentiment(msgspec.Struct):
    label: Label
    # The probability of positive less that of negative: from -1 to 1.
    score: float
    strength: Strength


class Entity(msgspec.Struct, kw_only=True, omit_defaults=True):
    text: str
    type: str
    start: int
    end: int
    sentiment: Label | None
    paragraph: int
    sentence: int
    # What the text alone settles about which thing this is; names and tickers hang on it when read.
    key: str = ""
    salience: float = 0.0
    name: str = ""
    ticker: str = ""
    lat: float | None = None
    lon: float | None = None


class Topic(msgspec.Struct, kw_only=True, omit_defaults=True):
    text: str
    start: int
    end: int
    sentiment: Label
    strength: Strength
    opinion: str
    paragraph: int
    sentence: int
    # The topic's normal form; its group hangs on it when read.
    key: str = ""
    category: str = ""


class Opinion(msgspec.Struct, kw_only=True):
    """An opinion that is about none of the text's topics."""

    text: str
    start: int
    end: int
    sentiment: Label
    strength: Strength
    paragraph: int
    sentence: int


class Fact(msgspec.Struct, kw_only=True, omit_defaults=True):
    type: str
    roles: dict[str, str]
    status: Status
    sentence_text: str
    paragraph: int
    sentence: int
    # For each role that is an entity, its index in `Analysis.entities`.
    mentions: dict[str, int] = {}


class Analysis(msgspec.Struct, kw_only=True, omit_defaults=True):
    lang: str
    # None in a language that the model cannot judge.
    sentiment: Sentiment | None
    sarcastic: bool
    intents: list[str]
    entities: list[Entity]
    topics: list[Topic]
    facts: list[Fact]
    model: str
    opinions: list[Opinion] = []
    # Why the text counts as sarcastic.
    sarcasm_cues: list[str] = []
    # Why the signal is noise, or empty.
    noise: str = ""
    # Added to the signal's own tags.
    tags: dict[str, list[str]] = {}
    location: Location | None = None
    # Equal for copies of one text; stories hang on it when read.
    fingerprint: int = 0
