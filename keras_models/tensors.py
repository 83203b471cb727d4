"""Types and small operations that every layer needs."""

from typing import Any, TypeAlias

import keras
from keras import ops

Tensor: TypeAlias = Any  # whatever the Keras backend computes with
Shape: TypeAlias = tuple[Any, ...]

# So large that adding any score to it changes nothing, even in float64.
MASK_VALUE = -1e30
# So large that a gate which reads it is exactly 0 or 1.
SATURATING = 1e4

register = keras.saving.register_keras_serializable(package="diin_tf")


def as_rows(x: Tensor) -> Tensor:
    """(..., width) -> (rows, width)."""
    return ops.reshape(x, (-1, x.shape[-1]))


def project(x: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    """x · kernel + bias on the last axis, as one plain matrix product.

    A batched product would work out the kernel's gradient for each sentence separately.
    """
    if len(x.shape) != 2:
        return ops.reshape(project(as_rows(x), kernel, bias), (*ops.shape(x)[:-1], kernel.shape[1]))
    y = ops.matmul(x, kernel)
    return y if bias is None else ops.add(y, bias)


def real_tokens(sentence: Tensor, lengths: Tensor) -> Tensor:
    """True for tokens, false for padding: (batch, tokens, ...), (batch,) -> (batch, tokens)."""
    positions = ops.arange(ops.shape(sentence)[1], dtype="int32")
    return positions[None, :] < ops.cast(lengths, "int32")[:, None]
