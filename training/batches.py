"""Groups examples of like length into tensors, and scores the network's outputs against them."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from torch import Tensor

from hubbub.text.heads import HEADS, MESSAGE_HEADS
from hubbub.text.pieces import Pieces
from training.augment import augment
from training.examples import Example

_SORTED_TOGETHER = 2_500
_LABEL_SMOOTHING = 0.04


@dataclass
class Encoded:
    example: Example
    ids: list[int]
    firsts: list[int]


Batch = list[Encoded]


def by_length(examples: list[Example], pieces: Pieces, tokens: int) -> list[Batch]:
    encoded = [Encoded(example, *pieces.encode(example.forms)) for example in examples]
    batches: list[Batch] = [[]]
    for item in sorted(encoded, key=lambda item: len(item.ids)):
        if batches[-1] and (len(batches[-1]) + 1) * len(item.ids) > tokens:
            batches.append([])
        batches[-1].append(item)
    return [batch for batch in batches if batch]


def training_batches(examples: list[Example], pieces: Pieces, tokens: int, seed: int) -> Iterator[Batch]:
    """An endless, repeatable stream. A row with `repeats` 0.5 comes in every second pass."""
    rng = random.Random(seed)
    phases = [rng.random() for _ in examples]
    for number in count():
        chosen = [
            example
            for example, phase in zip(examples, phases, strict=True)
            for _ in range(int(phase + (number + 1) * example.repeats) - int(phase + number * example.repeats))
        ]
        rng.shuffle(chosen)
        for start in range(0, len(chosen), _SORTED_TOGETHER):
            augmented = [augment(example, rng) for example in chosen[start : start + _SORTED_TOGETHER]]
            batches = by_length(augmented, pieces, tokens)
            rng.shuffle(batches)
            yield from batches


def inputs(batch: Batch, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    width = max(len(item.ids) for item in batch)
    ids = torch.tensor([item.ids + [0] * (width - len(item.ids)) for item in batch])
    mask = torch.arange(width) < torch.tensor([len(item.ids) for item in batch])[:, None]
    firsts = torch.tensor([row * width + first for row, item in enumerate(batch) for first in item.firsts])
    return ids.to(device), mask.to(device), firsts.to(device)


def targets(batch: Batch, device: torch.device) -> dict[str, list[Tensor]]:
    """For each head: the output rows that have a label, their values, weights and log priors."""
    parts = defaultdict(list)
    first_word = 0
    for row, item in enumerate(batch):
        for target in item.example.targets:
            if target.words is None:
                rows, values = np.array([row]), target.values
            else:
                fits = target.words < len(item.firsts)
                rows, values = target.words[fits] + first_word, target.values[fits]
            prior = np.zeros_like(values) + (0 if target.log_prior is None else target.log_prior)
            parts[target.head].append((rows, values, np.full(len(rows), target.weight, np.float32), prior))
        first_word += len(item.firsts)
    return {
        head: [torch.from_numpy(np.concatenate(column)).to(device) for column in zip(*labels, strict=True)]
        for head, labels in parts.items()
    }


def head_losses(message: Tensor, word: Tensor, wanted: dict[str, list[Tensor]]) -> dict[str, Tensor]:
    losses = {}
    for head, (rows, values, weights, log_prior) in wanted.items():
        logits = (message if head in MESSAGE_HEADS else word)[rows, HEADS[head]]
        log_p = (logits + log_prior).log_softmax(-1)
        # Among allowed classes the network's own belief is the target: the gradient of their summed probability.
        believed = log_p.detach().masked_fill(values == 0, -1e4).softmax(-1)
        goal = torch.where(values.sum(-1, keepdim=True) > 1.5, believed, values)
        if head in ("sentiment", "irony", "complaint", "polarity"):
            goal = goal * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / goal.shape[1]
        losses[head] = -((goal * log_p).sum(-1) * weights).sum()
    return losses
