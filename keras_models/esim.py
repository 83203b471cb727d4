"""The enhanced sequential inference model."""

from collections.abc import Sequence
from typing import Unpack

import keras
from keras import ops

from keras_models.aligning import AligningClassifier, attend_both_ways, dot_products
from keras_models.classifier import SentenceArrays
from keras_models.layers import Noise, SentenceLSTM
from keras_models.layers.basic import Affine
from keras_models.pair_classifier import PairOptions
from keras_models.tensors import Shape, Tensor, max_pool, mean_pool, register


@register
class ESIM(AligningClassifier):
    """BiLSTM -> alignment -> comparison -> BiLSTM -> mean and maximum -> tanh layer -> logits.

    Chen et al. (2017). `PairClassifier` describes the input and the remaining arguments.

    Args:
        hidden_width: The width of every layer, and of each direction of an LSTM.
        dense_width: Another width for the layers that are no LSTMs.

    Example:
        model = ESIM(word_count=100, hidden_width=32)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    batches_exactly = True

    def __init__(
        self,
        *,
        hidden_width: int = 300,
        dense_width: int | None = None,
        **kwargs: Unpack[PairOptions],
    ) -> None:
        super().__init__(**kwargs)
        dtype, dense_width = self.policy, dense_width or hidden_width
        blocks = {"kernel_initializer": _four_blocks, "recurrent_initializer": _four_blocks}
        start = {**blocks, "unit_forget_bias": False}
        self.add_char_feature()
        self.encoder = SentenceLSTM(hidden_width, True, start, dtype=dtype)
        self.projection = Affine(dense_width, "relu", kernel_initializer=_block, dtype=dtype)
        self.composition = SentenceLSTM(hidden_width, True, start, dtype=dtype)
        self.hidden = Affine(dense_width, "tanh", kernel_initializer=_block, dtype=dtype)
        self.classifier = Affine(self.classes, kernel_initializer=_block, dtype=dtype)
        self.add_own_parts()
        self.build()

    def add_own_parts(self) -> None:
        """For a subclass's features and layers, which must exist before the weights are made."""

    def align_and_classify(
        self,
        premise: SentenceArrays,
        hypothesis: SentenceArrays,
        noise: Noise | None,
        probe: Tensor = None,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        sentences = premise, hypothesis
        encoded = self.encode([self.embed_tokens(s, noise) for s in sentences], sentences)
        scores = self.scores(encoded[0], encoded[1], premise, hypothesis)
        weights = attend_both_ways(scores, premise, hypothesis, probe)
        compared = []
        for side, own in enumerate(encoded):
            aligned = ops.matmul(weights[side], encoded[1 - side])
            compared.append(ops.concatenate([own, aligned, own - aligned, own * aligned], axis=-1))
        pooled = self.compose_both(compared, weights, sentences, noise)
        x = self.hidden(self.drop(ops.concatenate(pooled, axis=-1), noise))
        return self.classifier(self.drop(x, noise)), {"alignment": ops.swapaxes(weights[1], 1, 2)}

    def encode(self, vectors: list[Tensor], sentences: Sequence[SentenceArrays]) -> list[Tensor]:
        return [self.encoder(x, s["length"]) for x, s in zip(vectors, sentences, strict=True)]

    def scores(
        self, p: Tensor, h: Tensor, premise: SentenceArrays, hypothesis: SentenceArrays
    ) -> Tensor:
        return dot_products(p, h)

    def compose_both(
        self,
        compared: list[Tensor],
        weights: Sequence[Tensor],
        sentences: Sequence[SentenceArrays],
        noise: Noise | None,
    ) -> list[Tensor]:
        """The premise's pooled features, and then the hypothesis's."""
        sides = zip(compared, weights, sentences, sentences[::-1], strict=True)
        return [pooled for side in sides for pooled in self.compose(*side, noise)]

    def compose(
        self,
        compared: Tensor,
        weights: Tensor,
        own: SentenceArrays,
        other: SentenceArrays,
        noise: Noise | None,
    ) -> list[Tensor]:
        """One sentence's pooled features. `weights` is its attention over the other."""
        states = self.composition(self.drop(self.projection(compared), noise), own["length"])
        return [mean_pool(states, own["length"]), max_pool(states, own["length"])]


def _block(shape: Shape, dtype: str | None = None) -> Tensor:
    """As in the authors' code: orthogonal if it is square, and else small and normal."""
    if shape[0] == shape[1]:
        return keras.initializers.Orthogonal()(shape, dtype)
    return keras.initializers.RandomNormal(stddev=0.01)(shape, dtype)


def _four_blocks(shape: Shape, dtype: str | None = None) -> Tensor:
    return ops.concatenate([_block((shape[0], shape[1] // 4), dtype) for _ in range(4)], axis=1)
