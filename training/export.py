"""Writes a trained network as one int8 ONNX file, and reads such a file back as weights."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer

from hubbub.text.model import Manifest
from training.network import GRIDS, NORM_EPSILON, Weights, attention_heads, exit_depths

_FUSED = "com.microsoft"
_OUTPUTS = ("message", "words", "mean")


class _Graph:
    """Tensors keep their PyTorch names.

    Products are written as quantize, dequantize, multiply. ONNX Runtime turns that into one int8 kernel on a CPU,
    and runs it in floats on a GPU, so one file serves both.
    """

    def __init__(self, weights: Weights, name: str) -> None:
        self._weights, self._name = weights, name
        self._nodes: list[onnx.NodeProto] = []
        self._tensors: list[onnx.TensorProto] = []

    def op(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{self._name}.{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: NDArray[Any], name: str = "") -> str:
        name = name or f"{self._name}:{len(self._tensors)}"
        self._tensors.append(numpy_helper.from_array(value, name))
        return name

    def exact(self, name: str) -> str:
        return self.constant(self._weights[name].numpy(), name)

    def int8(self, name: str) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        """Each output unit, or each piece, has its own scale."""
        weight = self._weights[name].numpy()
        scale = np.maximum(np.abs(weight).max(1), 1e-8) / 127
        return np.round(weight / scale[:, None]).astype(np.int8), scale

    def linear(self, states: str, name: str) -> str:
        step, zero = GRIDS[name.rpartition(".")[2]]
        grid = self.constant(np.array(step, np.float32)), self.constant(np.array(zero, np.uint8))
        states = self.op("DequantizeLinear", self.op("QuantizeLinear", states, *grid), *grid)
        rounded, scale = self.int8(f"{name}.weight")
        parts = self.constant(rounded.T, f"{name}.weight"), self.constant(scale, f"{name}.weight.scale")
        product = self.op("MatMul", states, self.op("DequantizeLinear", *parts, axis=1))
        return self.op("Add", product, self.exact(f"{name}.bias"))

    def norm(self, states: str, skipped: str, name: str) -> str:
        gain, bias = self.exact(f"{name}.weight"), self.exact(f"{name}.bias")
        return self.op("LayerNormalization", self.op("Add", states, skipped), gain, bias, epsilon=NORM_EPSILON)

    def embed(self) -> str:
        rounded, scale = self.int8("pieces.weight")
        table, scales = self.constant(rounded, "pieces.weight"), self.constant(scale[:, None], "pieces.weight.scale")
        pieces = self.op("Cast", self.op("Gather", table, "ids"), to=TensorProto.FLOAT)
        pieces = self.op("Mul", pieces, self.op("Gather", scales, "ids"))
        length = self.op("Shape", "ids", start=1)
        return self.norm(
            pieces, self.op("Slice", self.exact("positions.weight"), self.constant(np.array([0])), length), "norm"
        )

    def layer(self, states: str, index: int) -> str:
        name = f"layers.{index}"
        attended = self.attention(self.linear(states, f"{name}.qkv"))
        states = self.norm(self.linear(attended, f"{name}.mix"), states, f"{name}.mix_norm")
        widened = self.op("Gelu", self.linear(states, f"{name}.up"), domain=_FUSED)
        return self.norm(self.linear(widened, f"{name}.down"), states, f"{name}.down_norm")

    def attention(self, together: str) -> str:
        size = self._weights["pieces.weight"].shape[1]
        heads = attention_heads(size)
        parts = self.op("Reshape", together, self.constant(np.array([0, 0, 3, heads, size // heads])))
        parts = self.op("Transpose", parts, perm=[2, 0, 3, 1, 4])
        query, key, value = (self.op("Gather", parts, self.constant(np.array(at))) for at in range(3))
        scores = self.op("FusedMatMul", query, key, transB=1, alpha=(size // heads) ** -0.5, domain=_FUSED)
        attended = self.op("Transpose", self.op("MatMul", self.op("Softmax", scores), value), perm=[0, 2, 1, 3])
        return self.op("Reshape", attended, self.constant(np.array([0, 0, size])))

    def head(self, states: str, name: str) -> str:
        return self.linear(self.op("Gelu", self.linear(states, f"{name}.hidden"), domain=_FUSED), f"{name}.out")

    def exit(self, states: str, depth: int) -> onnx.GraphProto:
        # ReduceMean adds in an order that depends on the size of the batch; a product does not.
        ones = self.op("Expand", self.constant(np.ones((1, 1), np.float32)), self.op("Shape", "ids", start=1))
        mean = self.op("MatMul", self.op("Div", ones, self.op("ReduceSum", ones)), states)
        return self.finish(
            [], [self.head(mean, f"exits.{depth}.message"), self.head(states, f"exits.{depth}.word"), mean]
        )

    def branch(self, early: onnx.GraphProto, late: onnx.GraphProto) -> None:
        self._nodes.append(helper.make_node("If", ["fast"], _OUTPUTS, then_branch=early, else_branch=late))

    def finish(self, inputs: list[onnx.ValueInfoProto], outputs: list[str]) -> onnx.GraphProto:
        described = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        return helper.make_graph(self._nodes, self._name, inputs, described, self._tensors)


def write_model(weights: Weights, tokenizer: Tokenizer, folder: Path, name: str, early_exit: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _write_graph(weights, folder / "model.onnx", early_exit)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    Manifest(name).write(folder)


def _write_graph(weights: Weights, path: Path, early_exit: int) -> None:
    shared, early, late = (_Graph(weights, name) for name in ("shared", "early", "late"))
    depth = exit_depths(weights)[-1]
    states = shared.embed()
    for index in range(early_exit):
        states = shared.layer(states, index)
    deep = states
    for index in range(early_exit, depth):
        deep = late.layer(deep, index)
    shared.branch(early.exit(states, early_exit), late.exit(deep, depth))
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
        elif name.endswith((".weight", ".bias")):
            weights[name] = value
    return {name: torch.tensor(np.ascontiguousarray(value)) for name, value in weights.items()}
