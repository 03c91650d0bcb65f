"""Teachers' labels for the pool. They are stored for each word, so that tokenizers need not agree."""

import logging
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from hubbub.text.heads import MESSAGE_HEADS, SENTIMENTS, WORD_HEADS, width
from training.batches import DEVICE, Corpus, encode_shards
from training.goals import Goals, log_probabilities
from training.network import Network
from training.pretrained import load_weights
from training.shards import write_whole

log = logging.getLogger(__name__)
FILLED = "-filled"
# Above 1, so that the student also learns which wrong answers come close.
_TEMPERATURE = 1.5
_WEIGHTS = {"sentiment": 1.6, "irony": 0.7, "complaint": 0.35, "language": 0.1}
_WEIGHTS |= {"entity": 0.3, "aspect": 0.25, "opinion": 0.05, "polarity": 0.5, "word_class": 0.025}
_REAL_REPEATS = 2.0


def _labels_of(teacher: Path, shard: Path) -> Path:
    return teacher / "labels" / f"{shard.stem}.safetensors"


def label(teacher: Path, shards: list[Path], batch_tokens: int) -> None:
    weights, tokenizer = load_weights(str(teacher))
    network = Network(weights, []).for_speed()
    shards = [shard for shard in shards if not _labels_of(teacher, shard).exists()]
    for shard, corpus in zip(shards, encode_shards(shards, tokenizer), strict=True):
        messages, words = _predict(network, corpus, batch_tokens)
        write_whole(_labels_of(teacher, shard), save({"messages": messages, "words": words}))
        log.info("labelled %s", shard.stem)


@torch.no_grad()
def _predict(network: Network, corpus: Corpus, batch_tokens: int) -> tuple[Tensor, Tensor]:
    """The last layer's logits. Those of a word that did not fit are NaN."""
    messages, words = (
        torch.full((rows, width(heads)), torch.nan, dtype=torch.float16, device=DEVICE)
        for rows, heads in ((len(corpus.lengths), MESSAGE_HEADS), (len(corpus.firsts), WORD_HEADS))
    )
    for batch in corpus.batches(np.arange(len(corpus.lengths)), batch_tokens):
        messages[batch.texts], words[batch.words] = (logits[-1].half() for logits in network(batch))
    return messages, words


def labelled_shards(teachers: list[Path], shards: list[Path]) -> list[Path]:
    return [shard for shard in shards if any(_labels_of(teacher, shard).exists() for teacher in teachers)]


def soft_goals(teachers: list[Path], shards: list[Path]) -> Goals:
    """For each shard, the mean of the teachers that labelled it."""
    messages, words, repeats = [], [], []
    for shard in shards:
        paths = [_labels_of(teacher, shard) for teacher in teachers]
        labels = [load_file(path, str(DEVICE)) for path in paths if path.exists()]
        messages.append(_goals([own["messages"] for own in labels], list(MESSAGE_HEADS)))
        words.append(_goals([own["words"] for own in labels], list(WORD_HEADS)))
        repeats.append(torch.full((len(messages[-1]),), 1.0 if shard.stem.endswith(FILLED) else _REAL_REPEATS))
    log_priors = torch.zeros(sum(map(len, messages)), len(SENTIMENTS), device=DEVICE)
    return Goals(torch.cat(messages), torch.cat(words), torch.cat(repeats), log_priors, _TEMPERATURE)


def _goals(logits: list[Tensor], heads: list[str]) -> Tensor:
    mean = log_probabilities(torch.stack(logits).float() / _TEMPERATURE).exp().nanmean(0)
    weights = torch.tensor([_WEIGHTS[head] for head in heads], device=DEVICE) * mean[:, :1].isfinite()
    if "polarity" in heads:
        # Polarity matters on names, topics and opinions, which are also the words that teachers learnt it on.
        inside = {head: 1 - mean[:, WORD_HEADS[head].start] for head in ("entity", "aspect", "opinion")}
        matters = 0.03 + inside["entity"] + inside["aspect"] + 0.25 * inside["opinion"]
        weights[:, heads.index("polarity")] *= matters.clamp(max=1)
    return torch.cat([mean, weights], 1).nan_to_num().half()
