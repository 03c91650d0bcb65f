"""Real sentences and posts for the model-labelled samples, each known by a hash of its text."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from hubbub.signal import Signal
from hubbub.sources.files import read_paths
from hubbub.sources.options import ReadOptions
from hubbub.text.reading import Reading

LABELS = Path(__file__).parent / "labels"


def text_hash(text: str) -> str:
    return xxh3_64_hexdigest(" ".join(text.split()).encode())[:12]


def signals(*paths: Path) -> Iterator[Signal]:
    records = read_paths(list(map(str, paths)), ReadOptions())
    return (record for record in records if isinstance(record, Signal))


def stories(data: Path) -> Iterator[Signal]:
    articles = data / "corpora/articles"
    return signals(articles / "reuters-financial", articles / "bbc-business.tar.gz")


def is_held_out(text: str) -> bool:
    """Rules are tuned on the other half alone."""
    return xxh3_64_intdigest(text.encode()) % 2 == 1


def sentences(story: Signal) -> list[str]:
    reading = Reading.of(story.text, None)
    body = [story.text[slice(*reading.offsets(first, stop))] for first, stop, _ in reading.sentences]
    return [story.title, *body]


@dataclass
class Score:
    right: int = 0
    predicted: int = 0
    found: int = 0
    wanted: int = 0

    def add(self, predicted: list, wanted: list, agree: Callable[[Any, Any], bool] = operator.eq) -> None:
        self.predicted += len(predicted)
        self.wanted += len(wanted)
        self.right += sum(any(agree(one, other) for other in wanted) for one in predicted)
        self.found += sum(any(agree(one, other) for one in predicted) for other in wanted)

    @property
    def precision(self) -> float:
        return 100 * self.right / (self.predicted or 1)

    @property
    def recall(self) -> float:
        return 100 * self.found / (self.wanted or 1)


def print_scores(scores: dict[tuple[str, str], Score]) -> None:
    print("| Set | Label | Examples | Found | Precision | Recall |\n|---|---|---|---|---|---|")
    for (name, label), score in scores.items():
        cells = f"{score.wanted} | {score.predicted} | {score.precision:.0f} | {score.recall:.0f}"
        print(f"| {name} | {label} | {cells} |")
