"""Mitura's sentence encoders."""

from typing import Unpack

import keras
from keras import ops
from keras.layers import Dense

from keras_models.classifier import SIDES, SentenceArrays
from keras_models.layers import FastGRU, FastTimeDistributed, Noise
from keras_models.pair_classifier import FrozenWordOptions, PairClassifier
from keras_models.tensors import Shape, Tensor, register


@register
class GRUEncoders(PairClassifier):
    """Each sentence through its own time-distributed dense layer and GRU; then dense layers.

    Mitura (2017). With `share_cell`, a sentence's GRU layers all use the same weights, as in the
    original. `PairClassifier` describes the input and the remaining arguments.

    Args:
        hidden_width: The width of the projection and the GRU.
        gru_layers, share_cell: The GRU layers for each sentence, and whether they share weights.
        dense_layers, dense_width: The layers before the classifier.
        train_words: Train the word table.

    Example:
        model = GRUEncoders(word_count=100, hidden_width=32, dense_width=64)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    batches_exactly = True

    def __init__(
        self,
        *,
        hidden_width: int = 300,
        gru_layers: int = 1,
        share_cell: bool = True,
        dense_layers: int = 3,
        dense_width: int = 600,
        train_words: bool = False,
        **kwargs: Unpack[FrozenWordOptions],
    ) -> None:
        super().__init__(train_words=train_words, **kwargs)
        if list(self.embedders) != ["words"]:
            raise ValueError("the GRU encoders read words, and no other feature")
        dtype = self.policy
        self.gru_layers = gru_layers
        self.projections = [
            FastTimeDistributed(Dense(hidden_width, "relu", dtype=dtype), dtype=dtype)
            for _ in SIDES
        ]
        cells = 1 if share_cell else gru_layers
        self.grus = [[_gru(hidden_width, dtype) for _ in range(cells)] for _ in SIDES]
        self.hidden = [Dense(dense_width, "relu", dtype=dtype) for _ in range(dense_layers)]
        self.classifier = Dense(
            self.classes,
            kernel_initializer=keras.initializers.TruncatedNormal(stddev=0.1),
            bias_initializer=keras.initializers.Constant(0.1),
            dtype=dtype,
        )
        for gru in keras.tree.flatten(self.grus):
            gru.build((None, None, hidden_width))
        self.choose_kernels(on_gpu=False, xla=False)
        self.build()

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        x = ops.concatenate([self.encode(premise, 0, noise), self.encode(hypothesis, 1, noise)], -1)
        for dense in self.hidden:
            x = self.drop(dense(x), noise)
        return self.classifier(x)

    def encode(self, sentence: SentenceArrays, side: int, noise: Noise | None) -> Tensor:
        """The top layer's output at the last real token: (batch, hidden_width)."""
        table, cells = self.word_table, self.grus[side]
        assert table is not None
        words = ops.transpose(sentence["words"])

        def input_products(ids: Tensor) -> Tensor:
            return cells[0].input_products(self.projections[side](table(ids)))

        if self._skips_repeated_words:  # the GRU's input depends on the word alone
            distinct, places = ops.unique(words, sorted=False, return_inverse=True)
            products = ops.take(input_products(distinct[None])[0], places, axis=0)
        else:
            products = input_products(words)
        states = cells[0].states_from(products)  # (time, batch, hidden_width)
        for layer in range(1, self.gru_layers):
            cell = cells[layer % len(cells)]
            states = cell.states_from(cell.input_products(self.drop(states, noise)))
        # Padding comes last, and changes no state before it. An empty sentence gives zeros.
        counts = ops.arange(1, ops.shape(states)[0] + 1, dtype="int32")[:, None]
        is_last = ops.cast(ops.equal(counts, sentence["length"]), states.dtype)
        return self.drop(ops.sum(states * is_last[..., None], axis=0), noise)

    def sentence_vectors(self, sentence: SentenceArrays, side: int) -> Tensor:
        return self.encode(sentence, side, None)

    def choose_kernels(self, on_gpu: bool, xla: bool) -> None:
        """cuDNN lacks this form of the GRU, so a GPU relies on XLA, which needs static shapes."""
        self._skips_repeated_words = not (xla or keras.backend.backend() == "jax")


def _gru(width: int, dtype: str) -> FastGRU:
    """Starts like TensorFlow 1's cell, where the input and the state share two Glorot kernels."""

    def kernel(shape: Shape, dtype: str | None = None) -> Tensor:
        parts = [(2 * width, 2 * width), (2 * width, width)]  # the gates, the candidate
        drawn = [keras.initializers.GlorotUniform()(part, dtype) for part in parts]
        return ops.concatenate(drawn, axis=1)[:width]

    def bias(shape: Shape, dtype: str | None = None) -> Tensor:
        return ops.concatenate([ops.ones((2 * width,), dtype), ops.zeros((width,), dtype)])

    return FastGRU(
        width,
        reset_after=False,
        return_sequences=True,
        return_state=True,
        kernel_initializer=kernel,
        recurrent_initializer=kernel,
        bias_initializer=bias,
        dtype=dtype,
    )
