"""What a network should output, and the loss against that.

A row of goals has every head's columns, then one weight for each head. A head's columns hold a distribution or,
where they sum to more than one, the classes that are allowed.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hubbub.text.heads import HEADS, MESSAGE_HEADS, WORD_HEADS, Heads, width
from training.examples import Target

_SMOOTHED, _SMOOTHING = ("sentiment", "irony", "complaint", "polarity"), 0.04
_WEIGHT_COLUMNS = {head: width(own) + at for own in (MESSAGE_HEADS, WORD_HEADS) for at, head in enumerate(own)}


@dataclass
class Goals:
    messages: Tensor
    words: Tensor
    # For each text: its expected number of times in one pass, and what is added to its sentiment logits.
    repeats: Tensor
    log_priors: Tensor
    # The goals are distributions at this temperature.
    temperature: float = 1.0


def empty_goals(rows: int, heads: Heads) -> NDArray[np.float16]:
    return np.zeros((rows, width(heads) + len(heads)), np.float16)


def put_goal(goals: NDArray[np.float16], rows: Any, target: Target) -> None:
    values = target.values
    if target.head in _SMOOTHED and values[0].sum() < 1.5:
        values = values * (1 - _SMOOTHING) + _SMOOTHING / values.shape[1]
    goals[rows, HEADS[target.head]] = values
    goals[rows, _WEIGHT_COLUMNS[target.head]] = target.weight


@cache
def _membership(is_message: bool, device: torch.device) -> Tensor:
    """One row for each column, with a 1 for its head."""
    heads = MESSAGE_HEADS if is_message else WORD_HEADS
    return torch.block_diag(*(torch.ones(columns.stop - columns.start, 1) for columns in heads.values())).to(device)


def log_probabilities(logits: Tensor) -> Tensor:
    members = _membership(logits.shape[-1] == width(MESSAGE_HEADS), logits.device)
    shifted = logits - logits.detach().amax(-1, keepdim=True)
    return shifted - (shifted.exp() @ members + 1e-30).log() @ members.T


def head_losses(logits: Tensor, goals: Tensor) -> Tensor:
    """For each exit and head, the weighted sum of the rows' divergences from their goals."""
    members = _membership(logits.shape[-1] == width(MESSAGE_HEADS), logits.device)
    values, weights = goals.float().split(list(members.shape), -1)
    log_p = log_probabilities(logits)
    # Among allowed classes the network's own belief is the goal: the gradient of their summed probability.
    believed = (log_p.detach().exp() + 1e-9) * values
    believed = believed / (believed @ members @ members.T + 1e-30)
    goal = torch.where(values @ members @ members.T > 1.5, believed, values)
    return ((torch.xlogy(goal, goal) - goal * log_p) @ members * weights).sum(-2)
