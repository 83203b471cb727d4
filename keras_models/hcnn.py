"""The hybrid CNN: a convolution over each sentence, and a pyramid over their dot products."""

from typing import Unpack

import keras
from keras import ops

from keras_models.aligning import dot_products
from keras_models.classifier import SentenceArrays
from keras_models.layers import Noise
from keras_models.pair_classifier import PairClassifier, PairOptions
from keras_models.tensors import Tensor, register, without_padding

_SHORTEST = 28  # of a shorter grid, the pyramid leaves no cell


@register
class HybridCNN(PairClassifier):
    """[pyramid(p · h); u; v; u − v; u ⊙ v] -> ReLU layer -> logits, with u = max(tanh(conv(p))).

    Yu et al. (2018). As in the original, a sentence has `length` rows, and padding is zero
    vectors. `PairClassifier` describes the input and the remaining arguments.

    Args:
        hidden_width: The filters of the convolution over words, and the width of the ReLU layer.
        window: The words that this convolution reads at once.

    Example:
        model = HybridCNN(word_count=100, hidden_width=32)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    def __init__(
        self, *, hidden_width: int = 200, window: int = 4, **kwargs: Unpack[PairOptions]
    ) -> None:
        super().__init__(**kwargs)
        if self.length < _SHORTEST:
            raise ValueError(f"the pyramid needs a length of at least {_SHORTEST}")
        layers, self.window = keras.layers, window
        shared = {"data_format": "channels_last", "dtype": self.policy}
        tanh = {"activation": "tanh", "bias_initializer": keras.initializers.Constant(1e-4)}
        self.add_char_feature()
        self.convolution = layers.Conv1D(hidden_width, window, **tanh, **shared)
        self.pyramid = [
            layers.Conv2D(8, 6, padding="same", **tanh, **shared),
            layers.MaxPooling2D(4, **shared),
            layers.Conv2D(16, 4, strides=3, **tanh, **shared),
            layers.MaxPooling2D(2, **shared),
            layers.Flatten(**shared),
        ]
        self.hidden = self._dense(hidden_width, "relu")
        self.classifier = self._dense(self.classes, None)
        self.build()

    def _dense(self, units: int, activation: str | None) -> keras.layers.Dense:
        start = keras.initializers.TruncatedNormal(stddev=0.02)
        return keras.layers.Dense(units, activation, kernel_initializer=start, dtype=self.policy)

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        p, h = (
            without_padding(self.embed_tokens(s, None), s["length"]) for s in (premise, hypothesis)
        )
        u, v = self._encode(p), self._encode(h)
        x = ops.concatenate([self._read_grid(dot_products(p, h)), u, v, u - v, u * v], axis=-1)
        return self.classifier(self.hidden(self.drop(x, noise)))

    def _encode(self, words: Tensor) -> Tensor:
        """One padded row gives a window of zeros alone, so further rows would change nothing."""
        margin = self.window - 1
        return ops.max(self.convolution(ops.pad(words, ((0, 0), (margin, margin), (0, 0)))), axis=1)

    def _read_grid(self, grid: Tensor) -> Tensor:
        size = self.length
        whole = ops.pad(grid, ((0, 0), (0, size), (0, size)))[:, :size, :size]
        x = ops.reshape(whole, (-1, size, size, 1))
        for layer in self.pyramid:
            x = layer(x)
        return x

    @property
    def l2_kernels(self) -> list[keras.Variable]:
        return [layer.kernel for layer in (self.convolution, self.pyramid[0], self.pyramid[2])]
