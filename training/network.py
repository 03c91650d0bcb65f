"""A BERT encoder with hubbub's heads, written for fast training on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hubbub.text.heads import EXIT_LAYER, MESSAGE_HEADS, WORD_HEADS
from hubbub.text.pieces import MAX_TOKENS

ATTENTION_HEADS = 12
NORM_EPSILON = 1e-12


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.mix_norm = nn.LayerNorm(width, NORM_EPSILON)
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(4 * width, width)
        self.down_norm = nn.LayerNorm(width, NORM_EPSILON)

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        texts, tokens, width = states.shape
        query, key, value = self.qkv(states).view(texts, tokens, 3, ATTENTION_HEADS, -1).permute(2, 0, 3, 1, 4)
        # Spelt out, because the fused kernel's backward pass halves the speed on short bf16 texts.
        scores = (query * (width // ATTENTION_HEADS) ** -0.5) @ key.transpose(-1, -2) + padding
        attended = (scores.softmax(-1) @ value).transpose(1, 2).reshape(texts, tokens, width)
        states = self.mix_norm(states + self.mix(attended))
        result: Tensor = self.down_norm(states + self.down(functional.gelu(self.up(states))))
        return result


class Head(nn.Module):
    def __init__(self, width: int, columns: dict[str, slice]) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, width)
        self.out = nn.Linear(width, max(column.stop for column in columns.values()))

    def forward(self, states: Tensor) -> Tensor:
        logits: Tensor = self.out(functional.gelu(self.hidden(states)))
        return logits.float()


class Exit(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.message = Head(width, MESSAGE_HEADS)
        self.word = Head(width, WORD_HEADS)

    def forward(self, states: Tensor, mask: Tensor, firsts: Tensor) -> tuple[Tensor, Tensor]:
        mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return self.message(mean), self.word(states.flatten(0, 1)[firsts])


class Network(nn.Module):
    def __init__(self, vocabulary: int, width: int, depth: int) -> None:
        super().__init__()
        self.pieces = nn.Embedding(vocabulary, width, sparse=True)
        self.positions = nn.Parameter(torch.zeros(MAX_TOKENS, width))
        self.norm = nn.LayerNorm(width, NORM_EPSILON)
        self.layers = nn.ModuleList(Layer(width) for _ in range(depth))
        self.exits = nn.ModuleList([Exit(width), Exit(width)])

    @classmethod
    def shaped_like(cls, weights: dict[str, Tensor]) -> "Network":
        vocabulary, width = weights["pieces.weight"].shape
        network = cls(vocabulary, width, sum(name.endswith("qkv.weight") for name in weights))
        network.load_state_dict(weights, strict=False)
        return network

    def forward(self, ids: Tensor, mask: Tensor, firsts: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Message and word logits, at the early exit and at the last layer."""
        dtype = self.positions.dtype
        states = self.norm(self.pieces(ids).to(dtype) + self.positions[: ids.shape[1]])
        padding = (~mask).to(dtype)[:, None, None, :] * -1e4
        outputs = []
        for depth, layer in enumerate(self.layers, 1):
            states = layer(states, padding)
            if depth == EXIT_LAYER:
                outputs.append(self.exits[0](states, mask, firsts))
        return [*outputs, self.exits[1](states, mask, firsts)]
