"""ESIM with dependent reading: an LSTM starts a sentence where it ended the other one."""

from collections.abc import Sequence
from typing import Unpack

from keras import ops

from keras_models.classifier import SentenceArrays
from keras_models.esim import ESIM
from keras_models.layers import Noise, SentenceLSTM
from keras_models.pair_classifier import PairOptions
from keras_models.tensors import (
    Tensor,
    max_pool,
    mean_pool,
    register,
    rows_from,
    take_rows,
    without_padding,
)


@register
class DRBiLSTM(ESIM):
    """The encoder reads each sentence from the other's last state. The second BiLSTM reads each
    both in that way and alone, and keeps the larger of the two outputs in each element.

    Ghaeini et al. (2018). `PairClassifier` describes the input and the remaining arguments.

    Args:
        hidden_width: The width of each direction of an LSTM.
        dense_width: The width of the projection, and of the layer before the classifier.

    Example:
        model = DRBiLSTM(word_count=100, hidden_width=32, dense_width=16)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    def __init__(
        self, *, hidden_width: int = 450, dense_width: int = 300, **kwargs: Unpack[PairOptions]
    ) -> None:
        super().__init__(hidden_width=hidden_width, dense_width=dense_width, **kwargs)

    def encode(self, vectors: list[Tensor], sentences: Sequence[SentenceArrays]) -> list[Tensor]:
        units = self.encoder.units
        return [
            ops.concatenate([as_second[..., :units], as_first[..., units:]], axis=-1)
            for as_first, as_second in _read_in_both_orders(self.encoder, vectors, sentences)
        ]

    def compose_both(
        self,
        compared: list[Tensor],
        weights: Sequence[Tensor],
        sentences: Sequence[SentenceArrays],
        noise: Noise | None,
    ) -> list[Tensor]:
        projected = [self.drop(self.projection(x), noise) for x in compared]
        readings = _read_in_both_orders(self.composition, projected, sentences)
        return [
            pool(ops.maximum(*both), sentence["length"])
            for both, sentence in zip(readings, sentences, strict=True)
            for pool in (mean_pool, max_pool)
        ]


def _read_in_both_orders(
    lstm: SentenceLSTM, vectors: list[Tensor], sentences: Sequence[SentenceArrays]
) -> list[tuple[Tensor, Tensor]]:
    """For each sentence, its outputs when it stands before the other one, and when after it.

    Reading two sentences as one text hands the state on. So the forward direction reads the second
    sentence dependently and the first alone, and the backward direction does the opposite.
    """
    lengths = [ops.cast(sentence["length"], "int32") for sentence in sentences]
    rows = [ops.shape(x)[1] for x in vectors]
    positions = ops.arange(rows[0] + rows[1], dtype="int32")[None]
    as_first, as_second = [], []
    for first, second in ((0, 1), (1, 0)):
        end = lengths[first][:, None]
        skipped = ops.cast(positions >= end, "int32") * (rows[first] - end)
        places = ops.minimum(positions + skipped, rows[0] + rows[1] - 1)
        text = take_rows(ops.concatenate([vectors[first], vectors[second]], axis=1), places)
        outputs = lstm(text, lengths[0] + lengths[1])
        as_first.append(without_padding(outputs[:, : rows[first]], lengths[first]))
        as_second.append(rows_from(outputs, lengths[first], rows[second]))
    return list(zip(as_first, reversed(as_second), strict=True))
