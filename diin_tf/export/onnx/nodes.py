"""Writes ONNX nodes by hand."""

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

if TYPE_CHECKING:  # diin-tf-slim quantises too
    import keras

OPSET = 18
Value = str  # the name of a tensor in the graph
WeightNames = Callable[["keras.Variable"], Value]


class Nodes:
    """Each attribute that starts with a capital is the operator of that name.

        total = nodes.Add(nodes.MatMul(x, kernel), 1.0)

    An argument that is no name becomes a constant, in int64 or float32 unless it is NumPy's.
    """

    def __init__(self, prefix: str) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._names = (f"{prefix}/{number}" for number in count())

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        if not operator[0].isupper():
            raise AttributeError(operator)

        def add(
            *inputs: ArrayLike, outputs: int = 1, name: str = "", **attributes: Any
        ) -> Value | list[Value]:
            results = [name] if name else [self.new_name() for _ in range(outputs)]
            values = [x if isinstance(x, Value) else self.constant(x) for x in inputs]
            self.nodes.append(helper.make_node(operator, values, results, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def new_name(self) -> Value:
        return next(self._names)

    def constant(self, value: ArrayLike) -> Value:
        array = np.asarray(value)
        if not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, self.new_name()))
        return self.constants[-1].name

    def vector(self, *parts: Value | int) -> Value:
        """Joins numbers and vectors of one number, as for a shape."""
        return self.Concat(*(x if isinstance(x, Value) else [x] for x in parts), axis=0)

    def size(self, x: Value, axis: int) -> Value:
        """As a vector of one number."""
        return self.Shape(x, start=axis, end=axis + 1)
