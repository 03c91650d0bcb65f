"""Stores signals with an analysis that the test chooses, so that answers do not depend on the model."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pyarrow as pa
from xxhash import xxh3_64_intdigest

from hubbub import Workspace
from hubbub.analysis import Analysis, Entity, Fact, Sentiment, Topic
from hubbub.pipeline.rows import analysis_columns
from hubbub.resolve.refresh import refresh
from hubbub.signal import Location, Signal, signal_table
from hubbub.store.writer import write_signals

SCORES = {"negative": -0.8, "neutral": 0.0, "positive": 0.8}


@dataclass
class Mention:
    type: str
    text: str
    sentiment: str = "neutral"
    sentence: int = 0
    salience: float = 0.5


@dataclass(repr=False)
class Sample:
    id: str
    time: datetime | str
    text: str = ""
    sentiment: str = ""
    type: str = "post"
    title: str = ""
    source: str = "test"
    author: str = ""
    noise: str = ""
    story: int = 0
    version: int = 0
    point: tuple | None = None
    tags: dict = field(default_factory=dict)
    metrics: dict = field(default_factory=dict)
    intents: list = field(default_factory=list)
    # Topics are mentions of the type `topic`.
    mentions: list = field(default_factory=list)
    # Each is a type, a status and the roles.
    facts: list = field(default_factory=list)

    def __post_init__(self):
        moment = datetime.fromisoformat(self.time) if isinstance(self.time, str) else self.time
        self.time = moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    def __repr__(self):
        return self.id

    def signal(self):
        names = "id time text type title source author version tags metrics".split()
        return Signal(**{name: getattr(self, name) for name in names})

    def analysis(self):
        named = [one for one in self.mentions if one.type != "topic"]
        index = {one.text: number for number, one in enumerate(named)}
        return Analysis(
            lang="en",
            sentiment=Sentiment(self.sentiment, SCORES[self.sentiment], "mild") if self.sentiment else None,
            sarcastic=False,
            intents=self.intents,
            entities=[
                Entity(type=one.type, key=f"{one.type}:{one.text}", salience=one.salience, **self._span(one))
                for one in named
            ],
            topics=[
                Topic(key=one.text, strength="mild", opinion="", **self._span(one))
                for one in self.mentions
                if one.type == "topic"
            ],
            facts=[
                Fact(
                    type=kind,
                    status=status,
                    roles=roles,
                    mentions={role: index[text] for role, text in roles.items() if text in index},
                    sentence_text=self.text,
                    paragraph=0,
                    sentence=0,
                )
                for kind, status, roles in self.facts
            ],
            model="test",
            noise=self.noise,
            location=self.point and Location(*self.point),
            fingerprint=self.story and xxh3_64_intdigest(b"%d" % self.story),
        )

    def _span(self, mention):
        """Two sentences make a paragraph."""
        starts = [0, *(stop.end() for stop in re.finditer(r"\. ", self.text))]
        start = max(self.text.find(mention.text, starts[min(mention.sentence, len(starts) - 1)]), 0)
        place = {"sentence": mention.sentence, "paragraph": mention.sentence // 2}
        return place | {"text": mention.text, "sentiment": mention.sentiment, "start": start, "end": start + 1}


def store(ws, samples):
    signals = [sample.signal() for sample in samples]
    plain, found = signal_table(signals), analysis_columns(signals, [sample.analysis() for sample in samples])
    plain = plain.drop_columns([name for name in found.column_names if name in plain.column_names])
    rows = pa.table([*plain.columns, *found.columns], [*plain.column_names, *found.column_names])
    write_signals(ws.store, rows, lambda fresh: refresh(ws.store, ws.folder, ws.settings, fresh))


def workspace(folder, zone="UTC"):
    folder.mkdir(exist_ok=True)
    (folder / "hubbub.toml").write_text(f'timezone = "{zone}"\n')
    return Workspace(folder)


def counts(table, key="value", value="count"):
    return {row[key]: row[value] for row in table}
