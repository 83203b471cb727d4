"""Multi-head self-attention, plain as in BERT or with DeBERTa's relative positions."""

import math
from typing import NamedTuple, Unpack

import keras
import numpy as np
from keras import ops

from keras_models.tensors import Fuse, LayerOptions, Size, Tensor
from keras_models.transformer.weights import AdaptedDense


class Context(NamedTuple):
    """What all the layers share for one batch of L tokens a text."""

    padding: Tensor  # (batch, 1, L): 0 for a token, and very negative for padding
    fuse: Fuse
    distances: Tensor | None  # (2L, width): the vectors of the distances L − 1 down to −L


def distance_rows(buckets: int, longest: int) -> np.ndarray:
    """The position table's row for each distance from −longest to longest.

    Distances up to half of `buckets` have a row each. Longer ones share logarithmic buckets.
    """
    distances, half = np.arange(-longest, longest + 1), buckets // 2
    sizes = np.maximum(np.abs(distances), half)
    far = half + np.ceil(np.log(sizes / half) / math.log((longest - 1) / half) * (half - 1))
    bucketed = np.where(sizes > half, far * np.sign(distances), distances)
    return np.clip(bucketed + buckets, 0, 2 * buckets - 1).astype("int32")


class Attention(keras.layers.Layer):
    """Rows (batch · L, width) -> the same, or (batch, width) for the first token alone.

    Heads are the leading axis, so that a head meets its distances in one product for all texts.
    """

    def __init__(self, width: int, heads: int, rank: int, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.width, self.heads = width, heads
        self.query, self.key, self.value, self.mix = (
            AdaptedDense(width, width, rank, dtype=self.dtype_policy) for _ in range(4)
        )
        self.built = True

    def attend(self, rows: Tensor, query_rows: Tensor, context: Context, first: bool) -> Tensor:
        """`query_rows` are all the rows, or with `first` those of each text's first token."""
        length, size = ops.shape(context.padding)[2], self.width // self.heads

        def by_text(x: Tensor, count: Size = length) -> Tensor:
            return ops.reshape(x, (self.heads, -1, count, size))

        as_query, as_key = self.query.merged(), self.key.merged()
        query, key = self._by_head(as_query(query_rows)), self._by_head(as_key(rows))
        scores = _times_transposed(by_text(query, 1 if first else length), by_text(key))
        if context.distances is None:
            scores *= 1 / math.sqrt(size)
        else:
            to_key = _times_transposed(query, self._by_head(as_key(context.distances)))
            distance_query = self._by_head(as_query(context.distances))
            if first:
                from_key = by_text(key) * distance_query[:, None, length - 1 : -1]
                scores += (to_key[:, :, length - 1 : -1] + ops.sum(from_key, axis=-1))[:, :, None]
            else:
                # Seen from the key, the distances run the other way.
                from_key = _times_transposed(key, ops.flip(distance_query, 1))
                scores += _shifted(to_key, length, length - 1)
                scores += ops.swapaxes(_shifted(from_key, length, length), 2, 3)
            scores *= 1 / math.sqrt(3 * size)
        weights = ops.softmax(scores + context.padding)
        mixed = ops.matmul(weights, by_text(self._by_head(self.value(rows))))
        mixed = ops.swapaxes(ops.reshape(mixed, (self.heads, -1, size)), 0, 1)
        return self.mix(ops.reshape(mixed, (-1, self.width)))

    def _by_head(self, rows: Tensor) -> Tensor:
        """(rows, width) -> (heads, rows, width / heads)."""
        return ops.swapaxes(ops.reshape(rows, (-1, self.heads, self.width // self.heads)), 0, 1)


def _times_transposed(a: Tensor, b: Tensor) -> Tensor:
    return ops.matmul(a, ops.swapaxes(b, -1, -2))


def _shifted(scores: Tensor, length: Tensor, start: Tensor) -> Tensor:
    """(heads, batch · L, 2L) -> (heads, batch, L, L), with row i read from column `start` − i on.

    Laid end to end and cut into rows that are one shorter, each row moves one column further.
    """
    heads = scores.shape[0]
    flat = ops.reshape(scores, (-1, 2 * length * length))
    flat = ops.slice(flat, (0, start), (ops.shape(flat)[0], length * (2 * length - 1)))
    rows = ops.reshape(flat, (-1, 2 * length - 1))
    rows = ops.slice(rows, (0, 0), (ops.shape(rows)[0], length))
    return ops.reshape(rows, (heads, -1, length, length))
