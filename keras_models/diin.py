"""The Densely Interactive Inference Network."""

from collections.abc import Iterable, Mapping
from typing import Unpack

import keras
import numpy as np
from keras import ops

from keras_models.autoencoder import TrigramAutoencoder
from keras_models.classifier import SIDES, SentenceArrays, lead
from keras_models.layers import DenseNet, FuseGate, Highway, Noise, SelfAttention
from keras_models.pair_classifier import DecayOptions, PairClassifier
from keras_models.tensors import Derivative, Tensor, register


@register
class DIIN(PairClassifier):
    """Features -> highway -> self-attention -> fuse gate -> interaction -> DenseNet -> logits.

    Gong, Luo and Zhang (2018), with the input features and ablations of Uray (2018).
    `PairClassifier` describes the input and the remaining arguments.

    Args:
        char_width, char_filters, char_kernel_size: The width of a character's embedding, and the
            width and window of the convolution over them.
        autoencoder: Compress one-hot trigrams with a frozen autoencoder.
        highway_layers: The number of highway layers.
        attention, fuse_gate: Whether the encoder has them. Without attention there is no fuse gate.
        dense_blocks: DenseNet blocks. With 0, the maximum over time takes the DenseNet's place.
        layers_per_block, growth_rate: A block's convolutions, and the channels that each adds.
        scale_down_ratio, transition_ratio: The share of channels that enters the DenseNet, and that
            each transition keeps.
        keep_decay: The factor on the keep rate for each `keep_decay_steps`.

    Example:
        model = DIIN(word_count=100, word_width=16, length=8, dense_blocks=1, layers_per_block=2)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    def __init__(
        self,
        *,
        char_width: int = 8,
        char_filters: int = 100,
        char_kernel_size: int = 5,
        autoencoder: bool = False,
        highway_layers: int = 2,
        attention: bool = True,
        fuse_gate: bool = True,
        dense_blocks: int = 3,
        layers_per_block: int = 8,
        growth_rate: int = 20,
        scale_down_ratio: float = 0.3,
        transition_ratio: float = 0.5,
        keep_decay: float = 0.977,
        **kwargs: Unpack[DecayOptions],
    ) -> None:
        super().__init__(keep_decay=keep_decay, **kwargs)
        dtype, rows = self.policy, self.length
        self.add_char_feature(char_width, char_filters, char_kernel_size)
        self.autoencoder = self.densenet = None
        if autoencoder:
            if list(self.embedders) != ["one_hot"]:
                raise ValueError("the autoencoder needs one-hot characters as the only feature")
            self.autoencoder = TrigramAutoencoder(self.length, trainable=False, dtype=dtype)
            rows -= 2
        self.highways = [Highway(dtype=dtype) for _ in range(highway_layers)]
        self.attentions = [SelfAttention(rows, dtype=dtype) for _ in SIDES if attention]
        schedule = self.dropout.keep_rate, keep_decay, self.dropout.decay_steps
        self.fuse_gates = [FuseGate(*schedule, dtype=dtype) for _ in self.attentions if fuse_gate]
        if dense_blocks:
            self.densenet = DenseNet(
                rows,
                dense_blocks,
                layers_per_block,
                growth_rate,
                scale_down_ratio,
                transition_ratio,
                dtype=dtype,
            )
        self.classifier = keras.layers.Dense(self.classes, dtype=dtype)
        self.build()

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        p, h = self.encode(premise, 0, noise), self.encode(hypothesis, 1, noise)
        if self.densenet is None:
            p, h = ops.max(p, axis=1), ops.max(h, axis=1)
            return self.classifier(self.drop(ops.concatenate([p, h, p - h, p * h], -1), noise))
        return self._read_interaction(_interaction(p, h), noise)

    def _read_interaction(self, grid: Tensor, noise: Noise | None) -> Tensor:
        assert self.densenet is not None
        maps = self.densenet(self.drop(grid, noise))
        flat = ops.reshape(maps, (-1, maps.shape[1] * maps.shape[2] * maps.shape[3]))
        return self.classifier(self.drop(flat, noise))

    def embed(self, sentence: SentenceArrays, noise: Noise | None) -> Tensor:
        """The features of each token, through the highway: (batch, rows, width)."""
        x = self.embed_tokens(sentence, noise)
        if self.autoencoder is not None:
            x = self.autoencoder(x)
        for highway in self.highways:
            x = highway(x)
        return x

    def encode(self, sentence: SentenceArrays, side: int, noise: Noise | None) -> Tensor:
        x = self.embed(sentence, noise)
        if not self.attentions:
            return x
        attended = self.attentions[side](x, sentence["length"])
        if not self.fuse_gates:
            return attended
        return self.fuse_gates[side](x, attended, training=noise is not None, noise=noise)

    def choose_kernels(self, on_gpu: bool, xla: bool) -> None:
        if self.densenet is not None:
            self.densenet.winograd = self.densenet.sorted_gradients = not (on_gpu or xla)

    @property
    def tied_kernels(self) -> list[tuple[keras.Variable, keras.Variable]]:
        tied = []
        if self.attentions:
            tied.append((self.attentions[0].kernel, self.attentions[1].kernel))
        if self.fuse_gates:
            tied += zip(self.fuse_gates[0].kernels, self.fuse_gates[1].kernels, strict=True)
        return tied

    def pretrain(self, batches: Iterable[Mapping[str, np.ndarray]]) -> dict[str, float]:
        if self.autoencoder is None:
            return {}
        sentences = (sentence for batch in batches for sentence in self.sentences(batch))
        texts = (
            (np.asarray(self.embed_tokens(s, None), "float32"), s["length"]) for s in sentences
        )
        return {"autoencoder_accuracy": self.autoencoder.learn(texts)}

    def explain(self, inputs: Mapping[str, Tensor], gradient: Derivative) -> dict[str, Tensor]:
        """`interaction` is gradient × input of (the top logit − the mean logit), for each cell."""
        if self.densenet is None:
            return {}
        sentences = self.sentences(inputs)
        grid = _interaction(*(self.encode(s, side, None) for side, s in enumerate(sentences)))
        slopes = gradient(lambda grid: lead(self._read_interaction(grid, None)), grid)
        maps = {"interaction": ops.sum(slopes * grid, axis=-1)}
        for side, layer, sentence in zip(SIDES, self.attentions, sentences, strict=False):
            maps[side] = layer.attention(self.embed(sentence, None), sentence["length"])
        return maps


def _interaction(premise: Tensor, hypothesis: Tensor) -> Tensor:
    """(batch, premise rows, hypothesis rows, width). Padding is not masked, as in the original."""
    return ops.expand_dims(premise, 2) * ops.expand_dims(hypothesis, 1)
