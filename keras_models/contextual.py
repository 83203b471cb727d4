"""Two heads on a pretrained encoder: DIIN's interaction grid, and the first token alone."""

from collections.abc import Mapping
from typing import Unpack

import keras
from keras import ops

from keras_models.classifier import SentenceArrays, lead
from keras_models.embedders.pieces import PieceEmbedder
from keras_models.layers import Noise
from keras_models.layers.basic import Affine
from keras_models.pair_classifier import PairClassifier, PairOptions
from keras_models.tensors import Derivative, Tensor, real_tokens, register, rows_from
from keras_models.transformer.encoder import gelu


def _pieces(model: PairClassifier) -> PieceEmbedder:
    if "pieces" not in model.embedders:
        raise ValueError(f"{type(model).__name__} reads an encoder, and needs tokenizer=pieces")
    return model.embedders["pieces"]


@register
class ContextualDIIN(PairClassifier):
    """Encoder -> interaction tensor -> one dense block -> maximum, and the first token -> logits.

    The encoder takes the place of DIIN's highway, self-attention and fuse gate. Unlike DIIN's, this
    grid masks its padding. `PairClassifier` describes the remaining arguments.

    Args:
        grid_width: The vectors are narrowed to this before they are multiplied. Their cosine is
            one more channel.
        layers_per_block, growth_rate: The 3×3 convolutions, and the channels that each adds.
    """

    batches_exactly = True

    def __init__(
        self,
        *,
        grid_width: int = 48,
        layers_per_block: int = 2,
        growth_rate: int = 32,
        **kwargs: Unpack[PairOptions],
    ) -> None:
        super().__init__(**kwargs)
        _pieces(self)
        self.narrow = Affine(grid_width, dtype=self.policy)
        self.convolutions = [
            keras.layers.Conv2D(
                growth_rate,
                3,
                padding="same",
                activation="relu",
                data_format="channels_last",
                dtype=self.policy,
            )
            for _ in range(layers_per_block)
        ]
        self.hidden = keras.layers.Dense(128, gelu, dtype=self.policy)
        self.classifier = keras.layers.Dense(self.classes, dtype=self.policy)
        self.build()

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        return self._read(*self._interaction(premise, hypothesis, noise), noise)

    def _interaction(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The grid, 1 for each of its real cells, and the first token's vector."""
        p, h = self.embed_tokens(premise, noise), self.embed_tokens(hypothesis, noise)
        products = self.narrow(p)[:, :, None] * self.narrow(h)[:, None]
        cosines = ops.matmul(_unit(p), ops.swapaxes(_unit(h), 1, 2))
        in_p, in_h = real_tokens(p, premise["length"]), real_tokens(h, hypothesis["length"])
        is_real = ops.cast(ops.logical_and(in_p[:, :, None], in_h[:, None]), p.dtype)[..., None]
        return ops.concatenate([products, cosines[..., None]], -1) * is_real, is_real, p[:, 0]

    def _read(self, grid: Tensor, is_real: Tensor, first: Tensor, noise: Noise | None) -> Tensor:
        maps = [grid]
        for convolution in self.convolutions:
            maps.append(convolution(ops.concatenate(maps, axis=-1)) * is_real)
        pooled = [ops.max(x, axis=(1, 2)) for x in maps[1:]]  # no cell is below padding's zero
        return self.classifier(self.drop(self.hidden(ops.concatenate([first, *pooled], -1)), noise))

    def explain(self, inputs: Mapping[str, Tensor], gradient: Derivative) -> dict[str, Tensor]:
        """`interaction` is gradient × input of (the top logit − the mean logit), for each cell."""
        grid, is_real, first = self._interaction(*self.sentences(inputs), None)
        slopes = gradient(lambda grid: lead(self._read(grid, is_real, first, None)), grid)
        return {"interaction": ops.sum(slopes * grid, axis=-1)}


def _unit(x: Tensor) -> Tensor:
    return x * ops.rsqrt(ops.sum(x * x, axis=-1, keepdims=True) + 1e-6)


@register
class FirstToken(PairClassifier):
    """Encoder -> the first token's vector -> one dense layer -> logits, as in BERT and DeBERTa."""

    batches_exactly = True

    def __init__(self, **kwargs: Unpack[PairOptions]) -> None:
        super().__init__(**kwargs)
        pieces = _pieces(self)
        if len(self.embedders) > 1:
            raise ValueError("FirstToken reads the encoder alone, and no further feature")
        pieces.first_only = True
        activation = gelu if pieces.encoder.position_buckets else "tanh"
        self.pooler = keras.layers.Dense(pieces.encoder.width, activation, dtype=self.policy)
        self.classifier = keras.layers.Dense(self.classes, dtype=self.policy)
        self.build()

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        return self.classifier(self.drop(self.pooler(premise["vectors"][:, 0]), noise))

    def explain(self, inputs: Mapping[str, Tensor], gradient: Derivative) -> dict[str, Tensor]:
        """`interaction` is what (the top logit − the mean logit) would gain if the two pieces
        attended more to each other, in all layers and heads.
        """
        pieces = _pieces(self)
        ids, segments, mask = pieces.joined(inputs)

        def lead_with(extra: Tensor) -> Tensor:
            vectors = pieces.encoder(ids, segments, mask, extra_scores=extra)
            return lead(self.classify({"vectors": vectors}, {}, None))

        none = ops.zeros_like(mask[:, :, None] * mask[:, None], self.compute_dtype)
        slopes = gradient(lead_with, none)
        rows, columns = (ops.shape(inputs[f"{s}_pieces"])[1] for s in ("premise", "hypothesis"))
        both_ways = slopes + ops.swapaxes(slopes, 1, 2)
        by_hypothesis = rows_from(both_ways, inputs["premise_length"], columns)
        return {"interaction": ops.swapaxes(by_hypothesis, 1, 2)[:, :rows]}
