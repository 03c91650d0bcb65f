"""Weights to start from: a BERT or RoBERTa checkpoint, an earlier run, or an exported model."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save
from tokenizers import Tokenizer, models, normalizers

from hubbub.text.model import BUNDLED
from hubbub.text.pieces import MAX_TOKENS, Pieces
from training.export import read_back
from training.network import Weights
from training.shards import write_whole
from training.variants import GAP

_LAYER_PARTS = {
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "down_norm": "output.LayerNorm",
}
_FILLER_PARTS = ("bias", "dense.weight", "dense.bias", "layer_norm.weight", "layer_norm.bias")
_SPECIAL_PIECES = 4
_LAST_LATIN = 0x17F


def is_finished(run: Path) -> bool:
    return (run / "weights.safetensors").exists()


def save_run(run: Path, weights: Weights, tokenizer: Tokenizer) -> None:
    write_whole(run / "tokenizer.json", tokenizer.to_str().encode())
    write_whole(run / "weights.safetensors", save(weights))
    (run / "checkpoint.pt").unlink(missing_ok=True)


def load_weights(name: str) -> tuple[Weights, Tokenizer]:
    folder = BUNDLED if name == "bundled" else Path(name)
    if (folder / "model.onnx").exists():
        weights = read_back(folder / "model.onnx")
    elif is_finished(folder):
        weights = load_file(folder / "weights.safetensors")
    else:
        return _load_checkpoint(name)
    return weights, Tokenizer.from_file(str(folder / "tokenizer.json"))


def _load_checkpoint(name: str) -> tuple[Weights, Tokenizer]:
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
        "positions.weight": positions + source["embeddings.token_type_embeddings.weight"][0],
    }
    for part in _FILLER_PARTS if "lm_head.bias" in source else ():
        weights[f"filler.{part}"] = source[f"lm_head.{part}"]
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
        return index < _SPECIAL_PIECES or piece == GAP or essential, uses[index] + score / 100

    kept = sorted(sorted(range(len(vocabulary)), key=rank, reverse=True)[:size])
    cut = {name: weights[name][kept] for name in ("pieces.weight", "filler.bias") if name in weights}
    return weights | cut, _unigram([vocabulary[index] for index in kept])


def _unigram(vocabulary: list[tuple[str, float]]) -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=3))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Replace(" ", "▁")])
    return tokenizer
