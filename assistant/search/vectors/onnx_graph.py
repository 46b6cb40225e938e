"""A BERT encoder's layers as an int8 ONNX graph, built from its weights with no torch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper, save_model

from assistant.search.vectors.model_files import Layout
from assistant.search.vectors.weights import Weights, widened

_RUNTIME_OPS = "com.microsoft"
# At 8 bits, the 16-bit sums of AVX2's integer multiply overflow.
_WEIGHT_RANGE = 63


def save_graph(layout: Layout, weights: Weights, path: Path) -> None:
    """Input `embedded` is one text's summed embeddings; MPNet also takes its relative `bias`.

    The numbers go into a file of their own, which the runtime maps in half the time.
    """
    graph = _Graph(weights, layout.epsilon)
    width = weights["embeddings.LayerNorm.weight"].shape[0]
    inputs = [helper.make_tensor_value_info("embedded", TensorProto.FLOAT, [1, "n", width])]
    bias = []
    if layout.family == "mpnet":
        inputs.append(helper.make_tensor_value_info("bias", TensorProto.FLOAT, [1, layout.heads, "n", "n"]))
        bias = ["", "", "bias"]

    norm = graph.affine("embeddings.LayerNorm")
    state = graph.add("LayerNormalization", ["embedded", *norm], domain="", epsilon=layout.epsilon)
    for number in range(layout.layers):
        layer = f"encoder.layer.{number}"
        others = [graph.linear(state, f"{layer}.attention.self.{part}") for part in ("key", "value")]
        if number == layout.layers - 1 and layout.pooling == "cls" and not bias:
            state = graph.first_token(state)  # Nothing reads what the last layer makes of the others.
        asking = graph.linear(state, f"{layer}.attention.self.query")
        attended = graph.add("MultiHeadAttention", [asking, *others, *bias], num_heads=layout.heads)
        state = graph.project_onto(state, attended, f"{layer}.attention.output", graph.linear)
        wide = graph.add("Gelu", [graph.levelled_linear(state, f"{layer}.intermediate.dense")])
        # A few of MPNet's activations are so large here that 8 bits leave nothing of the others.
        narrow = graph.exact_linear if layout.family == "mpnet" else graph.levelled_linear
        state = graph.project_onto(state, wide, f"{layer}.output", narrow)

    output = helper.make_tensor_value_info(state, TensorProto.FLOAT, [1, "rows", width])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_OPS, 1)],
        ir_version=9,
    )
    numbers = path.with_suffix(".numbers")
    for file in (path, numbers):
        file.unlink(missing_ok=True)  # Never in place: another process may have it mapped.
    save_model(model, path, save_as_external_data=True, location=numbers.name)


class _Graph:
    def __init__(self, weights: Weights, epsilon: float) -> None:
        self.weights = weights
        self.epsilon = epsilon
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, kind: str, inputs: list[str], domain: str = _RUNTIME_OPS, **attributes: Any) -> str:
        name = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], domain=domain, **attributes))
        return name

    def constant(self, name: str, values: NDArray[Any] | None = None) -> str:
        values = widened(self.weights[name]) if values is None else values
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def first_token(self, source: str) -> str:
        return self.add("Gather", [source, self.constant("first", np.zeros(1, np.int64))], domain="", axis=1)

    def affine(self, name: str) -> list[str]:
        return [self.constant(f"{name}.weight"), self.constant(f"{name}.bias")]

    def linear(self, source: str, name: str) -> str:
        inputs = [source, *self._quantized(name), "", self.constant(f"{name}.bias")]
        return self.add("DynamicQuantizeMatMul", inputs)

    def levelled_linear(self, source: str, name: str) -> str:
        """The runtime rounds all tokens to one scale, so a loud token would drown the others."""
        peak = self.add("ReduceMax", [self.add("Abs", [source], domain="")], domain="", axes=[-1])
        peak = self.add(
            "Max", [peak, self.constant(f"{name}.least", np.full(1, 1e-12, np.float32))], domain=""
        )
        level = self.add("Div", [source, peak], domain="")
        product = self.add("DynamicQuantizeMatMul", [level, *self._quantized(name)])
        restored = self.add("Mul", [product, peak], domain="")
        return self.add("Add", [restored, self.constant(f"{name}.bias")], domain="")

    def _quantized(self, name: str) -> list[str]:
        matrix = widened(self.weights[f"{name}.weight"]).T
        step = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _WEIGHT_RANGE
        rounded = self.constant(f"{name}.int8", np.rint(matrix / step).astype(np.int8))
        return [rounded, self.constant(f"{name}.step", step)]

    def exact_linear(self, source: str, name: str) -> str:
        matrix = self.constant(f"{name}.float", widened(self.weights[f"{name}.weight"]).T)
        product = self.add("MatMul", [source, matrix], domain="")
        return self.add("Add", [product, self.constant(f"{name}.bias")], domain="")

    def project_onto(self, residual: str, source: str, name: str, linear: Callable[[str, str], str]) -> str:
        inputs = [linear(source, f"{name}.dense"), residual, *self.affine(f"{name}.LayerNorm")]
        return self.add("SkipLayerNormalization", inputs, epsilon=self.epsilon)
