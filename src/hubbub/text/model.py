"""Runs the int8 model on passages of equal length together.

Its scales are fixed and nothing is padded, so no text's labels depend on another's.
"""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from hubbub.errors import HubbubError
from hubbub.text.heads import MESSAGE_HEADS, WORD_HEADS, Heads, width
from hubbub.text.pieces import Pieces

BUNDLED = Path(__file__).parent / "weights"
Floats = NDArray[np.float32]
# A passage's token ids, and the position of each word's first.
_Encoded = tuple[tuple[int, ...], tuple[int, ...]]
_GPU = "CUDAExecutionProvider"
# On a CPU, a larger batch outgrows the cache.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 400, 16_384
_REMEMBERED = 3000


class Calibration(msgspec.Struct):
    """Logits are multiplied by `scale`, then `bias` is added."""

    scale: float = 1.0
    bias: list[float] = []


class Manifest(msgspec.Struct):
    name: str
    # By head, for the last layer and for the early exit.
    full: dict[str, Calibration] = {}
    fast: dict[str, Calibration] = {}

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        return msgspec.json.decode((folder / "manifest.json").read_bytes(), type=cls)

    def write(self, folder: Path) -> None:
        (folder / "manifest.json").write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


class Output(NamedTuple):
    """Each head's probabilities, in the columns of `heads`, and the mean of the encoder's states."""

    message: Floats
    words: Floats
    mean: Floats


class Refinement(Protocol):
    """Changes some of the model's output, as a user's own tuning or model does."""

    @property
    def name(self) -> str: ...

    def __call__(self, forms: list[str], output: Output) -> Output: ...


class _Softmax:
    """Calibrates and normalises all heads of one output at once."""

    def __init__(self, heads: Heads, calibrations: dict[str, Calibration]) -> None:
        self._scale: Floats = np.ones(width(heads), np.float32)
        self._bias: Floats = np.zeros(width(heads), np.float32)
        self._starts = [columns.start for columns in heads.values()]
        self._head_of = np.zeros(width(heads), np.intp)
        for number, (head, columns) in enumerate(heads.items()):
            calibration = calibrations.get(head, Calibration())
            self._scale[columns], self._bias[columns] = calibration.scale, calibration.bias or 0
            self._head_of[columns] = number

    def __call__(self, logits: Floats) -> Floats:
        odds = np.exp(logits * self._scale + self._bias)
        return np.asarray(odds / np.add.reduceat(odds, self._starts, axis=1)[:, self._head_of], np.float32)


class Model:
    def __init__(self, folder: Path = BUNDLED, *, fast: bool = False, calibrated: bool = True) -> None:
        if not (folder / "model.onnx").exists():
            raise HubbubError(f"{folder} holds no model.onnx. Check `model` under [analysis] in hubbub.toml.")
        manifest = Manifest.read(folder)
        calibrations = (manifest.fast if fast else manifest.full) if calibrated else {}
        self.name = manifest.name + ("-fast" if fast else "")
        self.pieces = Pieces.load(folder / "tokenizer.json")
        self._message, self._words = _Softmax(MESSAGE_HEADS, calibrations), _Softmax(WORD_HEADS, calibrations)
        self._fast = np.array(fast)
        self._refinements: list[Refinement] = []
        self._session = _open_session(folder / "model.onnx")
        self._batch_tokens = _GPU_BATCH_TOKENS if _GPU in self._session.get_providers() else _CPU_BATCH_TOKENS
        # Reposts, and posts that differ only in their links and handles, have the same ids.
        self._recent: dict[_Encoded, Output] = {}

    def read(self, passages: list[list[str]]) -> list[Output]:
        """Reads as many of each passage's words as fit in one pass: `words` has a row for each of them."""
        encoded = [(tuple(ids), tuple(firsts)) for ids, firsts in map(self.pieces.encode, passages)]
        if len(self._recent) > _REMEMBERED:
            self._recent = {}
        known = self._recent
        for batch in self._batches({one for one in encoded if one not in known}):
            known.update(zip(batch, self._run(batch), strict=True))
        outputs = [known[one] for one in encoded]
        for refine in self._refinements:
            outputs = [refine(forms[: len(own.words)], own) for forms, own in zip(passages, outputs, strict=True)]
        return outputs

    def refine(self, refinement: Refinement) -> None:
        self._refinements.append(refinement)
        self.name += f"+{refinement.name}"

    def _batches(self, passages: set[_Encoded]) -> Iterator[list[_Encoded]]:
        for length, same_length in groupby(sorted(passages, key=_length), _length):
            group = list(same_length)
            count = 1 + len(group) * length // self._batch_tokens
            yield from (group[start::count] for start in range(count))

    def _run(self, batch: list[_Encoded]) -> Iterator[Output]:
        ids = np.array([ids for ids, _ in batch], np.int64)
        messages, tokens, means = self._session.run(None, {"ids": ids, "fast": self._fast})
        rows = [row for row, (_, firsts) in enumerate(batch) for _ in firsts]
        words = self._words(tokens[rows, [first for _, firsts in batch for first in firsts]])
        messages, means = self._message(messages[:, 0]), means[:, 0]
        start = 0
        for (_, firsts), message, mean in zip(batch, messages, means, strict=True):
            yield Output(message, words[start : start + len(firsts)], mean)
            start += len(firsts)


def _length(passage: _Encoded) -> int:
    return len(passage[0])


def _open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core has its own process
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it keeps a plan for each shape of batch, and gains nothing
    # Without VNNI, 8-bit products can overflow. The kernel that avoids that gives the same results a third slower.
    processor = Path("/proc/cpuinfo")
    if not (processor.exists() and "vnni" in processor.read_text()):
        options.add_session_config_entry("session.x64quantprecision", "1")
    onnxruntime.disable_telemetry_events()
    providers = ["CPUExecutionProvider"]
    if _GPU in onnxruntime.get_available_providers():
        with redirect_stdout(sys.stderr):  # it prints what is missing
            onnxruntime.preload_dlls()
        providers.insert(0, _GPU)
    # On a CPU, that fused kernel takes eight times as long as the two that it replaces.
    return onnxruntime.InferenceSession(path, options, providers, disabled_optimizers=["SkipLayerNormFusion"])
