"""What checking and classifying need of a `Predictor`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from diin_data.reading.pairs import Pair
from diin_tf.errors import UserError
from diin_tf.inference.backend import PairFeaturiser
from diin_tf.inference.evidence import EvidenceIndex, LongPremise, TokenBudget
from diin_tf.inference.results import Scored
from diin_tf.inference.verdicts import ENTAILMENT


class Model(Protocol):
    @property
    def labels(self) -> tuple[str, ...]: ...

    @property
    def featuriser(self) -> PairFeaturiser: ...

    def index(self, sources: Sequence[str]) -> EvidenceIndex: ...

    def budget(self, hypothesis: str) -> TokenBudget: ...

    def score(
        self,
        pairs: Iterable[Pair],
        long_premise: LongPremise | None = None,
        block_size: int | None = None,
    ) -> Iterator[Scored]: ...


def entailment_column(model: Model, purpose: str) -> int:
    if ENTAILMENT not in model.labels:
        raise UserError(
            f"{purpose} needs a model with the label {ENTAILMENT}, and this one has"
            f" {','.join(model.labels)}"
        )
    return model.labels.index(ENTAILMENT)
