"""Adapts sentiment to a user's labels: a linear correction on the frozen encoder's output."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_hexdigest

from hubbub.text.heads import MESSAGE_HEADS, SENTIMENTS
from hubbub.text.model import Floats, Output

_SENTIMENT = MESSAGE_HEADS["sentiment"]
_FOLDS = 5
_PENALTIES = (300.0, 100.0, 30.0, 10.0, 3.0)
Integers = NDArray[np.int64]


def features(output: Output) -> Floats:
    """The model's own log probabilities, a constant, and the encoder's mean state."""
    return np.concatenate([np.log(output.message[_SENTIMENT] + 1e-6), [3.0], output.mean]).astype(np.float32)


@dataclass
class Tuning:
    weights: Floats

    @staticmethod
    def path(folder: Path, model_name: str) -> Path:
        """A correction fits one encoder only, so the file carries that model's name."""
        return folder / "model" / f"{model_name}.tuning.npy"

    @property
    def name(self) -> str:
        return f"tuned-{xxh32_hexdigest(self.weights.tobytes())}"

    def probabilities(self, rows: Floats) -> Floats:
        logits = rows[..., : len(SENTIMENTS)] + rows @ self.weights
        odds = np.exp(logits - logits.max(-1, keepdims=True))
        probabilities: Floats = odds / odds.sum(-1, keepdims=True)
        return probabilities

    def __call__(self, forms: list[str], output: Output) -> Output:
        message = output.message.copy()
        message[_SENTIMENT] = self.probabilities(features(output))
        return output._replace(message=message)


def fit_tuning(rows: Floats, labels: Integers) -> tuple[Tuning, Integers]:
    """The correction, and each row's label as predicted by one that did not see that row."""
    trials = [(penalty, _held_out(rows, labels, penalty)) for penalty in _PENALTIES]
    penalty, predicted = max(trials, key=lambda trial: np.log(trial[1][np.arange(len(labels)), labels] + 1e-9).sum())
    return _fit(rows, labels, penalty), predicted.argmax(1)


def _held_out(rows: Floats, labels: Integers, penalty: float) -> Floats:
    fold_of = np.random.default_rng(0).permutation(len(labels)) % _FOLDS
    predicted = np.zeros((len(labels), len(SENTIMENTS)), np.float32)
    for fold in range(_FOLDS):
        seen = fold_of != fold
        predicted[~seen] = _fit(rows[seen], labels[seen], penalty).probabilities(rows[~seen])
    return predicted


def _fit(rows: Floats, labels: Integers, penalty: float) -> Tuning:
    from scipy.optimize import minimize

    wanted = np.eye(len(SENTIMENTS))[labels]
    shape = (rows.shape[1], len(SENTIMENTS))

    def loss(flat: Floats) -> tuple[float, Floats]:
        probabilities = Tuning(flat.reshape(shape)).probabilities(rows)
        gradient = (rows.T @ (probabilities - wanted)).ravel() + penalty * flat
        return float(penalty * flat @ flat / 2 - (wanted * np.log(probabilities + 1e-12)).sum()), gradient

    best = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 100})
    return Tuning(best.x.reshape(shape).astype(np.float32))
