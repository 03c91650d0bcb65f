"""How far an author's words carry."""

from collections.abc import Mapping
from math import log10

from pydantic import Field

from hubbub.signal import Signal
from hubbub.sources.enricher import Enricher, EnricherSettings

# A reply or a repost takes more than a like, and shows the post to more people.
_WEIGHTS = {"likes": 1, "replies": 2, "reposts": 3}
# In powers of ten: 100 million followers, or a million weighted reactions, is the top of the scale.
_TOP_AUDIENCE, _TOP_ENGAGEMENT = 8, 6


class InfluenceSettings(EnricherSettings):
    enabled: bool = Field(default=True, description="Give each post the metric `influence`.")


class InfluenceEnricher(Enricher[InfluenceSettings]):
    """The author's influence from 0 to 100, from followers and from reactions to the post."""

    types = ("post", "row")
    metrics = ("followers", *_WEIGHTS)

    def enrich(self, signals: list[Signal]) -> None:
        for signal in signals:
            if not signal.metrics.keys().isdisjoint(self.metrics):
                signal.metrics = {"influence": influence(signal.metrics)} | signal.metrics


def influence(metrics: Mapping[str, float]) -> float:
    """Engagement closes part of the gap that the audience leaves, so a count that is missing costs nothing."""
    reactions = sum(weight * max(metrics.get(name, 0), 0) for name, weight in _WEIGHTS.items())
    audience = min(log10(1 + max(metrics.get("followers", 0), 0)) / _TOP_AUDIENCE, 1)
    engagement = min(log10(1 + reactions) / _TOP_ENGAGEMENT, 1)
    return round(100 * (1 - (1 - audience) * (1 - engagement)), 1)
