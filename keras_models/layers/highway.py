from typing import Any

import keras
from keras import ops

from keras_models.layers.affine import Affine
from keras_models.tensors import Shape, Tensor, as_rows, register


@register
class Highway(keras.layers.Layer):
    """y = g ⊙ relu(transform(x)) + (1 − g) ⊙ x, with g = σ(gate(x)).

    (..., width) -> (..., width). Srivastava, Greff and Schmidhuber (2015).

    Example:
        y = Highway()(np.ones((2, 7, 16), "float32"))
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)

    def build(self, input_shape: Shape) -> None:
        self.transform = Affine(input_shape[-1], "relu", dtype=self.dtype_policy)
        self.gate = Affine(input_shape[-1], "sigmoid", dtype=self.dtype_policy)
        self.transform.build(input_shape)
        self.gate.build(input_shape)

    def call(self, x: Tensor) -> Tensor:
        rows = as_rows(x)
        return x + ops.reshape(self.gate(rows) * (self.transform(rows) - rows), ops.shape(x))
