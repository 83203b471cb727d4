"""Uray's compression of one-hot characters."""

from collections import Counter
from collections.abc import Iterable
from typing import Unpack

import keras
import numpy as np
from keras import ops

from keras_models.layers.basic import Affine
from keras_models.tensors import LayerOptions, Shape, Tensor, register

_BATCH_SIZE = 256
_STEPS = 3000

Batches = Iterable[tuple[np.ndarray, np.ndarray]]  # one-hot sentences, and their lengths


@register
class TrigramAutoencoder(keras.layers.Layer):
    """Encodes each character with its two successors: 3 × alphabet -> 50 -> 20. Uray (2018).

    (batch, length, alphabet) -> (batch, length − 2, 20). A shorter input, which must end in a
    padded row, keeps its number of rows. Only the encoder is kept; `learn` sets its weights.
    """

    def __init__(
        self, length: int, hidden: int = 50, width: int = 20, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**kwargs)
        self.length = length
        self.hidden = Affine(hidden, "tanh", dtype=self.dtype_policy)
        self.code = Affine(width, "tanh", dtype=self.dtype_policy)

    def build(self, input_shape: Shape) -> None:
        self.alphabet_size = input_shape[-1]
        self.hidden.build((None, 3 * self.alphabet_size))
        self.code.build((None, self.hidden.units))
        self.hidden.trainable = self.code.trainable = self.trainable

    def call(self, one_hot: Tensor) -> Tensor:
        padded = ops.pad(one_hot, ((0, 0), (0, 2), (0, 0)))
        trigrams = ops.concatenate([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], axis=-1)
        return self.code(self.hidden(trigrams[:, : self.length - 2]))

    def learn(self, batches: Batches) -> float:
        """Trains on the sentences' trigrams. Returns the share that it reconstructs exactly."""
        trigrams, shares = _count_trigrams(batches)
        symbols = np.eye(self.alphabet_size + 1, dtype="float32")[:, 1:]  # symbol 0 is a zero row
        one_hot = [
            keras.layers.Lambda(lambda ids: ops.take(symbols, ids, axis=0)),
            keras.layers.Flatten(data_format="channels_last"),
        ]
        encoder = [keras.layers.Dense(layer.units, "tanh") for layer in (self.hidden, self.code)]
        decoder = [
            keras.layers.Dense(self.hidden.units, "tanh"),
            keras.layers.Dense(3 * len(symbols)),
            keras.layers.Reshape((3, len(symbols))),
        ]
        network = keras.Sequential([keras.Input((3,), dtype="int32"), *one_hot, *encoder, *decoder])
        network.compile(
            keras.optimizers.Adam(3e-3),
            keras.losses.SparseCategoricalCrossentropy(from_logits=True),
            jit_compile=False,
            steps_per_execution=100,
        )
        drawn = trigrams[np.random.choice(len(trigrams), _STEPS * _BATCH_SIZE, p=shares)]
        network.fit(drawn, drawn, batch_size=_BATCH_SIZE, shuffle=False, verbose=0)

        for own, trained in zip((self.hidden, self.code), encoder, strict=True):
            own.set_weights(trained.get_weights())
        rebuilt = ops.convert_to_numpy(network(trigrams)).argmax(axis=-1)
        return float(shares @ (rebuilt == trigrams).all(axis=1))


def _count_trigrams(batches: Batches) -> tuple[np.ndarray, np.ndarray]:
    """The distinct trigrams that start at a real character, and the share of each."""
    counts = Counter({(0, 0, 0): 1})  # padding, which the model will meet too
    for one_hot, lengths in batches:
        symbols = one_hot.argmax(axis=-1) + one_hot.any(axis=-1)
        windows = np.lib.stride_tricks.sliding_window_view(symbols, 3, axis=1)
        is_real = np.arange(windows.shape[1]) < lengths[:, None]
        counts.update(map(tuple, windows[is_real].tolist()))
    return np.array(list(counts)), np.array(list(counts.values())) / counts.total()
