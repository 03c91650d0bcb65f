"""Packs texts side by side into rows of one width, so that every batch has the same shape and little padding."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor

from hubbub.text.pieces import MAX_TOKENS, Pieces
from training.shards import read_shard

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
Integers = NDArray[np.int64]
_PACKED_TOGETHER = 50_000


class Batch(NamedTuple):
    """`texts` and `words` are indexes in the corpus; their `slots` are places in the flattened rows."""

    ids: Tensor
    positions: Tensor
    texts: Tensor
    text_slots: Tensor
    words: Tensor
    word_slots: Tensor


@dataclass
class Corpus:
    """Every text's ids end to end, and where in its text each word starts: -1 if the word did not fit."""

    ids: Integers
    lengths: Integers
    firsts: Integers
    word_counts: Integers

    @classmethod
    def joined(cls, parts: list["Corpus"]) -> "Corpus":
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in cls.__dataclass_fields__))

    @cached_property
    def _starts(self) -> tuple[Integers, Integers]:
        return self.lengths.cumsum() - self.lengths, self.word_counts.cumsum() - self.word_counts

    def batches(self, texts: Integers, tokens: int) -> Iterator[Batch]:
        rows = tokens // MAX_TOKENS
        for start in range(0, len(texts), _PACKED_TOGETHER):
            chosen = texts[start : start + _PACKED_TOGETHER]
            row_of, offsets = _pack(self.lengths[chosen])
            # Rows are dealt out like cards, since neighbouring rows hold texts of like length.
            batch_count = int(row_of.max()) // rows + 1
            batch_of, slots = row_of % batch_count, row_of // batch_count * MAX_TOKENS + offsets
            for own in np.split(batch_of.argsort(), np.bincount(batch_of).cumsum()[:-1]):
                yield self._batch(chosen[own], slots[own], rows)

    def endless_batches(self, repeats: NDArray[np.float32], tokens: int, seed: int) -> Iterator[Batch]:
        """A repeatable stream. A text with `repeats` 0.5 comes in every second pass."""
        rng = np.random.default_rng(seed)
        phases = rng.random(len(repeats))
        for number in count():
            times = (phases + (number + 1) * repeats).astype(int) - (phases + number * repeats).astype(int)
            yield from self.batches(rng.permutation(np.arange(len(repeats)).repeat(times)), tokens)

    def _batch(self, texts: Integers, slots: Integers, rows: int) -> Batch:
        lengths, word_counts = self.lengths[texts], self.word_counts[texts]
        token_starts, word_starts = (starts[texts] for starts in self._starts)
        ids, positions = np.zeros((2, rows, MAX_TOKENS), np.int64)
        places = _count_up(lengths)
        ids.flat[slots.repeat(lengths) + places] = self.ids[token_starts.repeat(lengths) + places]
        positions.flat[slots.repeat(lengths) + places] = places
        words = word_starts.repeat(word_counts) + _count_up(word_counts)
        fits = self.firsts[words] >= 0
        arrays = ids, positions, texts, slots, words[fits], (slots.repeat(word_counts) + self.firsts[words])[fits]
        return Batch(*(torch.from_numpy(array).to(DEVICE, non_blocking=True) for array in arrays))


def encode_shards(paths: list[Path], tokenizer: Tokenizer) -> Iterator[Corpus]:
    with ProcessPoolExecutor() as workers:
        yield from workers.map(_encode, paths, repeat(tokenizer.to_str()))


def _encode(path: Path, tokenizer: str) -> Corpus:
    pieces = Pieces(Tokenizer.from_str(tokenizer))
    columns: tuple[list[int], ...] = [], [], [], []
    for forms in read_shard(path):
        ids, firsts = pieces.encode(forms)
        firsts += [-1] * (len(forms) - len(firsts))
        for column, values in zip(columns, (ids, [len(ids)], firsts, [len(forms)]), strict=True):
            column.extend(values)
    return Corpus(*(np.array(column, np.int64) for column in columns))


def _count_up(counts: Integers) -> Integers:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)


def _pack(lengths: Integers) -> tuple[Integers, Integers]:
    """Each text's row and offset: the longest first, into the fullest row that has room."""
    order = np.argsort(-lengths, kind="stable")
    placed, spaces = [], list[tuple[int, int]]()
    for length in lengths[order].tolist():
        at = bisect_left(spaces, (length, 0))
        space, row = spaces.pop(at) if at < len(spaces) else (MAX_TOKENS, len(spaces))
        placed.append((row, MAX_TOKENS - space))
        insort(spaces, (space - length, row))
    rows, offsets = np.array(placed)[order.argsort()].T
    return rows, offsets
