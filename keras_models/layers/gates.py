"""Layers that mix a vector with a changed form of it."""

from typing import Unpack

import keras
from keras import ops

from keras_models.layers.basic import Affine
from keras_models.layers.decaying_dropout import DecayingDropout, Noise
from keras_models.tensors import LayerOptions, Shape, Tensor, as_rows, register


@register
class Highway(keras.layers.Layer):
    """y = g ⊙ relu(transform(x)) + (1 − g) ⊙ x, with g = σ(gate(x)).

    (..., width) -> (..., width). Srivastava, Greff and Schmidhuber (2015).

    Example:
        y = Highway()(np.ones((2, 7, 16), "float32"))
    """

    def __init__(self, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)

    def build(self, input_shape: Shape) -> None:
        self.transform = Affine(input_shape[-1], "relu", dtype=self.dtype_policy)
        self.gate = Affine(input_shape[-1], "sigmoid", dtype=self.dtype_policy)
        self.transform.build(input_shape)
        self.gate.build(input_shape)

    def call(self, x: Tensor) -> Tensor:
        rows = as_rows(x)
        return x + ops.reshape(self.gate(rows) * (self.transform(rows) - rows), ops.shape(x))


@register
class FuseGate(keras.layers.Layer):
    """y = σ(u_r) ⊙ x + σ(u_f) ⊙ tanh(u_z), with u_q = input_q(x) + attended_q(a).

    Two of (batch, tokens, width) -> (batch, tokens, width). Gong, Luo and Zhang (2018). Each of
    the six products has its own bias and its own dropout mask.

    Args:
        keep_rate, decay_rate, decay_steps: As in `DecayingDropout`.

    Example:
        x = np.ones((2, 7, 16), "float32")
        y = FuseGate()(x, SelfAttention()(x, np.array([7, 4])))
    """

    def __init__(
        self,
        keep_rate: float = 1.0,
        decay_rate: float = 1.0,
        decay_steps: int = 10_000,
        **kwargs: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**kwargs)
        self.dropout = DecayingDropout(keep_rate, decay_rate, decay_steps, dtype=self.dtype_policy)

    def build(self, x_shape: Shape) -> None:
        # The products of the input and of the attended input, each in the order z, r, f.
        self.of_input = [Affine(x_shape[-1], dtype=self.dtype_policy) for _ in range(3)]
        self.of_attended = [Affine(x_shape[-1], dtype=self.dtype_policy) for _ in range(3)]
        for layer in (*self.of_input, *self.of_attended):
            layer.build(x_shape)

    def call(
        self, x: Tensor, attended: Tensor, training: bool | None = None, noise: Noise | None = None
    ) -> Tensor:
        noise = self.dropout.noise_for(training, noise)
        shape, x, attended = ops.shape(x), as_rows(x), as_rows(attended)
        z, r, f = (
            input_layer(self.dropout(x, training=training, noise=noise))
            + attended_layer(self.dropout(attended, training=training, noise=noise))
            for input_layer, attended_layer in zip(self.of_input, self.of_attended, strict=True)
        )
        return ops.reshape(ops.sigmoid(r) * x + ops.sigmoid(f) * ops.tanh(z), shape)

    @property
    def kernels(self) -> list[keras.Variable]:
        return [layer.kernel for layer in (*self.of_input, *self.of_attended)]
