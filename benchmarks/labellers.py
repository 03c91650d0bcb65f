"""hubbub and its peers behind one interface: texts in, and results shaped like an Analysis out."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

Result = dict[str, Any]
NER_MODEL = "dslim/bert-base-NER"
_TYPES = {"PER": "person", "PERSON": "person", "ORG": "organization", "LOC": "place", "GPE": "place", "FAC": "place"}


def label_with_hubbub(texts: list[str], fast: bool = False, model: Path | None = None) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        if model:
            (Path(folder) / "hubbub.toml").write_text(f"[analysis]\nmodel = {json.dumps(str(model.resolve()))}\n")
        command = [sys.executable, "-m", "hubbub", "-w", folder, "analyze", "--input", "-", *["--fast"] * fast]
        lines = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
        output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def label_with_vader(texts: list[str]) -> list[Result]:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser = SentimentIntensityAnalyzer()
    scores = [analyser.polarity_scores(text)["compound"] for text in texts]
    labels = ["positive" if score >= 0.05 else "negative" if score <= -0.05 else "neutral" for score in scores]
    return [{"sentiment": {"label": label}} for label in labels]


def label_with_spacy(texts: list[str]) -> list[Result]:
    import spacy

    return [
        {"entities": [{"start": e.start_char, "end": e.end_char, "type": _TYPES.get(e.label_)} for e in document.ents]}
        for document in spacy.load("en_core_web_sm").pipe(texts, batch_size=256)
    ]


def through_pipeline(pipeline: Any, texts: list[str]) -> list[Any]:
    """In batches of like length, which is the fastest way to use one."""
    ordered = sorted(set(texts), key=len)
    result_of = dict(zip(ordered, pipeline(ordered, batch_size=32), strict=True))
    return [result_of[text] for text in texts]


def label_with_bert(texts: list[str]) -> list[Result]:
    from transformers import pipeline

    found = through_pipeline(pipeline("token-classification", NER_MODEL, aggregation_strategy="first"), texts)
    return [{"entities": [one | {"type": _TYPES.get(one["entity_group"])} for one in own]} for own in found]


def label_with_distilbert(texts: list[str]) -> list[Result]:
    from transformers import pipeline

    classify = pipeline("text-classification", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    return [{"sentiment": {"label": one["label"].lower()}} for one in through_pipeline(classify, texts)]


class Labeller(NamedTuple):
    title: str
    gives: tuple[str, ...]
    label: Callable[[list[str]], list[Result]]


_EVERYTHING = ("sentiment", "entities", "topics", "sarcastic", "intents", "lang")
LABELLERS = {
    "hubbub": Labeller("hubbub", _EVERYTHING, label_with_hubbub),
    "fast": Labeller("`--fast`", _EVERYTHING, lambda texts: label_with_hubbub(texts, fast=True)),
    "vader": Labeller("VADER", ("sentiment",), label_with_vader),
    "spacy": Labeller("spaCy small", ("entities",), label_with_spacy),
    "bert": Labeller("bert-base-NER", ("entities",), label_with_bert),
    "distilbert": Labeller("DistilBERT SST-2", ("sentiment",), label_with_distilbert),
}
