"""The knowledge-based inference model: ESIM with WordNet's relations between words."""

from typing import Unpack

from keras import ops

from keras_models.classifier import SentenceArrays
from keras_models.esim import ESIM
from keras_models.layers import Noise
from keras_models.layers.alignment import attention_weights
from keras_models.layers.basic import Affine
from keras_models.pair_classifier import PairOptions
from keras_models.tensors import Tensor, max_pool, mean_pool, register


@register
class KIM(ESIM):
    """ESIM that also reads k_i = Σ_j α_ij r(a_i, b_j), five numbers for each token.

    Chen et al. (2018). Beside ESIM's input it takes `<side>_relations`, (batch, own rows, the
    other's rows): the hypernymy in eighths, plus 8 for co-hyponyms, 16 for antonyms and 32 for
    synonyms. The hyponymy of two words is the hypernymy in the other sentence's array.

    Args:
        relation_attention: λ, which is added to the attention score of related words.
        relation_pooling: Also pool each sentence by weights that are learned from k.

    Example:
        unrelated = np.zeros((1, 4, 4), "int32")
        relations = {"premise_relations": unrelated, "hypothesis_relations": unrelated}
        model = KIM(word_count=100, hidden_width=32)
        logits = model(batch | relations)  # `PairClassifier` shows the batch
    """

    batches_exactly = False

    def __init__(
        self,
        *,
        relation_attention: float = 0.0,
        relation_pooling: bool = False,
        **kwargs: Unpack[PairOptions],
    ) -> None:
        self.relation_attention, self.relation_pooling = relation_attention, relation_pooling
        super().__init__(**kwargs)

    def add_own_parts(self) -> None:
        self.add_feature("relations", (None,))
        self.importance = Affine(1, "relu", dtype=self.policy) if self.relation_pooling else None

    def scores(
        self, p: Tensor, h: Tensor, premise: SentenceArrays, hypothesis: SentenceArrays
    ) -> Tensor:
        scores = super().scores(p, h, premise, hypothesis)
        if not self.relation_attention:
            return scores
        is_related = ops.max(self.relations(premise, hypothesis), axis=-1) > 0
        return scores + self.relation_attention * ops.cast(is_related, scores.dtype)

    def compose(
        self,
        compared: Tensor,
        weights: Tensor,
        own: SentenceArrays,
        other: SentenceArrays,
        noise: Noise | None,
    ) -> list[Tensor]:
        knowledge = ops.sum(weights[..., None] * self.relations(own, other), axis=2)
        x = self.drop(self.projection(ops.concatenate([compared, knowledge], axis=-1)), noise)
        states = self.composition(ops.concatenate([x, knowledge], axis=-1), own["length"])
        pooled = [mean_pool(states, own["length"]), max_pool(states, own["length"])]
        if self.importance is not None:
            scores = ops.swapaxes(self.importance(knowledge), 1, 2)
            pooled.append(ops.matmul(attention_weights(scores, own["length"]), states)[:, 0])
        return pooled

    def relations(self, own: SentenceArrays, other: SentenceArrays) -> Tensor:
        """(batch, own rows, other rows, 5), in the paper's order."""
        codes = ops.cast(own["relations"], "int32")
        reverse = ops.swapaxes(ops.cast(other["relations"], "int32"), 1, 2)
        eighths = [codes % 8, reverse % 8, *(codes // flag % 2 * 8 for flag in (8, 16, 32))]
        return ops.cast(ops.stack(eighths, axis=-1), self.compute_dtype) / 8
