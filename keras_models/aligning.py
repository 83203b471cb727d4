"""What the models share that align the two sentences by attention."""

from collections.abc import Mapping

from keras import ops

from keras_models.classifier import SentenceArrays, lead
from keras_models.layers import Noise
from keras_models.layers.alignment import attention_weights
from keras_models.pair_classifier import PairClassifier
from keras_models.tensors import Derivative, Tensor


class AligningClassifier(PairClassifier):
    """A subclass writes `align_and_classify`, and can then explain its decisions."""

    def align_and_classify(
        self,
        premise: SentenceArrays,
        hypothesis: SentenceArrays,
        noise: Noise | None,
        probe: Tensor = None,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The logits, and the attention weights to show, named as for `explain`.

        A `probe` is all ones, (batch, premise rows, hypothesis rows). It must multiply each
        attention weight between the sentences, so that its gradient is gradient × weight.
        """
        raise NotImplementedError

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        return self.align_and_classify(premise, hypothesis, noise)[0]

    def explain(self, inputs: Mapping[str, Tensor], gradient: Derivative) -> dict[str, Tensor]:
        sentences = self.sentences(inputs)
        _, maps = self.align_and_classify(*sentences, None)

        def probed_lead(probe: Tensor) -> Tensor:
            return lead(self.align_and_classify(*sentences, None, probe)[0])

        return {"interaction": gradient(probed_lead, ops.ones_like(maps["alignment"])), **maps}


def dot_products(a: Tensor, b: Tensor) -> Tensor:
    """(batch, a's rows, b's rows)."""
    return ops.matmul(a, ops.swapaxes(b, 1, 2))


def attend_both_ways(
    scores: Tensor, premise: SentenceArrays, hypothesis: SentenceArrays, probe: Tensor
) -> tuple[Tensor, Tensor]:
    """The premise's weights over the hypothesis, and the hypothesis's over the premise."""
    to_hypothesis = attention_weights(scores, hypothesis["length"])
    to_premise = attention_weights(ops.swapaxes(scores, 1, 2), premise["length"])
    if probe is None:
        return to_hypothesis, to_premise
    return to_hypothesis * probe, to_premise * ops.swapaxes(probe, 1, 2)
