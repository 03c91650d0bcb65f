"""Loads a BERT or RoBERTa checkpoint, by hub name or from a folder, as a starting point."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, normalizers
from torch import Tensor

from hubbub.text.pieces import MAX_TOKENS, Pieces

_LAYER_PARTS = {
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "down_norm": "output.LayerNorm",
}
_SPECIAL_PIECES = 4
_LAST_LATIN = 0x17F

Weights = dict[str, Tensor]


def load_pretrained(name: str) -> tuple[Weights, Tokenizer]:
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    folder = Path(name if Path(name).is_dir() else snapshot_download(name, allow_patterns=files))
    config = json.loads((folder / "config.json").read_text())
    source = {
        key.removeprefix("roberta.").removeprefix("bert."): value.float()
        for key, value in load_file(folder / "model.safetensors").items()
    }
    first_position = 0 if config["model_type"] == "bert" else 2
    positions = source["embeddings.position_embeddings.weight"][first_position:][:MAX_TOKENS]
    weights = {
        "pieces.weight": source["embeddings.word_embeddings.weight"],
        "positions": positions + source["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        weights[f"norm.{kind}"] = source[f"embeddings.LayerNorm.{kind}"]
        for index in range(config["num_hidden_layers"]):
            theirs, ours = f"encoder.layer.{index}", f"layers.{index}"
            parts = [source[f"{theirs}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            weights[f"{ours}.qkv.{kind}"] = torch.cat(parts)
            for part, their_part in _LAYER_PARTS.items():
                weights[f"{ours}.{part}.{kind}"] = source[f"{theirs}.{their_part}.{kind}"]
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    return weights, tokenizer


def cut_vocabulary(
    weights: Weights, tokenizer: Tokenizer, forms: Iterable[str], size: int
) -> tuple[Weights, Tokenizer]:
    """Keeps Latin letters, emoji and the pieces that our texts use most."""
    vocabulary = [(piece, score) for piece, score in json.loads(tokenizer.to_str())["model"]["vocab"]]
    pieces = Pieces(_unigram(vocabulary))
    uses: Counter[int] = Counter()
    for form, count in Counter(forms).items():
        for piece_id in pieces.of_word(form):
            uses[piece_id] += count

    def rank(index: int) -> tuple[bool, float]:
        piece, score = vocabulary[index]
        essential = len(piece) == 1 and not _LAST_LATIN < ord(piece) < 0x2600 and not piece.isalpha()
        essential |= len(piece) == 1 and ord(piece) <= _LAST_LATIN
        return index < _SPECIAL_PIECES or essential, uses[index] + score / 100

    kept = sorted(sorted(range(len(vocabulary)), key=rank, reverse=True)[:size])
    return weights | {"pieces.weight": weights["pieces.weight"][kept]}, _unigram([vocabulary[i] for i in kept])


def _unigram(vocabulary: list[tuple[str, float]]) -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=3))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Replace(" ", "▁")])
    return tokenizer
