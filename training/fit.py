"""The training loop for teachers and students. A stopped run resumes from its last checkpoint."""

import copy
import logging
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor

from hubbub.text.heads import HEADS, MESSAGE_HEADS
from training.batches import DEVICE, Batch, Corpus
from training.goals import Goals, head_losses
from training.network import Network

log = logging.getLogger(__name__)
_CHECKPOINT_SECONDS = 240
_REPORTS = 20
_HEAD_RATE = 5e-4
# The early exits together weigh this much against the last layer.
_EARLY_WEIGHT = 0.6
# Pretrained encoders have a few huge activations. The range closes on the int8 grid over this share of the steps.
_FIRST_SLACK, _CLOSING = 5.0, 0.3


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_tokens: int
    rate: float
    on_grid: bool
    seed: int

    def factor(self, step: int) -> float:
        return min((step + 1) / min(300, self.steps * 0.08), 1.0, (1 - step / self.steps) / 0.8)

    def slack(self, step: int) -> Tensor | None:
        left = max(0.0, 1 - step / (self.steps * _CLOSING))
        return torch.full((), _FIRST_SLACK**left, device=DEVICE) if self.on_grid else None


def fit(network: Network, corpus: Corpus, goals: Goals, schedule: Schedule, run: Path) -> None:
    """Steps run on a fast twin of the network, which keeps the exact weights."""
    optimizer = _optimizer(network, schedule.rate)
    checkpoint = run / "checkpoint.pt"
    done = _resume(network, optimizer, checkpoint)
    twin = copy.deepcopy(network).for_speed()
    exact, rounded = list[Tensor](network.parameters()), list[Tensor](twin.parameters())
    gradients = [torch.zeros_like(weight) for weight in exact]
    for weight, gradient in zip(exact, gradients, strict=True):
        weight.grad = gradient
    early = len(network.exits) - 1
    exit_weights = torch.tensor([_EARLY_WEIGHT / max(1, early)] * early + [1.0], device=DEVICE)
    batches = corpus.endless_batches(goals.repeats.cpu().numpy(), schedule.batch_tokens, schedule.seed)
    recent, saved_at = [], time.monotonic()
    for step, batch in enumerate(islice(batches, done, schedule.steps), done):
        losses = _losses(twin, batch, goals, schedule.slack(step)) / len(batch.texts)
        torch._foreach_copy_(gradients, torch.autograd.grad(losses.sum(1) @ exit_weights, rounded))
        torch.nn.utils.clip_grad_norm_(exact, 2.0)
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * schedule.factor(step)
        optimizer.step()
        with torch.no_grad():
            torch._foreach_copy_(rounded, exact)
        recent.append(losses[-1].detach())
        if len(recent) >= schedule.steps / _REPORTS:
            means = zip(HEADS, torch.stack(recent).mean(0).tolist(), strict=True)
            log.info("step %d: %s", step + 1, " ".join(f"{head} {mean:.4f}" for head, mean in means))
            recent = []
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            run.mkdir(parents=True, exist_ok=True)
            torch.save((network.state_dict(), optimizer.state_dict(), step + 1), run / "partial")
            (run / "partial").replace(checkpoint)
            saved_at = time.monotonic()


def _losses(network: Network, batch: Batch, goals: Goals, slack: Tensor | None) -> Tensor:
    messages, words = (logits / goals.temperature for logits in network(batch, slack))
    messages[..., MESSAGE_HEADS["sentiment"]] += goals.log_priors[batch.texts]
    return torch.cat(
        [head_losses(messages, goals.messages[batch.texts]), head_losses(words, goals.words[batch.words])], 1
    )


def _optimizer(network: Network, rate: float) -> torch.optim.Optimizer:
    depth = len(network.layers)
    # Lower layers move less: they hold most of what aligns the three languages.
    groups = [
        {"params": list(layer.parameters()), "peak": rate * (0.55 + 0.45 * index / depth)}
        for index, layer in enumerate(network.layers, 1)
    ]
    embedding = [network.pieces.weight, network.positions.weight, *network.norm.parameters()]
    groups.append({"params": embedding, "peak": rate / 2})
    groups.append({"params": list(network.exits.parameters()), "peak": _HEAD_RATE})
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-7, weight_decay=0.01, fused=True)


def _resume(network: Network, optimizer: torch.optim.Optimizer, checkpoint: Path) -> int:
    if not checkpoint.exists():
        return 0
    weights, state, step = torch.load(checkpoint, map_location=DEVICE)
    network.load_state_dict(weights)
    optimizer.load_state_dict(state)
    return int(step)
