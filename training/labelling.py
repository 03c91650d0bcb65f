"""Teachers' soft labels. They are stored for each word, so that tokenizers need not agree."""

import logging
import random
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch

from hubbub.text.heads import HEADS, MESSAGE_HEADS
from hubbub.text.pieces import Pieces
from training.batches import by_length, inputs
from training.examples import Example, Target, message_target, read_rows
from training.fit import DEVICE, load_run, working_copy
from training.gold import NO, load_examples
from training.network import Network
from training.sets import UNLABELLED

log = logging.getLogger(__name__)
_SHARD = 2_000
_WEIGHTS = {"sentiment": 0.8, "irony": 0.4, "complaint": 0.25, "polarity": 0.6}
# The share of each origin's English texts that is worth a teacher's time.
_SHARES = {
    "silver/entities": 0.8,
    "aspects/sentfin": 0.7,
    "sentiment/twitter_financial_news": 0.6,
    "irony/tweeteval_irony": 1.0,
    "irony/isarcasmeval_en": 1.0,
    "intent/complaints": 1.0,
    "tweeteval_emotion": 1.0,
    "tweeteval_emoji": 0.15,
    "stream": 0.4,
    "headline": 1.0,
    "news": 0.05,
}
_ORDINARY = {"stream": 2.0, "tweeteval_offensive": 0.5, "tweeteval_emotion": 0.8, "tweeteval_emoji": 0.15}


class Labelled(msgspec.Struct, array_like=True):
    text: str
    # For each head, float16 probabilities: one row for the message, or one for each word.
    heads: dict[str, bytes]


def unlabelled_examples(data: Path) -> list[Example]:
    return [Example.of(row["text"], row["lang"], row["origin"]) for row in read_rows(data, UNLABELLED, "train")]


def is_held_out(example: Example) -> bool:
    """A third of the stream's posts are kept for setting the irony threshold."""
    return example.origin == "stream" and zlib.crc32(example.text.encode()) % 3 == 0


def ordinary_posts(unlabelled: list[Example]) -> list[Example]:
    """Few real posts are ironic, so all of them serve as weak examples of no irony."""
    return [
        replace(
            example, repeats=repeats * (1 if example.lang == "en" else 3), targets=[message_target("irony", NO, 0.3)]
        )
        for example in unlabelled
        if example.words and (repeats := _ORDINARY.get(example.origin)) and not is_held_out(example)
    ]


def label(teacher: Path, data: Path, limit: int | None) -> None:
    """Writes shards into the teacher's folder, and skips those that are there."""
    rng = random.Random(1)
    pool = {example.text: example for example in unlabelled_examples(data) + load_examples(data, "student")}
    chosen = [e for e in pool.values() if e.lang == "en" and e.words and rng.random() < _SHARES.get(e.origin, 0)]
    rng.shuffle(chosen)
    chosen = chosen[:limit]
    weights, tokenizer = load_run(teacher)
    network, pieces = working_copy(Network.shaped_like(weights).to(DEVICE)), Pieces(tokenizer)
    for start in range(0, len(chosen), _SHARD):
        if not (path := teacher / f"labels-{start:07}.msgpack").exists():
            shard = list(_predict(network, pieces, chosen[start : start + _SHARD]))
            path.with_suffix(".partial").write_bytes(msgspec.msgpack.encode(shard))
            path.with_suffix(".partial").replace(path)
            log.info("labelled %d of %d", start + len(shard), len(chosen))


@torch.inference_mode()
def _predict(network: Network, pieces: Pieces, examples: list[Example]) -> Iterator[Labelled]:
    for batch in by_length(examples, pieces, 1024):
        messages, words = network(*inputs(batch, DEVICE))[-1]
        for item, message, own in zip(batch, messages, words.split([len(i.firsts) for i in batch]), strict=True):
            logits = {head: (message[None] if head in MESSAGE_HEADS else own)[:, HEADS[head]] for head in _WEIGHTS}
            soft = {head: value.softmax(-1).half().cpu().numpy().tobytes() for head, value in logits.items()}
            yield Labelled(item.example.text, soft)


def with_soft_labels(examples: list[Example], unlabelled: list[Example], teachers: list[Path]) -> list[Example]:
    """Adds the teachers' labels to the examples, and the unlabelled texts that they labelled."""
    by_text = {example.text: example for example in examples}
    spare = {example.text: example for example in unlabelled if example.origin in _SHARES}
    for shard in (path for teacher in teachers for path in sorted(teacher.glob("labels-*.msgpack"))):
        for labelled in msgspec.msgpack.decode(shard.read_bytes(), type=list[Labelled]):
            if labelled.text not in by_text:
                if labelled.text not in spare:
                    continue
                by_text[labelled.text] = spare[labelled.text]
                by_text[labelled.text].repeats = 0.8
            example = by_text[labelled.text]
            example.targets += list(_soft_targets(example, labelled, 1 / len(teachers)))
    return list(by_text.values())


def _soft_targets(example: Example, labelled: Labelled, share: float) -> Iterator[Target]:
    for head, raw in labelled.heads.items():
        values = np.frombuffer(raw, np.float16).reshape(-1, HEADS[head].stop - HEADS[head].start).astype(np.float32)
        if head == "irony" and not example.origin.startswith("irony/"):
            continue  # outside the irony sets, a teacher finds irony in most angry posts
        if head in MESSAGE_HEADS:
            yield Target(head, values, share * _WEIGHTS[head])
        elif len(words := _named_words(example, len(values))):
            yield Target(head, values[words], share * _WEIGHTS[head] / len(words), words)


def _named_words(example: Example, count: int) -> np.typing.NDArray[np.int64]:
    """A teacher's polarity means something only on the kinds of words that it was taught on."""
    named = np.zeros(len(example.words), bool)
    for target in example.targets:
        if target.head == "polarity":
            named[target.words] = True
        elif target.head == "entity":
            named[target.words] |= target.values[:, 3:5].sum(1) == target.values.sum(1)  # organizations
    return np.flatnonzero(named[:count])
