from typing import Unpack

import keras
from keras import ops

from keras_models.layers.basic import Affine
from keras_models.tensors import MASK_VALUE, LayerOptions, Shape, Tensor, real_tokens, register


@register
class SoftAlignment(keras.layers.Layer):
    """β_i = Σ_j softmax_j(F(a_i) · F(b_j)) b_j over b's real tokens, with F = relu(dense).

    Takes two sentences (batch, tokens, width) and their lengths (batch,). Returns b aligned to a,
    in a's shape, and a aligned to b. Given one sentence, it aligns that with itself.
    Parikh et al. (2016), as Tay, Luu and Hui (2018) use it. An empty sentence aligns as zeros.

    Args:
        use_bias: Whether F has a bias.

    Example:
        a, b = np.ones((2, 7, 16), "float32"), np.ones((2, 5, 16), "float32")
        b_for_a, a_for_b = SoftAlignment()(a, np.array([7, 4]), b, np.array([5, 2]))
    """

    def __init__(self, use_bias: bool = True, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.use_bias = use_bias

    def build(self, a_shape: Shape) -> None:
        self.projection = Affine(a_shape[-1], "relu", self.use_bias, dtype=self.dtype_policy)
        self.projection.build(a_shape)

    def call(
        self, a: Tensor, a_lengths: Tensor, b: Tensor = None, b_lengths: Tensor = None
    ) -> Tensor | tuple[Tensor, Tensor]:
        queries = self.projection(a)
        keys = queries if b is None else self.projection(b)
        scores = ops.matmul(queries, ops.swapaxes(keys, 1, 2))  # (batch, a's tokens, b's tokens)
        if b is None:
            return _average(scores, a, a_lengths)
        return _average(scores, b, b_lengths), _average(ops.swapaxes(scores, 1, 2), a, a_lengths)


def attention_weights(scores: Tensor, lengths: Tensor) -> Tensor:
    """The softmax of (batch, queries, tokens) over the real tokens. Without any, it is zero."""
    is_real = real_tokens(ops.swapaxes(scores, 1, 2), lengths)
    is_real = ops.cast(is_real, scores.dtype)[:, None, :]
    return ops.softmax(scores + MASK_VALUE * (1 - is_real)) * is_real


def _average(scores: Tensor, tokens: Tensor, lengths: Tensor) -> Tensor:
    return ops.matmul(attention_weights(scores, lengths), tokens)
