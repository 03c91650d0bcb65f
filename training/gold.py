"""Turns the labelled sets' rows into examples under one set of conventions."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.labelled import Row, read_rows
from hubbub.text.heads import ENTITY_TYPES, LANGUAGES, SENTIMENTS, WORD_CLASSES
from training.examples import STAND_INS, Example, Target, message_target
from training.invented import invented_rows
from training.sets import SETS, LabelledSet

NO, YES = (1, 0), (0, 1)
_NEVER_NAMES = STAND_INS | {" #", "#"}
# OpeNER marks whole noun phrases and pronouns; the other sets mark the bare noun.
_NOT_PART_OF_A_TOPIC = set(
    "the a an this that these those our my their its your it they we i he she them which there all "
    "el la los las un una este esta estos estas su sus mi nuestra nuestro lo cual que al del de".split()
)


def load_examples(data: Path, invented: bool = True) -> list[Example]:
    """The train rows. A text in several sets becomes one example."""
    by_text: dict[str, Example] = {}
    for labelled in SETS:
        task, name = labelled.path.split("/")
        is_invented = invented and task == "invented"
        rows = invented_rows(name) if is_invented else read_rows(data, labelled.path, "train")
        rows += [row | {"text": row["rephrase"], "label": False} for row in rows if row.get("rephrase")]
        log_prior = _log_prior(rows, labelled.balance)
        common = {mark["text"] for row in rows for mark in row.get("targets", ()) if mark["text"].islower()}
        for row in rows:
            text = row["text"]
            if text not in by_text:
                by_text[text] = Example.of(text, row["lang"], labelled.path)
            example = by_text[text]
            example.repeats = max(example.repeats, labelled.repeats)
            for target in _READERS[task](example, row, labelled):
                if target.head == "sentiment":
                    target.log_prior = log_prior
                example.targets.append(target)
            example.targets += _presumed(example, labelled)
            if labelled.targets_are_names:
                example.targets += _names_of_any_type(example, row, common)
    return [example for example in by_text.values() if example.words]


def _log_prior(rows: list[Row], balance: float) -> NDArray[np.float32] | None:
    if not balance:
        return None
    counts = Counter(row["label"] for row in rows)
    return balance * np.log(np.array([counts[label] + 1 for label in SENTIMENTS], dtype=np.float32))


def _presumed(example: Example, labelled: LabelledSet) -> list[Target]:
    presumed = []
    if example.lang in LANGUAGES:
        presumed.append(message_target("language", [lang == example.lang for lang in LANGUAGES], 0.1))
    if labelled.genre != "posts":
        presumed.append(message_target("irony", NO, 0.15))
    if labelled.genre == "news":
        presumed.append(message_target("complaint", NO, 0.15))
    return [target for target in presumed if not example.has(target.head)]


def _one_hot(label: str) -> list[bool]:
    return [label == sentiment for sentiment in SENTIMENTS]


def _sentiment(example: Example, row: Row, labelled: LabelledSet) -> Iterator[Target]:
    yield message_target("sentiment", _one_hot(row["label"]))
    # Real streams are far less ironic than the irony sets, and praise is no complaint.
    if row["label"] != "negative":
        yield message_target("irony", NO, 0.1)
        yield message_target("complaint", NO, 0.1 if row["label"] == "positive" else 0.03)


def _irony(example: Example, row: Row, labelled: LabelledSet) -> Iterator[Target]:
    yield message_target("irony", YES if row["label"] else NO)
    if row["label"]:
        yield message_target("sentiment", (1, 1, 0), 0.2)


def _complaint(example: Example, row: Row, labelled: LabelledSet) -> Iterator[Target]:
    yield message_target("complaint", YES if row["label"] else NO)
    if row["label"]:
        yield message_target("sentiment", (0.8, 0.2, 0.0), 0.5)


def _span_target(head: str, example: Example, spans: list[list[int]], weight: float) -> Target:
    tags = np.zeros(len(example.words), dtype=np.int64)
    for words in filter(None, spans):
        tags[words] = 2
        tags[words[0]] = 1
    return Target(head, np.eye(3, dtype=np.float32)[tags], weight, np.arange(len(tags)))


def _polarity_target(label: str, words: list[int], weight: float) -> Target:
    return Target(
        "polarity", np.array([_one_hot(label)] * len(words), np.float32), weight / len(words), np.array(words)
    )


def _aspects(example: Example, row: Row, labelled: LabelledSet) -> Iterator[Target]:
    topics, opinions = [], []
    for mark in row["targets"]:
        if not (words := example.covered(mark["start"], mark["end"])):
            continue
        yield _polarity_target(mark["label"], words, 0.8)
        while words and example.forms[words[0]].strip().lower() in _NOT_PART_OF_A_TOPIC:
            words = words[1:]
        topics.append(words)
        if mark.get("opinion") and (opinion := example.covered(*mark["opinion"])):
            opinions.append(opinion)
            yield _polarity_target(mark["label"], opinion, 0.2)
    if labelled.marks_all_targets:
        yield _span_target("aspect", example, topics, 0.35)
    if opinions:
        target = _span_target("opinion", example, opinions, 0.15)
        if row.get("implicit"):  # opinions without a target are in the text but not marked
            target.values[target.values[:, 0] == 1] = 1
        yield target
    labels = {mark["label"] for mark in row["targets"]} | set(row.get("implicit", ()))
    if labelled.derived_sentiment and len(labels) == 1 and (label := labels.pop()) in SENTIMENTS:
        yield message_target("sentiment", _one_hot(label), labelled.derived_sentiment)


def _entity_columns(types: list[str]) -> list[int]:
    return [1 + 2 * ENTITY_TYPES.index(name) + inside for name in types for inside in (0, 1)]


def _entities(example: Example, row: Row, labelled: LabelledSet) -> Iterator[Target]:
    allowed = np.zeros((len(example.words), 1 + 2 * len(ENTITY_TYPES)), dtype=np.float32)
    unmarked = [name for name in ENTITY_TYPES if name not in labelled.entity_types]
    allowed[:, [0, *_entity_columns(unmarked)]] = 1
    for mark in row["entities"]:
        words = [i for i in example.covered(mark["start"], mark["end"]) if example.forms[i] not in _NEVER_NAMES]
        if words and mark["type"] in ENTITY_TYPES:
            begins, continues = _entity_columns([mark["type"]])
            allowed[words] = 0
            allowed[words[0], begins] = allowed[words[1:], continues] = 1
        elif mark["type"] == "other":
            allowed[np.ix_(words, _entity_columns(["product", "event"]))] = 1
    allowed[[form in _NEVER_NAMES for form in example.forms], 1:] = 0
    yield Target("entity", allowed, 0.25 if "mitchell" in labelled.path else 0.4, np.arange(len(allowed)))


def _names_of_any_type(example: Example, row: Row, common: set[str]) -> Iterator[Target]:
    """Financial targets are names, unless they also occur in lower case, as gold and oil do."""
    for mark in row["targets"]:
        if mark["text"].lower() not in common and (words := example.covered(mark["start"], mark["end"])):
            allowed = np.zeros((len(words), 1 + 2 * len(ENTITY_TYPES)), dtype=np.float32)
            allowed[0, 1::2] = allowed[1:, 2::2] = 1
            yield Target("entity", allowed, 0.2, np.array(words))


def _word_classes(example: Example, row: Row, labelled: LabelledSet) -> Iterator[Target]:
    tag_at = {start: tag for start, _, tag in row["words"] if tag in WORD_CLASSES}
    words = [index for index, (start, _) in enumerate(example.words) if start in tag_at]
    tags = [WORD_CLASSES.index(tag_at[example.words[index][0]]) for index in words]
    if words:
        yield Target("word_class", np.eye(len(WORD_CLASSES), dtype=np.float32)[tags], 0.06, np.array(words))


def _invented(example: Example, row: Row, labelled: LabelledSet) -> Iterator[Target]:
    yield message_target("sentiment", _one_hot(row["label"]), 0.7)
    yield message_target("irony", YES if row["irony"] else NO, 0.5)
    yield message_target("complaint", YES if row["complaint"] else NO, 0.4)
    if labelled.marks_all_targets:
        yield from _aspects(example, row, labelled)
    if labelled.genre == "news":
        yield from _entities(example, row, labelled)


_READERS: dict[str, Callable[[Example, Row, LabelledSet], Iterator[Target]]] = {
    "sentiment": _sentiment,
    "irony": _irony,
    "intent": _complaint,
    "aspects": _aspects,
    "entities": _entities,
    "silver": _entities,
    "upos": _word_classes,
    "invented": _invented,
}
