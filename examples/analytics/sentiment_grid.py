"""Counts and sentiment by map cell, as the built-in map gives them."""

from math import floor
from statistics import fmean

QUERY = "has:location has:text"
COLUMNS = ["id", "type", "story", "lat", "lon", "sentiment"]
EVERY = "1h"

ZOOM = 6
SIZE = 45 / 2**ZOOM  # degrees


def map(signal):
    cell = floor(signal["lat"] / SIZE), floor(signal["lon"] / SIZE)
    # The copies of an article count once.
    unit = signal["story"] if signal["type"] == "article" else signal["id"]
    yield cell, (unit, signal["sentiment"], signal["lat"], signal["lon"])


def reduce(cell, values):
    units, _, lats, lons = zip(*values, strict=True)
    tones = {
        tone: len({unit for unit, sentiment, _, _ in values if sentiment == tone})
        for tone in ("negative", "neutral", "positive")
    }
    judged = sum(tones.values())
    y, x = cell
    return {
        "lat": fmean(lats),
        "lon": fmean(lons),
        "south": y * SIZE,
        "west": x * SIZE,
        "north": (y + 1) * SIZE,
        "east": (x + 1) * SIZE,
        "count": len(set(units)),
        **tones,
        "sentiment": (tones["positive"] - tones["negative"]) / judged if judged else None,
    }
