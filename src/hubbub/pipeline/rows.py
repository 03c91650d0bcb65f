"""Lays analyses out as the store's columns, beside their signals."""

from itertools import accumulate

import pyarrow as pa

from hubbub.analysis import Analysis
from hubbub.signal import LOCATION_FIELDS, SIGNAL_SCHEMA, Signal, location_row

_TEXT, _NUMBER = pa.string(), pa.int32()
_POSITION = {"paragraph": _NUMBER, "sentence": _NUMBER}
_SPAN = _POSITION | {"start": _NUMBER, "end": _NUMBER, "text": _TEXT, "key": _TEXT, "sentiment": _TEXT}
_PLAIN = {
    "lang": _TEXT,
    "sarcastic": pa.bool_(),
    "sarcasm_cues": pa.list_(_TEXT),
    "intents": pa.list_(_TEXT),
    "noise": _TEXT,
    "model": _TEXT,
    "fingerprint": pa.uint64(),
}
_NESTED = {
    "entities": _SPAN | {"type": _TEXT, "salience": pa.float32(), "lat": pa.float64(), "lon": pa.float64()},
    "topics": _SPAN | {"category": _TEXT, "strength": _TEXT, "opinion": _TEXT},
    "opinions": _POSITION | {"start": _NUMBER, "end": _NUMBER, "text": _TEXT, "sentiment": _TEXT, "strength": _TEXT},
    "facts": _POSITION
    | {"type": _TEXT, "status": _TEXT, "sentence_text": _TEXT}
    | {"roles": pa.map_(_TEXT, _TEXT), "mentions": pa.map_(_TEXT, _NUMBER)},
}


def analysis_columns(signals: list[Signal], analyses: list[Analysis]) -> pa.Table:
    """Includes the signals' own columns that analysis can change: language, tags and location."""
    pairs = list(zip(signals, analyses, strict=True))
    columns = {name: pa.array([getattr(one, name) for one in analyses], kind) for name, kind in _PLAIN.items()}
    sentiments = [analysis.sentiment for analysis in analyses]
    columns["sentiment"] = pa.array([one.label if one else "" for one in sentiments], _TEXT)
    columns["strength"] = pa.array([one.strength if one else "" for one in sentiments], _TEXT)
    columns["score"] = pa.array([one.score if one else None for one in sentiments], pa.float32())
    columns["tags"] = pa.array([signal.tags | one.tags for signal, one in pairs], SIGNAL_SCHEMA.field("tags").type)
    locations = [location_row(one.location) for one in analyses]
    for index, (name, kind) in enumerate(LOCATION_FIELDS.items()):
        columns[name] = pa.array([location[index] for location in locations], kind)
    for group, fields in _NESTED.items():
        items = [item for analysis in analyses for item in getattr(analysis, group)]
        offsets = pa.array([0, *accumulate(len(getattr(analysis, group)) for analysis in analyses)], pa.int32())
        for name, kind in fields.items():
            values = pa.array([getattr(item, name) for item in items], kind)
            columns[f"{group}.{name}"] = pa.ListArray.from_arrays(offsets, values)
    return pa.table(columns)
