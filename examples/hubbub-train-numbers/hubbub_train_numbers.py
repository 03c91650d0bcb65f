"""An enricher that tags each signal with the train numbers in its text, so that `hubbub top train` ranks them."""

import re

from pydantic import Field

from hubbub.plugin import Enricher, EnricherSettings


class TrainSettings(EnricherSettings):
    pattern: re.Pattern[str] = Field(default=re.compile(r"\b[A-Z]{2}\d{2,4}\b"), description="A train's number.")


class TrainNumbers(Enricher[TrainSettings]):
    """Train numbers as the tag `train`."""

    def enrich(self, signals):
        for signal in signals:
            if numbers := self.settings.pattern.findall(signal.text):
                signal.tags["train"] = sorted(set(numbers))
