"""Compare, compress and propagate: alignment-factorised encoders."""

from typing import Unpack

import keras
from keras import ops

from keras_models.classifier import SentenceArrays
from keras_models.layers import FactorizationMachine, Highway, Noise, SoftAlignment
from keras_models.layers.basic import Affine, Lookup
from keras_models.pair_classifier import CAFEOptions, PairClassifier
from keras_models.tensors import Tensor, max_pool, mean_pool, real_tokens, register


@register
class CAFE(PairClassifier):
    """Features -> highway -> alignments, each compressed to three numbers -> LSTM -> highway.

    Tay, Luu and Hui (2018). `PairClassifier` describes the input and the remaining arguments.

    Args:
        hidden_width: The width of the encoder and the LSTM.
        prediction_width: The width of the layers before the classifier.
        char_width, char_filters, char_kernel_size: The width of a character's embedding, and the
            width and window of the convolution over them.
        tag_width: The width of a tag's embedding.
        factors: The rank of each factorisation machine. With 0, it is a dense layer.
        inter_attention: Align each token with the other sentence.
        encoding_highway, prediction_highway: Use highway layers there, and not dense ones.
        bidirectional: Use a bidirectional LSTM.
        train_words: Train the word table.
        keep_rate: Dropout's keep rate.

    Example:
        model = CAFE(word_count=100, hidden_width=32, prediction_width=64)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    def __init__(
        self,
        *,
        hidden_width: int = 300,
        prediction_width: int = 600,
        char_width: int = 8,
        char_filters: int = 100,
        char_kernel_size: int = 5,
        tag_width: int = 20,
        factors: int = 10,
        inter_attention: bool = True,
        encoding_highway: bool = True,
        prediction_highway: bool = True,
        bidirectional: bool = False,
        train_words: bool = False,
        keep_rate: float = 0.8,
        **kwargs: Unpack[CAFEOptions],
    ) -> None:
        super().__init__(train_words=train_words, keep_rate=keep_rate, **kwargs)
        check_features(self)
        dtype = self.policy
        self.add_char_feature(char_width, char_filters, char_kernel_size)
        if "tags" in self.embedders:
            self.tag_table = Lookup(self.embedders["tags"].count + 1, tag_width, dtype=dtype)
        self.encoder = _two_layers(hidden_width, encoding_highway, dtype)
        self.intra = SoftAlignment(dtype=dtype)
        self.inter = SoftAlignment(dtype=dtype) if inter_attention else None
        self.compressors = [
            FactorizationMachine(factors, dtype=dtype) if factors else Affine(1, dtype=dtype)
            for _ in range(6 if inter_attention else 3)
        ]
        # Off, so that a saved graph runs on a CPU. `choose_kernels` turns it on for a GPU.
        lstm = keras.layers.LSTM(hidden_width, return_sequences=True, use_cudnn=False, dtype=dtype)
        self.lstm = keras.layers.Bidirectional(lstm, dtype=dtype) if bidirectional else lstm
        self.predictor = _two_layers(prediction_width, prediction_highway, dtype)
        self.classifier = keras.layers.Dense(self.classes, dtype=dtype)
        self.build()

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        p, h = self._encode(premise, noise), self._encode(hypothesis, noise)
        p_lengths, h_lengths = premise["length"], hypothesis["length"]
        with_p, with_h = [self.intra(p, p_lengths)], [self.intra(h, h_lengths)]
        if self.inter is not None:
            h_with_p, p_with_h = self.inter(p, p_lengths, h, h_lengths)
            with_p.append(h_with_p)
            with_h.append(p_with_h)
        p, h = self._read(p, with_p, p_lengths, noise), self._read(h, with_h, h_lengths, noise)
        x = ops.concatenate([p, h, p * h, p - h], axis=-1)
        for layer in self.predictor:
            x = layer(x)
        return self.classifier(self.drop(x, noise))

    def _encode(self, sentence: SentenceArrays, noise: Noise | None) -> Tensor:
        parts = [
            self.tag_table(sentence[name])
            if name == "tags"
            else e.embed(sentence, self.dropping(None))
            for name, e in self.embedders.items()
        ]
        x = ops.concatenate(parts, axis=-1)
        for layer in self.encoder:
            x = layer(x)
        return self.drop(x, noise)

    def _read(
        self, x: Tensor, alignments: list[Tensor], lengths: Tensor, noise: Noise | None
    ) -> Tensor:
        """Joins each token with its compressed comparisons, and pools the LSTM's outputs."""
        numbers = compressed_comparisons(x, alignments, self.compressors)
        mask = None  # a forward LSTM meets the padding last, so it needs none
        if isinstance(self.lstm, keras.layers.Bidirectional):
            mask = real_tokens(x, ops.maximum(lengths, 1))  # cuDNN refuses an empty sequence
        states = self.drop(self.lstm(ops.concatenate([x, *numbers], axis=-1), mask=mask), noise)
        return ops.concatenate([max_pool(states, lengths), mean_pool(states, lengths)], axis=-1)


def check_features(model: PairClassifier) -> None:
    if "words" not in model.embedders or set(model.embedders) - {"words", "chars", "tags"}:
        raise ValueError("CAFE reads words, and beside them only characters and tags")


def compressed_comparisons(
    x: Tensor, alignments: list[Tensor], compressors: list[keras.Layer]
) -> list[Tensor]:
    """For each alignment: the join, the difference and the product, each as one number a token."""
    comparisons = [
        comparison
        for aligned in alignments
        for comparison in (ops.concatenate([x, aligned], axis=-1), x - aligned, x * aligned)
    ]
    return [f(c) for f, c in zip(compressors, comparisons, strict=True)]


def _two_layers(width: int, highway: bool, dtype: str) -> list[keras.Layer]:
    """A highway keeps its input's width, so a ReLU projection to `width` comes first."""
    count = 1 if highway else 2
    dense = [Affine(width, "relu", dtype=dtype) for _ in range(count)]
    return dense + [Highway(dtype=dtype) for _ in range(2) if highway]
