"""The texts that came without labels."""

import zlib
from dataclasses import replace
from pathlib import Path

from benchmarks.labelled import read_rows
from training.examples import Example, message_target
from training.gold import NO
from training.sets import ORIGINS, UNLABELLED


def unlabelled_examples(data: Path) -> list[Example]:
    examples = [Example.of(row["text"], row["lang"], row["origin"]) for row in read_rows(data, UNLABELLED, "train")]
    return [example for example in examples if example.words]


def is_held_out(example: Example) -> bool:
    """A third of the stream's posts are kept for setting the irony threshold."""
    return example.origin == "stream" and zlib.crc32(example.text.encode()) % 3 == 0


def ordinary_posts(unlabelled: list[Example]) -> list[Example]:
    """Few real posts are ironic, so all of them serve as weak examples of no irony, as do their first words alone."""
    sincere = [message_target("irony", NO, 0.3)]
    posts = [
        replace(example, repeats=repeats * (1 if example.lang == "en" else 3), targets=sincere)
        for example in unlabelled
        if (repeats := ORIGINS[example.origin][1])
    ]
    return posts + [replace(post, forms=post.forms[: 1 + at % 3], repeats=0.04) for at, post in enumerate(posts)]
