"""Contextual vectors: a pretrained encoder reads the pair as one text."""

from collections.abc import Mapping
from typing import Any, Unpack

import keras
from keras import ops

from keras_models.classifier import SIDES, SentenceArrays
from keras_models.embedders.base import Drop, EmbedderOptions, TokenEmbedder
from keras_models.tensors import Fuse, Tensor, rows_from, take_rows, without_padding
from keras_models.transformer import TransformerEncoder

_FEW_SHAPES = 4  # kernels are compiled for each length, so lengths are multiples of this


class PieceEmbedder(TokenEmbedder):
    """Hands each side the vectors of its own pieces, and zeros for padding.

    Args:
        encoder: The arguments of `TransformerEncoder`.
        checkpoint_digest: Names the weights that the encoder starts from. It is only stored.

    Attributes:
        first_only: For a model that reads only the first token: it is the premise's only row.
        joined_length: Where shapes are static, the most pieces that any pair has. By default the
            encoder reads as many as both sides have rows. Set it before tracing.
    """

    def __init__(
        self,
        *,
        encoder: Mapping[str, Any],
        checkpoint_digest: str = "",
        **kwargs: Unpack[EmbedderOptions],
    ) -> None:
        super().__init__(**kwargs)
        self.encoder = TransformerEncoder(**encoder, dtype=self.dtype_policy)
        self.first_only = False
        self.joined_length: int | None = None
        self._round_to: int | None = 1  # None where shapes may not depend on values
        self.built = True

    @property
    def pretrained_weights(self) -> list[keras.Variable]:
        return self.encoder.weights

    def choose_kernels(self, on_gpu: bool, xla: bool, fuse: Fuse | None) -> None:
        self.encoder.fuse = fuse or (lambda function: function)
        self._round_to = None if xla else _FEW_SHAPES if fuse or on_gpu else 1

    def read_pair(self, inputs: Mapping[str, Tensor], drop: Drop) -> dict[str, Tensor]:
        vectors = self.encoder(*self.joined(inputs), first=self.first_only)
        if self.first_only:
            return {"premise_vectors": vectors[:, None]}
        starts = ops.zeros_like(inputs["premise_length"]), inputs["premise_length"]
        return {
            f"{side}_vectors": without_padding(
                rows_from(vectors, start, ops.shape(inputs[f"{side}_{self.feature}"])[1]),
                inputs[f"{side}_length"],
            )
            for side, start in zip(SIDES, starts, strict=True)
        }

    def embed(self, sentence: SentenceArrays, drop: Drop) -> Tensor:
        return drop(sentence["vectors"])

    def joined(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The ids, the segments and the mask of the pair as one text, each (batch, L)."""
        premise, hypothesis = (ops.cast(inputs[f"{s}_{self.feature}"], "int32") for s in SIDES)
        start, count = (ops.cast(inputs[f"{s}_length"], "int32")[:, None] for s in SIDES)
        rows = ops.shape(premise)[1]
        length = self.joined_length or rows + ops.shape(hypothesis)[1]
        if (step := self._round_to) and not isinstance(length, int):
            longest = ops.maximum(ops.max(start + count), 1)
            length = ops.minimum((longest + step - 1) // step * step, length)
        positions = ops.arange(length, dtype="int32")[None]
        mask = ops.cast(positions < ops.maximum(start + count, 1), "int32")
        segments = ops.cast(positions >= start, "int32") * mask
        both = ops.concatenate([premise, hypothesis], axis=1)
        return take_rows(both, positions + segments * (rows - start)) * mask, segments, mask


def sides_of(ids: Tensor, segments: Tensor, mask: Tensor) -> dict[str, Tensor]:
    """A model's inputs, from Hugging Face's three arrays padded on the right."""
    ids, segments, mask = (ops.cast(x, "int32") for x in (ids, segments, mask))
    count = ops.sum(segments * mask, axis=1)
    start = ops.sum(mask, axis=1) - count
    return {
        "premise_length": start,
        "hypothesis_length": count,
        "premise_pieces": rows_from(ids, ops.zeros_like(start), ops.max(start) + 1),
        "hypothesis_pieces": rows_from(ids, start, ops.max(count) + 1),
    }
