"""The stack of layers that BERT and DeBERTa-v3 have in common."""

from collections.abc import MutableMapping
from typing import Unpack

import keras
from keras import ops

from keras_models.tensors import MASK_VALUE, Fuse, LayerOptions, Tensor, as_rows, register
from keras_models.transformer.attention import Attention, Context, distance_rows
from keras_models.transformer.weights import AdaptedDense, BorrowedTable, Borrower


class Norm(Borrower):
    """Layer normalisation, in fewer passes over memory than Keras's own."""

    def __init__(self, width: int, epsilon: float, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.epsilon = epsilon
        self.scale = self.add_weight((width,), "ones", autocast=False, name="scale")
        self.offset = self.add_weight((width,), "zeros", autocast=False, name="offset")
        self.borrow_frozen_weights()

    def call(self, rows: Tensor) -> Tensor:
        x = ops.cast(rows, self.variable_dtype)
        x += -ops.mean(x, axis=-1, keepdims=True)
        x *= ops.rsqrt(ops.mean(ops.square(x), axis=-1, keepdims=True) + self.epsilon)
        return ops.cast(x * self.scale + self.offset, self.compute_dtype)


def gelu(x: Tensor) -> Tensor:
    """By `erf`, which ONNX has."""
    wide = ops.cast(x, keras.backend.result_type(x.dtype, "float32"))
    return ops.cast(wide * 0.5 * (1 + ops.erf(wide * 0.5**0.5)), x.dtype)


class Block(keras.layers.Layer):
    """Attention, then a feed-forward network, each added to its input and normalised."""

    def __init__(
        self,
        width: int,
        heads: int,
        inner_width: int,
        epsilon: float,
        rank: int,
        **kwargs: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**kwargs)
        dtype = self.dtype_policy
        self.attention = Attention(width, heads, rank, dtype=dtype)
        self.attention_norm = Norm(width, epsilon, trainable=not rank, dtype=dtype)
        self.widen = AdaptedDense(width, inner_width, rank, dtype=dtype)
        self.narrow = AdaptedDense(inner_width, width, rank, dtype=dtype)
        self.output_norm = Norm(width, epsilon, trainable=not rank, dtype=dtype)
        self.built = True

    def transform(self, rows: Tensor, context: Context, first: bool) -> Tensor:
        kept = rows
        if first:
            kept = ops.reshape(rows, (-1, ops.shape(context.padding)[2], rows.shape[1]))[:, 0]
        x = self.attention_norm(kept + self.attention.attend(rows, kept, context, first))
        return self.output_norm(x + self.narrow(context.fuse(gelu)(self.widen(x))))


@register
class TransformerEncoder(keras.layers.Layer):
    """BERT (Devlin et al. 2019), or with `position_buckets` DeBERTa-v3 (He et al. 2021).

    Its weights are meant to be assigned from a checkpoint. It has no dropout, and its tables are
    never trained. A saved model holds only the weights that are trained.

    Args:
        piece_count, width, depth, heads, inner_width: The checkpoint's sizes.
        max_positions: BERT's longest text, or the distance at which DeBERTa's buckets end.
        segment_count: Rows of the table that tells the first text from the second, if any.
        position_buckets: DeBERTa's buckets of distances in each direction; 0 for BERT.
        epsilon: That of the layer normalisation.
        adapter_rank: Above 0, the checkpoint's weights are frozen, and each dense layer gets a
            low-rank adapter.

    Before tracing, set `fuse` to a decorator that compiles an elementwise function, if the backend
    gains by that. It is not saved.
    """

    def __init__(
        self,
        *,
        piece_count: int,
        width: int,
        depth: int,
        heads: int,
        inner_width: int,
        max_positions: int,
        segment_count: int = 0,
        position_buckets: int = 0,
        epsilon: float = 1e-12,
        adapter_rank: int = 0,
        **kwargs: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**kwargs)
        self.fuse: Fuse = lambda function: function
        self.width, self.max_positions = width, max_positions
        self.position_buckets = position_buckets
        dtype, is_tuned = self.dtype_policy, not adapter_rank

        self.pieces = BorrowedTable(piece_count, width, dtype=dtype)
        self.segments = BorrowedTable(segment_count, width, dtype=dtype) if segment_count else None
        self.positions = BorrowedTable(2 * position_buckets or max_positions, width, dtype=dtype)
        self.input_norm = Norm(width, epsilon, trainable=is_tuned, dtype=dtype)
        self.position_norm = (
            Norm(width, epsilon, trainable=is_tuned, dtype=dtype) if position_buckets else None
        )
        self.blocks = [
            Block(width, heads, inner_width, epsilon, adapter_rank, dtype=dtype)
            for _ in range(depth)
        ]
        self.built = True

    def call(
        self,
        ids: Tensor,
        segments: Tensor,
        mask: Tensor,
        first: bool = False,
        extra_scores: Tensor | None = None,
    ) -> Tensor:
        """Each input is (batch, L). Gives (batch, L, width), or with `first` (batch, width).

        `extra_scores`, (batch, L, L), is added to the attention scores of every layer and head.
        """
        length = ops.shape(ids)[1]
        x = self.pieces(ids)
        if self.segments is not None:
            x += self.segments(segments)
        if not self.position_buckets:
            # Only padding can lie beyond the table.
            x += self.positions(
                ops.minimum(ops.arange(length, dtype="int32"), self.max_positions - 1)
            )
        padding = (1 - ops.cast(mask, self.compute_dtype))[:, None] * MASK_VALUE
        if extra_scores is not None:
            padding += extra_scores
        context = Context(padding, self.fuse, self._distances(length))
        rows = self.input_norm(as_rows(x))
        for block in self.blocks:
            rows = block.transform(rows, context, first and block is self.blocks[-1])
        return rows if first else ops.reshape(rows, (-1, length, self.width))

    def freeze(self, count: int) -> None:
        """Stops training the lowest blocks, which then need no backward pass."""
        lowest: list[keras.Layer] = [self.input_norm, *self.blocks[:count]]
        for layer in lowest if count else ():
            layer.trainable = False

    def load_own_variables(self, store: MutableMapping[str, Tensor]) -> None:
        if not ops.any(ops.not_equal(self.positions.embeddings, 0)):
            raise ValueError(
                "this file holds only the trained weights, and not those of the encoder's"
                " checkpoint; open its run folder with diin_tf.load"
            )

    def _distances(self, length: Tensor) -> Tensor | None:
        """A batch of length L has only these 2L distances, far fewer than the table has rows."""
        if self.position_norm is None:
            return None
        longest = self.max_positions
        distances = ops.clip(length - 1 - ops.arange(2 * length, dtype="int32"), -longest, longest)
        rows = ops.take(distance_rows(self.position_buckets, longest), distances + longest, axis=0)
        return self.position_norm(self.positions(rows))
