"""Fits each head's temperature and thresholds to the int8 model, on dev splits of sets that allow training."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from benchmarks.labelled import Row, read_rows
from benchmarks.scores import f1, macro_f1, span_f1
from hubbub.text.heads import SENTIMENTS, WORD_HEADS
from hubbub.text.model import Calibration, Floats, Manifest, Model
from hubbub.text.reading import Reading, add_passages, message_probabilities
from hubbub.text.spans import entity_type, head_runs
from training.sets import NAMES
from training.unlabelled import is_held_out, unlabelled_examples

log = logging.getLogger(__name__)
_SENTIMENT_SETS = tuple(
    f"sentiment/{name}" for name in ("tweeteval_sentiment", "twitter_financial_news", "xlmt_pt", "tweets_uy")
)
_IRONY_SETS = ("irony/tweeteval_irony", "irony/isarcasmeval_en")
_ASPECT_SETS = ("aspects/mabsa_en", "aspects/mabsa_es", "aspects/mabsa_pt", "aspects/mams", "aspects/dmaste")
_ENTITY_SETS = ("entities/wnut17", "entities/btc", "entities/uner_pt_bosque")
# Few real posts are sarcastic, so no more than this share of ordinary ones may be called so.
_SARCASM_IN_STREAMS = 0.05
_SHIFTS = np.arange(-1.5, 1.51, 0.25).tolist()


@dataclass
class _Dev:
    rows: list[Row]
    readings: list[Reading]

    def logits(self, head: str) -> Floats:
        return np.log([message_probabilities([reading])[head] for reading in self.readings], dtype=np.float32)

    @property
    def labels(self) -> list[int]:
        return [
            SENTIMENTS.index(row["label"]) if row["label"] in SENTIMENTS else int(row["label"]) for row in self.rows
        ]


def calibrate(folder: Path, data: Path, limit: int) -> None:
    manifest = Manifest.read(folder)
    manifest.full = _fit(Model(folder, calibrated=False), data, limit)
    manifest.fast = _fit(Model(folder, fast=True, calibrated=False), data, limit)
    manifest.write(folder)
    log.info("%s", manifest)


def _fit(model: Model, data: Path, limit: int) -> dict[str, Calibration]:
    def read(texts: list[str]) -> list[Reading]:
        readings = [Reading.of(text, None) for text in texts]
        add_passages(readings, model)
        return readings

    def dev(name: str, most: int = limit) -> _Dev:
        rows = [row for row in read_rows(data, name, "dev") if row["text"].strip()]
        rows = rows[:: max(1, len(rows) // most)]
        return _Dev(rows, read([row.get("text_no_tags") or row["text"] for row in rows]))

    stream = read([post.text for post in unlabelled_examples(data) if is_held_out(post)][: 2 * limit])
    sentiment = {name: found for name in _SENTIMENT_SETS if (found := dev(name)).rows}
    return {
        "sentiment": _sentiment(sentiment),
        "irony": _irony([dev(name) for name in _IRONY_SETS], _Dev([], stream)),
        "complaint": Calibration(_temperature([dev("intent/complaints")], "complaint")),
        "aspect": _spans("aspect", [dev(name, limit // 3) for name in _ASPECT_SETS], _topic_score),
        "entity": _spans("entity", [dev(name, limit // 2) for name in _ENTITY_SETS], _entity_score),
    }


def _temperature(sets: list[_Dev], head: str) -> float:
    logits = np.concatenate([found.logits(head) for found in sets if found.rows])
    labels = [label for found in sets for label in found.labels]
    best = minimize_scalar(
        lambda scale: -log_softmax(logits * scale, 1)[np.arange(len(labels)), labels].mean(), bounds=(0.3, 2)
    )
    return round(float(best.x), 3)


def _sentiment(sets: dict[str, _Dev]) -> Calibration:
    scale = _temperature(list(sets.values()), "sentiment")
    logits = {name: found.logits("sentiment") * scale for name, found in sets.items()}

    def merit(bias: tuple[float, ...]) -> float:
        scores = [macro_f1(sets[name].labels, (logits[name] + bias).argmax(1).tolist()) for name in sets]
        # Small dev sets are noisy, so a shift has to earn its size.
        return float(np.mean(scores) - 0.5 * np.abs(bias).sum())

    return Calibration(scale, list(max(product(_SHIFTS, [0.0], _SHIFTS), key=merit)))


def _irony(sets: list[_Dev], ordinary: _Dev) -> Calibration:
    sets = [found for found in sets if found.rows]
    scale = _temperature(sets, "irony")
    odds = [np.diff(found.logits("irony"))[:, 0] * scale for found in sets]
    in_streams = np.diff(ordinary.logits("irony")) * scale if ordinary.readings else [-np.inf]
    highest = -float(np.quantile(in_streams, 1 - _SARCASM_IN_STREAMS, method="nearest"))

    def merit(shift: float) -> float:
        return sum(f1(found.labels, (own + shift > 0).tolist()) for found, own in zip(sets, odds, strict=True))

    return Calibration(scale, [0.0, round(max((min(2 * shift, highest) for shift in _SHIFTS), key=merit), 3)])


def _spans(head: str, sets: list[_Dev], score: Callable[[_Dev], float]) -> Calibration:
    columns = WORD_HEADS[head]

    def bias(shift: float) -> list[float]:
        return [shift] + [0.0] * (columns.stop - columns.start - 1)

    def shifted(reading: Reading, shift: float) -> Reading:
        passages = [passage._replace(words=passage.words.copy()) for passage in reading.passages]
        for passage in passages:
            passage.words[:, columns] = softmax(np.log(passage.words[:, columns] + 1e-12) + bias(shift), 1)
        return replace(reading, passages=passages)

    def merit(shift: float) -> float:
        return sum(score(_Dev(found.rows, [shifted(one, shift) for one in found.readings])) for found in sets)

    return Calibration(bias=bias(max(_SHIFTS[:9], key=merit)))


def _topic_score(found: _Dev) -> float:
    wanted = [{(mark["start"], mark["end"]) for mark in row["targets"]} for row in found.rows]
    return span_f1(wanted, [{one.offsets(*run) for run in head_runs(one, "aspect")} for one in found.readings])


def _entity_score(found: _Dev) -> float:
    wanted = [
        {(m["start"], m["end"], m["type"]) for m in row["entities"] if m["type"] in NAMES and m["text"][0] != "@"}
        for row in found.rows
    ]
    spans = [
        {(*one.offsets(*run), entity_type(one, run)) for run in head_runs(one, "entity")} for one in found.readings
    ]
    return span_f1(wanted, [{span for span in own if span[2] in NAMES} for own in spans])
