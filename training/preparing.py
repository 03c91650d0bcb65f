"""Writes what the later stages read: `gold` texts with their labels, and a `pool` and `gapped` texts for teachers."""

import random
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from hubbub.text.heads import LANGUAGES, MESSAGE_HEADS, SENTIMENTS, WORD_HEADS
from training.examples import Example
from training.goals import empty_goals, put_goal
from training.gold import load_examples
from training.sets import ORIGINS, SETS
from training.shards import read_shard, write_shard, write_whole
from training.unlabelled import is_held_out, ordinary_posts, unlabelled_examples
from training.variants import names_in, retyped, variants

# One example in this many also comes retyped, and shares its repeats with that copy.
_RETYPED_EVERY = 3
_NAMES_TO_SWAP_IN = 30_000


def prepare(data: Path, work: Path, invented: bool) -> None:
    rng = random.Random(1)
    gold = load_examples(data, invented)
    known = {example.text for example in gold}
    spare = [example for example in unlabelled_examples(data) if not is_held_out(example) and example.text not in known]
    names = [example.forms[first:stop] for example in gold + spare for first, stop in names_in(example.forms)]
    names = list(map(list, dict.fromkeys(map(tuple, rng.sample(names, len(names))))))[:_NAMES_TO_SWAP_IN]
    counts = {one.path: one.variants for one in SETS} | {origin: count for origin, (count, _) in ORIGINS.items()}
    groups = defaultdict(list)
    for example in gold + spare:
        groups[example.lang, example.origin].append(example.forms)
    with ProcessPoolExecutor() as workers:
        jobs = []
        for (lang, origin), texts in groups.items():
            name = f"{lang}-{origin.replace('/', '-')}.txt"
            write_shard(work / "pool" / name, texts)
            jobs.append(workers.submit(_write_variants, work, name, counts[origin], names))
        examples = _with_retyped(gold, rng) + ordinary_posts(spare)
        for lang in LANGUAGES:
            if own := [example for example in examples if example.lang == lang]:
                _write_gold(work / "gold" / f"{lang}-all.txt", own)
        for job in jobs:
            job.result()


def _write_variants(work: Path, name: str, count: int, names: list[list[str]]) -> None:
    write_shard(work / "gapped" / name, variants(read_shard(work / "pool" / name), count, names, seed=name))


def _with_retyped(gold: list[Example], rng: random.Random) -> list[Example]:
    examples = list(gold)
    for at in range(0, len(gold), _RETYPED_EVERY):
        examples[at] = replace(gold[at], repeats=gold[at].repeats * 0.6)
        examples.append(retyped(examples[at], rng))
    return examples


def _write_gold(path: Path, examples: list[Example]) -> None:
    messages = empty_goals(len(examples), MESSAGE_HEADS)
    words = empty_goals(sum(len(example.forms) for example in examples), WORD_HEADS)
    log_priors = np.zeros((len(examples), len(SENTIMENTS)), np.float32)
    first_word = 0
    for row, example in enumerate(examples):
        # Where labels overlap, the surest is written last.
        for target in sorted(example.targets, key=lambda target: target.weight):
            if target.words is None:
                put_goal(messages, row, target)
            else:
                put_goal(words, first_word + target.words, target)
            if target.head == "sentiment":
                log_priors[row] = 0 if target.log_prior is None else target.log_prior
        first_word += len(example.forms)
    repeats = np.array([example.repeats for example in examples], np.float32)
    arrays = {"messages": messages, "words": words, "log_priors": log_priors, "repeats": repeats}
    write_whole(path.with_suffix(".safetensors"), save(arrays))
    write_shard(path, (example.forms for example in examples))
