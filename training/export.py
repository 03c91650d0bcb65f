"""Writes a trained network as one int8 ONNX file, and reads such a file back as weights."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer

from hubbub.text.heads import EXIT_LAYER
from hubbub.text.model import Manifest
from training.network import ATTENTION_HEADS, NORM_EPSILON
from training.pretrained import Weights

_FUSED = "com.microsoft"
_OUTPUTS = ("message", "words", "mean")


class _Graph:
    """Built by hand from ONNX Runtime's fused operators; tensors keep their PyTorch names."""

    def __init__(self, weights: Weights, name: str) -> None:
        self._weights, self._name = weights, name
        self._nodes: list[onnx.NodeProto] = []
        self._tensors: list[onnx.TensorProto] = []

    def node(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> list[str]:
        names = [f"{self._name}.{len(self._nodes)}.{index}" for index in range(outputs)]
        self._nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names

    def op(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.node(operator, *inputs, **attributes)[0]

    def constant(self, name: str, value: NDArray[Any]) -> str:
        self._tensors.append(numpy_helper.from_array(value, name))
        return name

    def exact(self, name: str) -> str:
        return self.constant(name, self._weights[name].numpy())

    def int8(self, name: str, *, transposed: bool) -> tuple[str, str]:
        """Each output unit, or each piece, has its own scale."""
        weight = self._weights[name].numpy()
        scale = np.maximum(np.abs(weight).max(1), 1e-8) / 127
        rounded = np.round(weight / scale[:, None]).astype(np.int8)
        if transposed:
            return self.constant(name, rounded.T), self.constant(f"{name}.scale", scale)
        return self.constant(name, rounded), self.constant(f"{name}.scale", scale[:, None])

    def linear(self, states: str, name: str) -> str:
        weight, scale = self.int8(f"{name}.weight", transposed=True)
        bias = self.exact(f"{name}.bias")
        return self.op("DynamicQuantizeMatMul", states, weight, scale, "", bias, domain=_FUSED)

    def norm(self, states: str, skipped: str, name: str) -> str:
        gain, bias = self.exact(f"{name}.weight"), self.exact(f"{name}.bias")
        return self.op("SkipLayerNormalization", states, skipped, gain, bias, epsilon=NORM_EPSILON, domain=_FUSED)

    def embed(self) -> str:
        table, scales = self.int8("pieces.weight", transposed=False)
        pieces = self.op("Cast", self.op("Gather", table, "ids"), to=TensorProto.FLOAT)
        pieces = self.op("Mul", pieces, self.op("Gather", scales, "ids"))
        length = self.op("Shape", "ids", start=1)
        positions = self.op("Slice", self.exact("positions"), self.constant("zero", np.array([0])), length)
        return self.norm(pieces, positions, "norm")

    def layer(self, states: str, index: int) -> str:
        name = f"layers.{index}"
        rounded, step, zero = self.node("DynamicQuantizeLinear", states, outputs=3)
        weight, scale = self.int8(f"{name}.qkv.weight", transposed=True)
        inputs = (rounded, weight, self.exact(f"{name}.qkv.bias"), step, scale, "", zero)
        attended = self.op("QAttention", *inputs, num_heads=ATTENTION_HEADS, domain=_FUSED)
        states = self.norm(self.linear(attended, f"{name}.mix"), states, f"{name}.mix_norm")
        widened = self.op("Gelu", self.linear(states, f"{name}.up"), domain=_FUSED)
        return self.norm(self.linear(widened, f"{name}.down"), states, f"{name}.down_norm")

    def head(self, states: str, name: str) -> str:
        hidden = self.op("Gelu", self.linear(states, f"{name}.hidden"), domain=_FUSED)
        weight = self.op("Transpose", self.exact(f"{name}.out.weight"))
        return self.op("Add", self.op("MatMul", hidden, weight), self.exact(f"{name}.out.bias"))

    def exit(self, states: str, index: int) -> onnx.GraphProto:
        mean = self.op("ReduceMean", states, axes=[1], keepdims=0)
        outputs = [self.head(mean, f"exits.{index}.message"), self.head(states, f"exits.{index}.word"), mean]
        return self.finish([], outputs)

    def finish(self, inputs: list[onnx.ValueInfoProto], outputs: list[str]) -> onnx.GraphProto:
        described = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        return helper.make_graph(self._nodes, self._name, inputs, described, self._tensors)

    def rename_last(self, names: tuple[str, ...]) -> None:
        self._nodes[-1].output[:] = names


def write_model(weights: Weights, tokenizer: Tokenizer, folder: Path, name: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _write_graph(weights, folder / "model.onnx")
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    Manifest(name).write(folder)


def _write_graph(weights: Weights, path: Path) -> None:
    shared, early, late = (_Graph(weights, name) for name in ("shared", "early", "late"))
    states = shared.embed()
    for index in range(EXIT_LAYER):
        states = shared.layer(states, index)
    deep = states
    for index in range(EXIT_LAYER, sum(name.endswith("qkv.weight") for name in weights)):
        deep = late.layer(deep, index)
    shared.node("If", "fast", then_branch=early.exit(states, 0), else_branch=late.exit(deep, 1))
    shared.rename_last(_OUTPUTS)
    inputs = [
        helper.make_tensor_value_info("ids", TensorProto.INT64, ["texts", "tokens"]),
        helper.make_tensor_value_info("fast", TensorProto.BOOL, []),
    ]
    operators = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    onnx.save(helper.make_model(shared.finish(inputs, list(_OUTPUTS)), opset_imports=operators, ir_version=8), path)


def read_back(path: Path) -> Weights:
    graph = onnx.load(path).graph
    graphs = [graph, *(attribute.g for attribute in graph.node[-1].attribute)]
    tensors = {tensor.name: numpy_helper.to_array(tensor) for part in graphs for tensor in part.initializer}
    weights = {}
    for name, value in tensors.items():
        if value.dtype == np.int8:
            scaled = value * tensors[f"{name}.scale"]
            weights[name] = scaled if name == "pieces.weight" else scaled.T
        elif value.dtype == np.float32 and not name.endswith(".scale"):
            weights[name] = value
    return {name: torch.tensor(np.ascontiguousarray(value)) for name, value in weights.items()}
