"""Adds to an analysis what its own text settles about which things it mentions."""

from pathlib import Path

from hubbub.analysis import Analysis
from hubbub.settings import Settings
from hubbub.signal import Signal


class Settler:
    def __init__(self, folder: Path, settings: Settings) -> None:
        pass

    def settle(self, signal: Signal, analysis: Analysis) -> None:
        for entity in analysis.entities:
            entity.key = f"{entity.type}:{entity.text}"
            entity.salience = 0.5
