"""Puts an Analysis together from one pass of the model."""

from pathlib import Path

from hubbub.analysis import Analysis
from hubbub.settings import Settings
from hubbub.signal import Signal
from hubbub.text.heads import LANGUAGES
from hubbub.text.language import foreign_language
from hubbub.text.mentions import find_entities, find_topics, sentiment_of
from hubbub.text.model import Model
from hubbub.text.reading import Reading, message_probabilities


class Analyser:
    def __init__(self, model: Model, folder: Path, settings: Settings) -> None:
        self._model = model

    def analyse(self, signal: Signal) -> Analysis:
        foreign = foreign_language(f"{signal.title}\n{signal.text}", signal.lang)
        model = None if foreign else self._model
        readings = [Reading.of(signal.title, model, is_title=True)] if signal.title else []
        readings.append(Reading.of(signal.text, model))
        analysis = Analysis(
            lang=foreign or "und",
            sentiment=None,
            sarcastic=False,
            intents=[],
            entities=[entity for reading in readings for entity in find_entities(reading)],
            topics=[topic for reading in readings for topic in find_topics(reading)],
            facts=[],
            model=self._model.name,
        )
        if any(reading.passages for reading in readings):
            message = message_probabilities(readings)
            analysis.lang = LANGUAGES[message["language"].index(max(message["language"]))]
            analysis.sentiment = sentiment_of(message["sentiment"])
            analysis.sarcastic = message["irony"][1] > 0.5
            analysis.intents = ["complaint"] if message["complaint"][1] > 0.5 else []
        return analysis
