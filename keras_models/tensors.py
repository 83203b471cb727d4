"""Types and small operations that every layer needs."""

from typing import Any, TypeAlias

import keras
from keras import ops

Tensor: TypeAlias = Any  # whatever the Keras backend computes with
Shape: TypeAlias = tuple[Any, ...]

register = keras.saving.register_keras_serializable(package="diin_tf")


def project(x: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    """x · kernel + bias on the last axis, as one plain matrix product.

    A batched product would work out the kernel's gradient for each sentence separately.
    """
    inputs, outputs = kernel.shape
    y = ops.matmul(ops.reshape(x, (-1, inputs)), kernel)
    if bias is not None:
        y = ops.add(y, bias)
    return ops.reshape(y, (*ops.shape(x)[:-1], outputs))


def real_tokens(sentence: Tensor, lengths: Tensor) -> Tensor:
    """Tells tokens from padding: (batch, tokens, ...), (batch,) -> (batch, tokens)."""
    positions = ops.arange(ops.shape(sentence)[1], dtype="int32")
    return positions[None, :] < ops.cast(lengths, "int32")[:, None]
