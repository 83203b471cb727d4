"""CAFE as its authors' code builds it, which differs in many ways from its paper."""

from typing import Unpack

import keras
from keras import ops

from keras_models.cafe import check_features, compressed_comparisons
from keras_models.classifier import SentenceArrays
from keras_models.layers import FactorizationMachine, Noise, SentenceLSTM, SoftAlignment
from keras_models.layers.basic import Affine, Lookup, PartlyFrozenLookup
from keras_models.pair_classifier import CAFEOptions, PairClassifier
from keras_models.tensors import Tensor, last_real, max_pool, mean_pool, register

_SUMMARY_FACTORS = 4


@register
class AuthorsCAFE(PairClassifier):
    """One highway -> alignments -> an LSTM that also reads the intra-aligned vector -> ReLUs.

    The defaults are those of the command in the README of Tay, Luu and Hui's code.
    `PairClassifier` describes the input and the remaining arguments.

    Args:
        hidden_width: The width of the encoder and the LSTM.
        prediction_width: The width of the four layers before the classifier.
        char_width, char_units: The width of a character's embedding, and of each direction of the
            LSTM over a word's characters.
        tag_width: The width of a tag's embedding.
        factors: The rank of the factorisation machines.
        train_words: Train the word table.
        keep_rate: Dropout's keep rate.

    Example:
        model = AuthorsCAFE(word_count=100, hidden_width=32, prediction_width=64)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    def __init__(
        self,
        *,
        hidden_width: int = 200,
        prediction_width: int = 300,
        char_width: int = 20,
        char_units: int = 64,
        tag_width: int = 10,
        factors: int = 10,
        train_words: bool = False,
        keep_rate: float = 0.8,
        **kwargs: Unpack[CAFEOptions],
    ) -> None:
        super().__init__(train_words=train_words, keep_rate=keep_rate, **kwargs)
        check_features(self)
        dtype = self.policy
        if "chars" in self.embedders:
            self.char_table = Lookup(
                self.embedders["chars"].count, char_width, "glorot_uniform", dtype=dtype
            )
            self.char_lstm = SentenceLSTM(char_units, bidirectional=True, dtype=dtype)
        if "tags" in self.embedders:
            self.tag_table = Lookup(self.embedders["tags"].count + 1, tag_width, dtype=dtype)
        self.transform, self.gate, self.carry = (
            Affine(hidden_width, activation, bias_initializer=_tenth(), dtype=dtype)
            for activation in ("relu", "sigmoid", None)
        )
        self.intra, self.inter = (SoftAlignment(use_bias=False, dtype=dtype) for _ in range(2))
        self.compressors = [FactorizationMachine(factors, "zeros", dtype=dtype) for _ in range(6)]
        self.summary_machine = FactorizationMachine(_SUMMARY_FACTORS, "zeros", dtype=dtype)
        self.lstm = SentenceLSTM(hidden_width, dtype=dtype)
        self.predictor = [Affine(prediction_width, "relu", dtype=dtype) for _ in range(4)]
        self.classifier = keras.layers.Dense(self.classes, dtype=dtype)
        self.build()

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        p, h = self._encode(premise, noise), self._encode(hypothesis, noise)
        h_with_p, p_with_h = self.inter(p, premise["length"], h, hypothesis["length"])
        p = self._read(p, h_with_p, premise["length"], noise)
        h = self._read(h, p_with_h, hypothesis["length"], noise)
        x = ops.concatenate([p, h, p * h, p - h], axis=-1)
        for first, second in (self.predictor[:2], self.predictor[2:]):
            x = self.drop(second(first(x)), noise)
        return self.classifier(x)

    def _encode(self, sentence: SentenceArrays, noise: Noise | None) -> Tensor:
        assert self.word_table is not None
        parts = [self.word_table(sentence["words"])]
        if "chars" in self.embedders:
            parts.append(self._spelling(sentence["chars"]))
        if "tags" in self.embedders:
            parts.append(self.tag_table(sentence["tags"]))
        x = self.drop(ops.concatenate(parts, axis=-1), noise)
        gate = self.gate(x)
        return gate * self.transform(x) + (1 - gate) * self.carry(x)

    def _spelling(self, chars: Tensor) -> Tensor:
        """Each direction's final output over a word's characters: (batch, rows, 2 * units)."""
        assert self.char_table is not None
        words = ops.reshape(chars, (-1, chars.shape[-1]))
        lengths = ops.sum(ops.cast(words > 0, "int32"), axis=1)
        forward, backward = ops.split(self.char_lstm(self.char_table(words), lengths), 2, axis=-1)
        final = ops.concatenate([last_real(forward, lengths), backward[:, 0]], axis=-1)
        return ops.reshape(final, (*ops.shape(chars)[:2], final.shape[-1]))

    def _read(self, x: Tensor, inter: Tensor, lengths: Tensor, noise: Noise | None) -> Tensor:
        intra, inter = self.drop(self.intra(x, lengths), noise), self.drop(inter, noise)
        numbers = ops.concatenate(compressed_comparisons(x, [intra, inter], self.compressors), -1)
        joined = ops.concatenate([x, numbers, self.summary_machine(numbers), intra], axis=-1)
        states = self.lstm(joined, lengths)
        pooled = ops.concatenate([max_pool(states, lengths), mean_pool(states, lengths)], axis=-1)
        return self.drop(pooled, noise)

    @property
    def l2_kernels(self) -> list[keras.Variable]:
        """Every trained weight that is no bias, the tables included."""
        spared = (
            self.word_table.embeddings if isinstance(self.word_table, PartlyFrozenLookup) else None
        )
        return [w for w in self.trainable_weights if "bias" not in w.name and w is not spared]


def _tenth() -> keras.Initializer:
    return keras.initializers.Constant(0.1)
