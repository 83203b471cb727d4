"""Rewrites a graph's tables and matrix products in 8-bit integers.

Each row of the activations gets its own scale as the graph runs. With one scale for a whole batch,
as in ONNX Runtime's `quantize_dynamic`, a pair's answer would depend on its neighbours.
"""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from diin_tf.export.onnx.nodes import Nodes, Value

_LARGEST = 127
_ZERO = np.uint8(128)  # the fast kernels take unsigned activations
_TINY = 1e-20  # keeps a row of zeros from a division by zero
_SMALLEST_SIDE = 32  # a narrower matrix, such as the last layer's, gains nothing
_CONTRIBUTED = "com.microsoft"


def quantise(model: onnx.ModelProto) -> None:
    graph, nodes = model.graph, Nodes("int8")
    constants = {tensor.name: tensor for tensor in graph.initializer}

    def matrix(name: str) -> np.ndarray | None:
        tensor = constants.get(name)
        if tensor is None or tensor.data_type != TensorProto.FLOAT or len(tensor.dims) != 2:
            return None
        return numpy_helper.to_array(tensor) if min(tensor.dims) >= _SMALLEST_SIDE else None

    tables: dict[str, tuple[Value, Value]] = {}
    kernels: dict[str, tuple[Value, Value]] = {}
    for node in graph.node:
        is_lookup = node.op_type == "Gather" and not any(a.i for a in node.attribute)
        if is_lookup and (table := matrix(node.input[0])) is not None:
            if node.input[0] not in tables:
                tables[node.input[0]] = _rounded(nodes, table, np.abs(table).max(1, keepdims=True))
            values, steps = (nodes.Gather(x, node.input[1]) for x in tables[node.input[0]])
            nodes.Mul(nodes.Cast(values, to=TensorProto.FLOAT), steps, name=node.output[0])
        elif node.op_type == "MatMul" and (kernel := matrix(node.input[1])) is not None:
            if node.input[1] not in kernels:
                kernels[node.input[1]] = _rounded(nodes, kernel, _column_sizes(kernel))
            _product(nodes, node.input[0], kernels[node.input[1]], node.output[0])
        else:
            nodes.nodes.append(node)

    read = set(_names_read(nodes.nodes))
    kept = [tensor for tensor in graph.initializer if tensor.name in read] + nodes.constants
    graph.CopyFrom(helper.make_graph(nodes.nodes, graph.name, graph.input, graph.output, kept))
    if _CONTRIBUTED not in (entry.domain for entry in model.opset_import):
        model.opset_import.append(helper.make_opsetid(_CONTRIBUTED, 1))


def _names_read(nodes: Sequence[onnx.NodeProto]) -> list[str]:
    inner = [a.g.node for node in nodes for a in node.attribute if a.HasField("g")]
    return [x for node in nodes for x in node.input] + [x for g in inner for x in _names_read(g)]


def _column_sizes(kernel: np.ndarray) -> np.ndarray:
    """Each column's largest weight, or largest sum of two neighbours.

    An x86 processor without VNNI adds two neighbours' products in 16 bits, and saturates. With
    this scale the sum is at most 255 × 128, which fits.
    """
    pairs = np.add.reduceat(kernel, np.arange(0, len(kernel), 2))
    return np.maximum(np.abs(kernel).max(axis=0), np.abs(pairs).max(axis=0))


def _rounded(nodes: Nodes, weights: np.ndarray, sizes: np.ndarray) -> tuple[Value, Value]:
    steps = np.maximum(sizes, _TINY) / _LARGEST
    return nodes.constant(np.rint(weights / steps).astype(np.int8)), nodes.constant(steps)


def _product(nodes: Nodes, x: Value, kernel: tuple[Value, Value], name: Value) -> None:
    n, (values, kernel_steps) = nodes, kernel
    sizes = n.Max(n.ReduceMax(x, [-1]), n.Neg(n.ReduceMin(x, [-1])), _TINY)
    steps = n.Div(sizes, float(_LARGEST))
    flat = n.Reshape(steps, [-1])
    rounded = n.QuantizeLinear(n.Flatten(x, axis=-1), flat, n.Expand(_ZERO, n.Shape(flat)), axis=0)
    rounded = n.Reshape(rounded, n.Shape(x))
    n.MatMulIntegerToFloat(
        rounded, values, steps, kernel_steps, _ZERO, domain=_CONTRIBUTED, name=name
    )
