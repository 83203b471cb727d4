"""Rewrites a graph's tables, matrix products and convolutions in 8-bit integers.

Each row of the activations, or each pair's grid, gets its own scale as the graph runs. With one
scale for a whole batch, as in ONNX Runtime's `quantize_dynamic`, a pair's answer would depend on
its neighbours.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from diin_tf.export.onnx.nodes import Nodes, Value

_LARGEST = 127
_ZERO = np.uint8(128)  # the fast kernels take unsigned activations
_TINY = 1e-20  # keeps a row of zeros from a division by zero
_SMALLEST_SIDE = 16  # a narrower matrix, such as the last layer's, gains nothing
_LARGE_ROW, _MOST_LARGE_ROWS = 5, 32  # the former is a multiple of the median row's largest weight
_TO_THE_END = 2**62  # of a slice
_CONTRIBUTED = "com.microsoft"

Rounded = tuple[Value, Value]  # 8-bit values, and their scales


class _Kernel(NamedTuple):
    usual: Rounded  # with zeros in the large rows
    large_rows: np.ndarray
    large: Rounded | None


def quantise(model: onnx.ModelProto) -> None:
    graph, nodes = model.graph, Nodes("int8")
    weights = {
        tensor.name: tensor
        for tensor in graph.initializer
        if tensor.data_type == TensorProto.FLOAT and min(tensor.dims[:2] or [0]) >= _SMALLEST_SIDE
    }

    def has_weight(node: onnx.NodeProto, index: int, *last_axes: int) -> bool:
        weight = weights.get(node.input[index])
        return weight is not None and len(weight.dims) > 1 and weight.dims[2:] == list(last_axes)

    @cache
    def table(name: str) -> Rounded:
        rows = numpy_helper.to_array(weights[name])
        return _rounded_weights(nodes, rows, np.abs(rows).max(axis=1, keepdims=True))

    @cache
    def kernel(name: str) -> _Kernel:
        array = numpy_helper.to_array(weights[name])
        if array.ndim == 4:  # (filters, channels, 3, 3)
            array = array.transpose(2, 3, 1, 0).reshape(-1, len(array))
        return _rounded_kernel(nodes, array)

    for node in graph.node:
        if node.op_type == "Gather" and has_weight(node, 0) and not _option(node, "axis", 0):
            values, steps = (nodes.Gather(x, node.input[1]) for x in table(node.input[0]))
            result = nodes.Mul(nodes.Cast(values, to=TensorProto.FLOAT), steps)
        elif node.op_type == "MatMul" and has_weight(node, 1):
            result = _product(nodes, _rounded_rows(nodes, node.input[0]), kernel(node.input[1]))
        elif node.op_type == "Conv" and has_weight(node, 1, 3, 3) and _keeps_size(node):
            result = _convolution(nodes, node.input[0], kernel(node.input[1]), *node.input[2:])
        else:
            nodes.nodes.append(node)
            continue
        nodes.Identity(result, name=node.output[0])

    read = set(_names_read(nodes.nodes))
    kept = [tensor for tensor in graph.initializer if tensor.name in read] + nodes.constants
    graph.CopyFrom(helper.make_graph(nodes.nodes, graph.name, graph.input, graph.output, kept))
    model.opset_import.append(helper.make_opsetid(_CONTRIBUTED, 1))


def _option(node: onnx.NodeProto, name: str, default: object) -> object:
    return next((helper.get_attribute_value(a) for a in node.attribute if a.name == name), default)


def _keeps_size(convolution: onnx.NodeProto) -> bool:
    usual = {"strides": [1, 1], "dilations": [1, 1], "group": 1}
    is_padded = _option(convolution, "auto_pad", b"") == b"SAME_UPPER"
    is_padded |= _option(convolution, "pads", []) == [1] * 4
    return is_padded and all(_option(convolution, k, value) == value for k, value in usual.items())


def _names_read(nodes: Sequence[onnx.NodeProto]) -> Iterator[str]:
    for node in nodes:
        yield from node.input
        for attribute in node.attribute:
            yield from _names_read(attribute.g.node)


def _rounded_kernel(n: Nodes, kernel: np.ndarray) -> _Kernel:
    """Large rows get steps of their own. DeBERTa's would round the other rows to zero."""

    def rounded(part: np.ndarray) -> Rounded:
        return _rounded_weights(n, part, _column_sizes(part))

    sizes = np.abs(kernel).max(axis=1)
    rows = np.argsort(-sizes, kind="stable")[:_MOST_LARGE_ROWS]
    rows = rows[sizes[rows] > _LARGE_ROW * np.median(sizes)]
    usual = kernel.copy()
    usual[rows] = 0
    return _Kernel(rounded(usual), rows, rounded(kernel[rows]) if len(rows) else None)


def _column_sizes(kernel: np.ndarray) -> np.ndarray:
    """Each column's largest weight, or largest sum of two neighbours.

    An x86 processor without VNNI adds two neighbours' products in 16 bits, and saturates. With
    this scale the sum is at most 255 × 128, which fits.
    """
    pairs = np.add.reduceat(kernel, np.arange(0, len(kernel), 2))
    return np.maximum(np.abs(kernel).max(axis=0), np.abs(pairs).max(axis=0))


def _rounded_weights(n: Nodes, weights: np.ndarray, sizes: np.ndarray) -> Rounded:
    steps = np.maximum(sizes, _TINY) / _LARGEST
    return n.constant(np.rint(weights / steps).astype(np.int8)), n.constant(steps)


def _rounded_rows(n: Nodes, x: Value) -> Rounded:
    """With a step for each row of the last axis."""
    sizes = n.Max(n.ReduceMax(x, [-1]), n.Neg(n.ReduceMin(x, [-1])), _TINY)
    steps = n.Div(sizes, float(_LARGEST))
    flat = n.Reshape(steps, [-1])
    values = n.QuantizeLinear(n.Flatten(x, axis=-1), flat, n.Expand(_ZERO, n.Shape(flat)), axis=0)
    return n.Reshape(values, n.Shape(x)), steps


def _product(n: Nodes, rows: Rounded, kernel: _Kernel) -> Value:
    def times(values: Value, part: Rounded) -> Value:
        return n.MatMulIntegerToFloat(values, part[0], rows[1], part[1], _ZERO, domain=_CONTRIBUTED)

    product = times(rows[0], kernel.usual)
    if kernel.large:
        return n.Add(product, times(n.Gather(rows[0], kernel.large_rows, axis=-1), kernel.large))
    return product


def _convolution(n: Nodes, x: Value, kernel: _Kernel, bias: Value = "") -> Value:
    """One product of each cell's 3×3 neighbourhood. ONNX Runtime cancels the transposes."""
    grid = n.Transpose(x, perm=[0, 2, 3, 1])
    values, steps = _rounded_rows(n, n.Flatten(grid, axis=1))
    padded = n.Pad(n.Reshape(values, n.Shape(grid)), [0, 1, 1, 0] * 2, _ZERO)
    for axis in (2, 1):
        shifted = (n.Slice(padded, [i], [i - 2 or _TO_THE_END], [axis]) for i in range(3))
        padded = n.Concat(*shifted, axis=3)
    sums = _product(n, (padded, n.Reshape(steps, [-1, 1, 1, 1])), kernel)
    return n.Transpose(n.Add(sums, bias) if bias else sums, perm=[0, 3, 1, 2])
