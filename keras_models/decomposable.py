"""Attend, compare and aggregate: attention between words, with no recurrence."""

from typing import Unpack

import keras
from keras import ops

from keras_models.aligning import AligningClassifier, attend_both_ways, dot_products
from keras_models.classifier import SIDES, SentenceArrays
from keras_models.layers import Noise
from keras_models.layers.alignment import attention_weights
from keras_models.layers.basic import Affine
from keras_models.pair_classifier import FrozenWordOptions
from keras_models.tensors import Tensor, register, sum_pool

_DISTANCES = 12  # all distances above 10 share the last bias


@register
class DecomposableAttention(AligningClassifier):
    """Aligns the projected words, compares each with what it is aligned to, and sums.

    Parikh et al. (2016). With `intra_attention`, each word is first joined with a mean of its own
    sentence. `PairClassifier` describes the input and the remaining arguments.

    Args:
        hidden_width: The width of every layer.
        intra_attention: Also attend within each sentence.
        train_words: Train the word table.

    Example:
        model = DecomposableAttention(word_count=100, hidden_width=32)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    def __init__(
        self,
        *,
        hidden_width: int = 200,
        intra_attention: bool = False,
        train_words: bool = False,
        **kwargs: Unpack[FrozenWordOptions],
    ) -> None:
        super().__init__(train_words=train_words, **kwargs)

        def dense(units: int, activation: str | None, use_bias: bool = True) -> Affine:
            kernel, bias = (keras.initializers.RandomNormal(stddev=0.01) for _ in range(2))
            return Affine(units, activation, use_bias, kernel, bias, dtype=self.policy)

        def two_layers() -> list[Affine]:
            return [dense(hidden_width, "relu") for _ in range(2)]

        self.add_char_feature()
        self.projection = dense(hidden_width, None, use_bias=False)
        self.intra = two_layers() if intra_attention else []
        if intra_attention:
            self.distance_bias = self.add_weight((_DISTANCES,), "zeros", name="distance_bias")
        self.attend, self.compare, self.aggregate = two_layers(), two_layers(), two_layers()
        self.classifier = dense(self.classes, None)
        self.build()

    def align_and_classify(
        self,
        premise: SentenceArrays,
        hypothesis: SentenceArrays,
        noise: Noise | None,
        probe: Tensor = None,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        sentences, tokens, maps = (premise, hypothesis), [], {}
        for name, sentence in zip(SIDES, sentences, strict=True):
            x = self.projection(self.embed_tokens(sentence, None))
            if self.intra:
                maps[name] = self._intra_weights(x, sentence["length"], noise)
                x = ops.concatenate([x, ops.matmul(maps[name], x)], axis=-1)
            tokens.append(x)
        scores = dot_products(*(self._through(self.attend, x, noise) for x in tokens))
        weights, sums = attend_both_ways(scores, premise, hypothesis, probe), []
        for side, sentence in enumerate(sentences):
            joined = [tokens[side], ops.matmul(weights[side], tokens[1 - side])]
            compared = self._through(self.compare, ops.concatenate(joined, axis=-1), noise)
            sums.append(sum_pool(compared, sentence["length"]))
        logits = self.classifier(self._through(self.aggregate, ops.concatenate(sums, -1), noise))
        return logits, {"alignment": ops.swapaxes(weights[1], 1, 2), **maps}

    def _intra_weights(self, x: Tensor, lengths: Tensor, noise: Noise | None) -> Tensor:
        positions = ops.arange(ops.shape(x)[1], dtype="int32")
        distances = ops.minimum(ops.abs(positions[:, None] - positions[None, :]), _DISTANCES - 1)
        # A lookup would give the bias a sparse gradient, which is for embedding tables.
        one_hot = ops.one_hot(distances, _DISTANCES, dtype=x.dtype)
        bias = ops.sum(one_hot * ops.cast(self.distance_bias, x.dtype), axis=-1)
        keys = self._through(self.intra, x, noise)
        return attention_weights(dot_products(keys, keys) + bias, lengths)

    def _through(self, layers: list[Affine], x: Tensor, noise: Noise | None) -> Tensor:
        for layer in layers:
            x = layer(self.drop(x, noise))
        return x
