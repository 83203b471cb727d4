from typing import Unpack

import keras
from keras import ops

from keras_models.tensors import LayerOptions, Shape, Tensor, project, register


@register
class FactorizationMachine(keras.layers.Layer):
    """y = b + Σ_i w_i x_i + Σ_{i<j} ⟨v_i, v_j⟩ x_i x_j, in time linear in the width.

    (..., width) -> (..., 1). Rendle (2010); equation 3.1 in Uray (2018).

    Args:
        factors: The width of each v_i.
        kernel_initializer: How the linear weights w start.

    Example:
        y = FactorizationMachine(factors=4)(np.ones((2, 7, 16), "float32"))  # (2, 7, 1)
    """

    def __init__(
        self,
        factors: int = 10,
        kernel_initializer: str = "glorot_uniform",
        **kwargs: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**kwargs)
        self.factors = factors
        self.kernel_initializer = kernel_initializer

    def build(self, input_shape: Shape) -> None:
        width = input_shape[-1]
        self.kernel = self.add_weight((width, 1), self.kernel_initializer, name="kernel")
        self.bias = self.add_weight((1,), "zeros", name="bias")
        self.vectors = self.add_weight((width, self.factors), "glorot_uniform", name="vectors")

    def call(self, x: Tensor) -> Tensor:
        # The pairs i < j are half of all pairs, less those of an input with itself.
        all_pairs = ops.sum(ops.square(project(x, self.vectors)), axis=-1, keepdims=True)
        own_pairs = project(ops.square(x), ops.sum(ops.square(self.vectors), 1, keepdims=True))
        return project(x, self.kernel, self.bias) + (all_pairs - own_pairs) / 2
