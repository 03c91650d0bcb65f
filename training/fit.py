"""The training loop for teachers and students. A stopped run resumes from its last checkpoint."""

import copy
import logging
import time
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from hubbub.text.pieces import Pieces
from training.batches import head_losses, inputs, targets, training_batches
from training.examples import Example
from training.network import Network
from training.pretrained import Weights

log = logging.getLogger(__name__)
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_CHECKPOINT_SECONDS = 180
_HEAD_RATE = 1e-3


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_tokens: int
    rate: float
    # The rate holds until this share of the steps, then falls in a line to `final_rate` of itself.
    hold: float = 0.3
    final_rate: float = 0.0
    exit_weight: float = 0.5
    seed: int = 1

    def factor(self, step: int) -> float:
        falling = (1 - step / self.steps) / (1 - self.hold)
        warming = (step + 1) / min(120, self.steps * 0.08)
        return min(1.0, warming, self.final_rate + (1 - self.final_rate) * falling)


def load_run(run: Path) -> tuple[Weights, Tokenizer]:
    return load_file(run / "weights.safetensors"), Tokenizer.from_file(str(run / "tokenizer.json"))


def working_copy(network: Network) -> Network:
    """A bf16 twin where the processor has the instructions. It shares the float embedding table."""
    native = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    twin = copy.deepcopy(network).to(torch.bfloat16 if native else torch.float32)
    twin.pieces = network.pieces
    return twin


def fit(weights: Weights, tokenizer: Tokenizer, examples: list[Example], schedule: Schedule, run: Path) -> None:
    torch.manual_seed(schedule.seed)
    network = Network.shaped_like(weights).to(DEVICE)
    optimizers = _optimizers(network, schedule.rate)
    run.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(run / "tokenizer.json"))
    done = _resume(network, optimizers, run)
    twin = working_copy(network)
    pairs = [(a, b) for a, b in zip(network.parameters(), twin.parameters(), strict=True) if a is not b]
    batches = training_batches(examples, Pieces(tokenizer), schedule.batch_tokens, schedule.seed)
    totals: Counter[str] = Counter()
    saved_at = time.monotonic()
    for step, batch in enumerate(islice(batches, done, schedule.steps), done):
        wanted = targets(batch, DEVICE)
        early, final = (head_losses(*logits, wanted) for logits in twin(*inputs(batch, DEVICE)))
        loss = torch.stack([final[head] + schedule.exit_weight * early[head] for head in wanted]).sum()
        (loss * 32 / schedule.batch_tokens).backward()  # type: ignore[no-untyped-call]
        for exact, rounded in pairs:
            exact.grad, rounded.grad = None if rounded.grad is None else rounded.grad.float(), None
        torch.nn.utils.clip_grad_norm_([exact for exact, _ in pairs], 2.0)
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * schedule.factor(step)
            optimizer.step()
            optimizer.zero_grad()
        with torch.no_grad():
            for exact, rounded in pairs:
                rounded.copy_(exact)
        for head, value in final.items():
            totals[head] += value.item()
            totals[f"{head} weight"] += wanted[head][2].sum().item()
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS or step + 1 == schedule.steps:
            means = {head: round(totals[head] / totals[f"{head} weight"], 3) for head in sorted(final)}
            log.info("step %d of %d: %s", step + 1, schedule.steps, means)
            _save(network, optimizers, step + 1, run)
            totals, saved_at = Counter(), time.monotonic()


def _optimizers(network: Network, rate: float) -> list[torch.optim.Optimizer]:
    depth = len(network.layers)
    # Lower layers move less: they hold most of what aligns the three languages.
    groups = [
        {"params": list(layer.parameters()), "peak": rate * (0.55 + 0.45 * index / depth)}
        for index, layer in enumerate(network.layers, 1)
    ]
    groups.append({"params": [network.positions, *network.norm.parameters()], "peak": rate / 2})
    groups.append({"params": list(network.exits.parameters()), "peak": _HEAD_RATE})
    return [
        torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, weight_decay=0.01, fused=True),
        torch.optim.SparseAdam([{"params": [network.pieces.weight], "peak": rate}], eps=1e-6),
    ]


def _resume(network: Network, optimizers: list[torch.optim.Optimizer], run: Path) -> int:
    if not (run / "checkpoint.pt").exists():
        return 0
    checkpoint = torch.load(run / "checkpoint.pt", map_location=DEVICE)
    network.load_state_dict(checkpoint["network"])
    for optimizer, state in zip(optimizers, checkpoint["optimizers"], strict=True):
        optimizer.load_state_dict(state)
    return int(checkpoint["step"])


def _save(network: Network, optimizers: list[torch.optim.Optimizer], step: int, run: Path) -> None:
    partial = run / "partial"
    save_file(network.state_dict(), partial)
    partial.replace(run / "weights.safetensors")
    states = [optimizer.state_dict() for optimizer in optimizers]
    torch.save({"network": network.state_dict(), "optimizers": states, "step": step}, partial)
    partial.replace(run / "checkpoint.pt")
