"""From (batch, tokens, width) and lengths (batch,) to (batch, width), over the real tokens.

An empty sentence gives zeros.
"""

from keras import ops

from keras_models.tensors import MASK_VALUE, Tensor, real_tokens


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
