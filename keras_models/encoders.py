"""What the models share that encode each sentence alone, with the same weights."""

import math

import keras
from keras import ops

from keras_models.classifier import SentenceArrays
from keras_models.layers import Noise, SentenceLSTM
from keras_models.pair_classifier import PairClassifier
from keras_models.tensors import Tensor


class EncodingClassifier(PairClassifier):
    """A subclass creates `hidden` and `classifier`, and writes `encode`."""

    hidden: list[keras.layers.Dense]

    def encode(self, sentence: SentenceArrays, noise: Noise | None) -> Tensor:
        """(batch, width)."""
        raise NotImplementedError

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        u, v = self.encode(premise, noise), self.encode(hypothesis, noise)
        x = ops.concatenate([u, v, ops.abs(u - v), u * v], axis=-1)
        for dense in self.hidden:
            x = self.drop(dense(x), noise)
        return self.classifier(x)

    def sentence_vectors(self, sentence: SentenceArrays, side: int) -> Tensor:
        return self.encode(sentence, None)


def pytorch_dense(units: int, activation: str | None, dtype: str) -> keras.layers.Dense:
    """Its kernel starts as PyTorch's does, uniform within ±1/√inputs."""
    uniform = keras.initializers.VarianceScaling(1 / 3, "fan_in", "uniform")
    return keras.layers.Dense(units, activation, kernel_initializer=uniform, dtype=dtype)


def pytorch_bilstm(units: int, dtype: str) -> SentenceLSTM:
    """It starts as PyTorch's does, uniform within ±1/√units."""

    def uniform(shape: tuple[int, ...], dtype: str | None = None) -> Tensor:
        limit = 1 / math.sqrt(units)
        return keras.initializers.RandomUniform(-limit, limit)(shape, dtype)

    options = {f"{name}_initializer": uniform for name in ("kernel", "recurrent", "bias")}
    return SentenceLSTM(units, True, options | {"unit_forget_bias": False}, dtype=dtype)
