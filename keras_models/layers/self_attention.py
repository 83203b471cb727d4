from typing import Unpack

import keras
from keras import ops

from keras_models.tensors import (
    MASK_VALUE,
    LayerOptions,
    Shape,
    Tensor,
    project,
    real_tokens,
    register,
)


@register
class SelfAttention(keras.layers.Layer):
    """a_i = Σ_j softmax_j(w · [x_i; x_j; x_i ⊙ x_j] + b + mask_ij) x_j.

    (batch, rows, width), lengths (batch,) -> (batch, rows, width). Gong, Luo and Zhang (2018).

    The mask is added for padded queries and keys alike, so a padded query averages all rows. An
    input with fewer rows than `full_length` must end in a padded row, which then stands for the
    missing ones.

    Args:
        full_length: The rows of a fully padded sentence. Without it, the input is whole.

    Example:
        attended = SelfAttention()(np.ones((2, 7, 16), "float32"), np.array([7, 4]))
    """

    def __init__(self, full_length: int | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.full_length = full_length

    def build(self, x_shape: Shape) -> None:
        self.kernel = self.add_weight((3 * x_shape[-1], 1), "glorot_uniform", name="kernel")
        self.bias = self.add_weight((1,), "zeros", name="bias")

    def call(self, x: Tensor, lengths: Tensor) -> Tensor:
        return ops.matmul(self.attention(x, lengths), x)

    def attention(self, x: Tensor, lengths: Tensor) -> Tensor:
        """How much each token attends to each row: (batch, queries, keys)."""
        query, key, product = ops.split(self.kernel, 3)  # each (width, 1)
        scores = (
            ops.matmul(x * ops.transpose(product), ops.swapaxes(x, 1, 2))
            + project(x, query, self.bias)
            + ops.swapaxes(project(x, key), 1, 2)
        )
        is_real = ops.cast(real_tokens(x, lengths), x.dtype)
        # Added, not selected: gradients must still reach a padded query's scores.
        weights = ops.softmax(scores + MASK_VALUE * (1 - is_real[:, :, None] * is_real[:, None, :]))
        if self.full_length is None:
            return weights
        rows = ops.shape(x)[1]
        is_last = ops.arange(rows, dtype="int32") == rows - 1
        weights *= ops.cast(ops.where(is_last, self.full_length - rows + 1, 1), x.dtype)
        return weights / ops.sum(weights, axis=-1, keepdims=True)
