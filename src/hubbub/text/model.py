"""Runs the int8 model on one passage at a time, so that no text's labels depend on another's."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from hubbub.errors import HubbubError
from hubbub.text.heads import MESSAGE_HEADS, WORD_HEADS
from hubbub.text.pieces import Pieces

BUNDLED = Path(__file__).parent / "weights"
Floats = NDArray[np.float32]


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

    def __init__(self, heads: dict[str, slice], calibrations: dict[str, Calibration]) -> None:
        width = max(columns.stop for columns in heads.values())
        self._scale, self._bias = np.ones(width, np.float32), np.zeros(width, np.float32)
        self._same_head = np.zeros((width, width), np.float32)
        for head, columns in heads.items():
            calibration = calibrations.get(head, Calibration())
            self._scale[columns], self._bias[columns] = calibration.scale, calibration.bias or 0
            self._same_head[columns, columns] = 1

    def __call__(self, logits: Floats) -> Floats:
        odds = np.exp(logits * self._scale + self._bias)
        probabilities: Floats = odds / (odds @ self._same_head)
        return probabilities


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
        # Reposts, and posts that differ only in their links and handles, have the same ids.
        self._run = lru_cache(maxsize=4096)(self._run_uncached)

    def read(self, forms: list[str]) -> Output:
        """Reads as many of the words as fit in one pass: `words` has a row for each of them."""
        ids, firsts = self.pieces.encode(forms)
        output = self._run(tuple(ids), tuple(firsts))
        for refinement in self._refinements:
            output = refinement(forms[: len(firsts)], output)
        return output

    def refine(self, refinement: Refinement) -> None:
        self._refinements.append(refinement)
        self.name += f"+{refinement.name}"

    def _run_uncached(self, ids: tuple[int, ...], firsts: tuple[int, ...]) -> Output:
        message, words, mean = self._session.run(None, {"ids": np.array([ids]), "fast": self._fast})
        return Output(self._message(message[0]), self._words(words[0, firsts]), mean[0])


def _open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core has its own process
    options.log_severity_level = 3
    # Without VNNI, 8-bit products can overflow. The kernel that avoids that gives the same results a third slower.
    processor = Path("/proc/cpuinfo")
    if not (processor.exists() and "vnni" in processor.read_text()):
        options.add_session_config_entry("session.x64quantprecision", "1")
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
