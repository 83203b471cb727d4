"""Several predictors as one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from diin_tf.errors import UserError
from diin_tf.inference.predictor import Pairs, Predictor
from preprocessing.featurisers import Arrays
from preprocessing.files import key_of
from preprocessing.reading.pairs import Pair


class Ensemble(Predictor):
    """Averages its members' probabilities. The first one chooses the evidence and counts tokens."""

    def __init__(self, members: Sequence[Predictor]) -> None:
        first = members[0]
        if any(set(member.labels) != set(first.labels) for member in members):
            found = " and ".join(",".join(member.labels) for member in members)
            raise UserError(f"the runs of an ensemble need the same labels, not {found}")
        self.members = members
        self.labels, self.block_size = first.labels, first.block_size
        self.long_premise = first.long_premise
        self.length = min(member.length for member in members)
        self.drops_unknown_words = first.drops_unknown_words
        self.featurises_ahead = all(member.featurises_ahead for member in members)
        self.is_labelled_by_user = any(member.is_labelled_by_user for member in members)

    @property
    def digest(self) -> str:
        return key_of(*(member.digest for member in self.members))

    def featurise(self, pairs: list[Pair]) -> Arrays:
        return self.members[0].featurise(pairs)

    def probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        each = []
        for index, member in enumerate(self.members):
            own_features = member.featurise(pairs) if index else features
            features["cropped"] |= own_features["cropped"].astype(bool)
            own = member.probabilities(pairs, own_features)
            each.append(own[:, [member.labels.index(label) for label in self.labels]])
        return np.mean(each, axis=0)

    def with_evidence(self, pair: Pair) -> Pair:
        return self.members[0].with_evidence(pair)

    def request(self, pairs: Pairs, **reading: Any) -> dict[str, list[Any]]:
        raise UserError("an ensemble has no export; build a request with one of its runs")

    def dataset(self, pairs: Pairs, batch_size: int = 32, **reading: Any) -> Any:
        return self.members[0].dataset(pairs, batch_size, **reading)
