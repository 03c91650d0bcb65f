"""A BERT encoder with hubbub's heads."""

import re
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hubbub.text.heads import MESSAGE_HEADS, WORD_HEADS, Heads, width
from hubbub.text.pieces import MAX_TOKENS
from training.batches import DEVICE, Batch

NORM_EPSILON = 1e-12
Weights = dict[str, Tensor]
torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every mask's shape


class Grid(NamedTuple):
    """The 256 values that a linear layer's input can take in the int8 model."""

    step: float
    zero: int


# Fixed, so that a text's labels cannot depend on the other texts of its batch. The student learns to live on them.
GRIDS = {
    "qkv": Grid(1 / 16, 128),
    "mix": Grid(1 / 32, 128),
    "up": Grid(1 / 8, 128),
    "down": Grid(1 / 16, 4),
    "hidden": Grid(1 / 32, 128),
    "out": Grid(1 / 32, 8),
}


def attention_heads(size: int) -> int:
    return max(12, size // 64)


def exit_depths(weights: Weights) -> list[int]:
    return sorted({int(match[1]) for name in weights if (match := re.match(r"exits\.(\d+)", name))})


class Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int, grid: str) -> None:
        super().__init__(inputs, outputs)
        self._step, self._zero = GRIDS[grid]

    def forward(self, states: Tensor, slack: Tensor | None = None) -> Tensor:
        """With `slack`, the input is rounded to the grid, and held within that many times the grid's range."""
        if slack is not None:
            held = states.clamp(-self._zero * self._step * slack, (255 - self._zero) * self._step * slack)
            states = held + ((held / self._step).round() * self._step - held).detach()
        return functional.linear(states, self.weight, self.bias)


def _attend(query: Tensor, key: Tensor, value: Tensor, barriers: Tensor) -> Tensor:
    if query.is_cuda:
        return functional.scaled_dot_product_attention(query, key, value, barriers)
    # On a CPU, the fused kernel's backward pass is slow.
    weights: Tensor = (query * query.shape[-1] ** -0.5 @ key.transpose(-1, -2) + barriers).softmax(-1)
    return weights @ value


class Layer(nn.Module):
    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.qkv, self.mix = Linear(size, 3 * size, "qkv"), Linear(size, size, "mix")
        self.up, self.down = Linear(size, 4 * size, "up"), Linear(4 * size, size, "down")
        self.mix_norm, self.down_norm = nn.LayerNorm(size, NORM_EPSILON), nn.LayerNorm(size, NORM_EPSILON)
        self.drop = nn.Dropout(dropout)

    def forward(self, states: Tensor, barriers: Tensor, slack: Tensor | None) -> Tensor:
        rows, tokens, size = states.shape
        parts = self.qkv(states, slack).view(rows, tokens, 3, attention_heads(size), -1)
        query, key, value = parts.permute(2, 0, 3, 1, 4)
        attended = _attend(query, key, value, barriers).transpose(1, 2).flatten(2)
        states = self.mix_norm(states + self.drop(self.mix(attended, slack)))
        widened = functional.gelu(self.up(states, slack))
        result: Tensor = self.down_norm(states + self.drop(self.down(widened, slack)))
        return result


class Head(nn.Module):
    def __init__(self, size: int, heads: Heads) -> None:
        super().__init__()
        self.hidden, self.out = Linear(size, size, "hidden"), Linear(size, width(heads), "out")

    def forward(self, states: Tensor, slack: Tensor | None) -> Tensor:
        logits: Tensor = self.out(functional.gelu(self.hidden(states, slack)), slack)
        return logits.float()


class Exit(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.message, self.word = Head(size, MESSAGE_HEADS), Head(size, WORD_HEADS)

    def forward(self, states: Tensor, shares: Tensor, batch: Batch, slack: Tensor | None) -> tuple[Tensor, Tensor]:
        means = (shares @ states).flatten(0, 1).index_select(0, batch.text_slots)
        return self.message(means, slack), self.word(states.flatten(0, 1).index_select(0, batch.word_slots), slack)


class Network(nn.Module):
    def __init__(self, weights: Weights, early_exits: list[int], dropout: float = 0.0) -> None:
        """Takes its shape from the weights. Heads that they lack start at random."""
        super().__init__()
        vocabulary, size = weights["pieces.weight"].shape
        depth = sum(name.endswith("qkv.weight") for name in weights)
        with DEVICE:
            self.pieces, self.positions = nn.Embedding(vocabulary, size), nn.Embedding(MAX_TOKENS, size)
            self.norm = nn.LayerNorm(size, NORM_EPSILON)
            self.layers = nn.ModuleList(Layer(size, dropout) for _ in range(depth))
            self.exits = nn.ModuleDict({str(at): Exit(size) for at in sorted({*early_exits, depth})})
        self.load_state_dict(weights, strict=False)

    def for_speed(self) -> "Network":
        """In bf16 where the processor has the instructions, and compiled on a GPU."""
        if DEVICE.type == "cuda":
            for layer in self.layers:
                layer.compile(dynamic=False)
        return self.bfloat16() if DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported() else self

    def states(self, batch: Batch, slack: Tensor | None = None) -> tuple[list[Tensor], Tensor]:
        """The states at each exit, and each token's share in the mean of its text."""
        states = self.norm(self.pieces(batch.ids) + self.positions(batch.positions))
        text_of = (batch.positions == 0).cumsum(1)
        together = (text_of[:, :, None] == text_of[:, None, :]).to(states.dtype)
        barriers = (together[:, None] - 1) * 1e4
        at_exits = []
        for depth, layer in enumerate(self.layers, 1):
            states = layer(states, barriers, slack)
            if str(depth) in self.exits:
                at_exits.append(states)
        return at_exits, together / together.sum(-1, keepdim=True)

    def forward(self, batch: Batch, slack: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Message logits and word logits, each with one layer for each exit."""
        at_exits, shares = self.states(batch, slack)
        outputs = [own(states, shares, batch, slack) for own, states in zip(self.exits.values(), at_exits, strict=True)]
        messages, words = zip(*outputs, strict=True)
        return torch.stack(messages), torch.stack(words)
