"""Has a pretrained masked language model fill the gaps in the variants, which then join the pool."""

import logging
import random
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from training.batches import DEVICE, encode_shards
from training.labelling import FILLED
from training.network import Network
from training.pretrained import load_weights
from training.shards import read_shard, write_shard
from training.variants import GAP, carelessly_typed

log = logging.getLogger(__name__)
_CANDIDATES = 60
_TEMPERATURE = 1.3
# How a Unigram and a byte-level vocabulary mark the start of a word.
_SPACES = "▁Ġ"


@torch.no_grad()
def fill(base: str, shards: list[Path], pool: Path, batch_tokens: int) -> None:
    torch.manual_seed(1)
    rng = random.Random(1)
    weights, tokenizer = load_weights(base)
    network = Network(weights, []).for_speed()
    whole = sorted((at, " " + piece[1:]) for piece, at in tokenizer.get_vocab().items() if _is_word(piece))
    ids, forms_of = [at for at, _ in whole], [form for _, form in whole]
    own = {name: value.to(network.pieces.weight) for name, value in weights.items() if name.startswith("filler")}
    table, biases = network.pieces.weight[ids], own["filler.bias"][ids]
    shards = [shard for shard in shards if not (pool / f"{shard.stem}{FILLED}.txt").exists()]
    for shard, corpus in zip(shards, encode_shards(shards, tokenizer), strict=True):
        chosen = torch.zeros(len(corpus.firsts), dtype=torch.int64, device=DEVICE)
        for batch in corpus.batches(np.arange(len(corpus.lengths)), batch_tokens):
            is_gap = batch.ids.flatten()[batch.word_slots] == tokenizer.token_to_id(GAP)
            states = network.states(batch)[0][-1].flatten(0, 1)[batch.word_slots[is_gap]]
            states = functional.gelu(functional.linear(states, own["filler.dense.weight"], own["filler.dense.bias"]))
            gain, bias = own["filler.layer_norm.weight"], own["filler.layer_norm.bias"]
            best = functional.linear(functional.layer_norm(states, gain.shape, gain, bias), table, biases)
            best = best.topk(_CANDIDATES)
            drawn = (best.values.float() / _TEMPERATURE).softmax(-1).multinomial(1)
            chosen[batch.words[is_gap]] = best.indices.gather(1, drawn)[:, 0]
        choices = iter(chosen.tolist())
        texts = (
            [forms_of[choice] if form == GAP else form for form, choice in zip(forms, choices, strict=False)]
            for forms in read_shard(shard)
        )
        write_shard(pool / f"{shard.stem}{FILLED}.txt", (carelessly_typed(forms, rng) for forms in texts))
        log.info("filled %s", shard.stem)


def _is_word(piece: str) -> bool:
    """In a byte-level vocabulary, letters outside ASCII stand for bytes."""
    return piece[0] in _SPACES and piece[1:].isalpha() and (piece[0] == "▁" or piece[1:].isascii())
