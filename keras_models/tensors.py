"""Types, and small operations on padded sentences.

Pooling takes (batch, tokens, width) and lengths (batch,) to (batch, width), over the real tokens.
An empty sentence gives zeros.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypedDict

import keras
from keras import ops

Tensor: TypeAlias = Any  # whatever the Keras backend computes with
Size: TypeAlias = int | Tensor  # of an axis, which may be known only when a graph runs
Shape: TypeAlias = tuple[Any, ...]
# The backend's derivative of a scalar function, at a point.
Derivative: TypeAlias = Callable[[Callable[[Tensor], Tensor], Tensor], Tensor]
WithGradient: TypeAlias = tuple[Tensor, Callable[..., Tensor]]  # as `ops.custom_gradient` needs
Fuse: TypeAlias = Callable[[Callable[..., Tensor]], Callable[..., Tensor]]  # compiles a function

# So large that adding any score to it changes nothing, even in float64.
MASK_VALUE = -1e30
# So large that a gate which reads it is exactly 0 or 1.
SATURATING = 1e4

register = keras.saving.register_keras_serializable(package="diin_tf")


class LayerOptions(TypedDict, total=False):
    """The keywords that every Keras layer takes."""

    name: str | None
    dtype: str | keras.DTypePolicy | None
    trainable: bool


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


def _is_real(x: Tensor, lengths: Tensor) -> Tensor:
    return ops.cast(real_tokens(x, lengths), x.dtype)[..., None]


def without_padding(x: Tensor, lengths: Tensor) -> Tensor:
    """The same shape, with zeros for the padded tokens."""
    return x * _is_real(x, lengths)


def sum_pool(x: Tensor, lengths: Tensor) -> Tensor:
    return ops.sum(without_padding(x, lengths), axis=1)


def mean_pool(x: Tensor, lengths: Tensor) -> Tensor:
    return sum_pool(x, lengths) / ops.cast(ops.maximum(lengths, 1), x.dtype)[:, None]


def max_pool(x: Tensor, lengths: Tensor) -> Tensor:
    is_real = _is_real(x, lengths)
    return ops.max(x + MASK_VALUE * (1 - is_real), axis=1) * is_real[:, 0]


def last_real(x: Tensor, lengths: Tensor) -> Tensor:
    counts = ops.arange(1, ops.shape(x)[1] + 1, dtype="int32")
    is_last = ops.equal(counts[None, :], ops.cast(lengths, "int32")[:, None])
    return ops.sum(x * ops.cast(is_last, x.dtype)[..., None], axis=1)


def rows_from(x: Tensor, start: Tensor, count: Size) -> Tensor:
    """`count` rows of each text, from its `start` on. Beyond the text's end, its last row."""
    positions = ops.cast(start, "int32")[:, None] + ops.arange(count, dtype="int32")[None]
    return take_rows(x, ops.minimum(positions, ops.shape(x)[1] - 1))


def take_rows(x: Tensor, positions: Tensor) -> Tensor:
    """Each text's rows at its own `positions`, (batch, count)."""
    offsets = ops.arange(ops.shape(x)[0], dtype="int32")[:, None] * ops.shape(x)[1]
    return ops.take(ops.reshape(x, (-1, *x.shape[2:])), positions + offsets, axis=0)
