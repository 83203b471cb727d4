"""What a model says of some pairs."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, NotRequired

import numpy as np
from typing_extensions import TypedDict  # on Python 3.11, pydantic describes only this one

from diin_data.featurisers import Arrays
from diin_data.reading.pairs import Pair

LongPremise = Literal["crop", "split"]


class Prediction(TypedDict):
    label: str
    probabilities: dict[str, float]


class Result(Prediction):
    cropped: bool
    mostly_unknown: bool
    evidence: NotRequired[str]


def prediction(labels: Sequence[str], probabilities: np.ndarray) -> Prediction:
    by_label = dict(zip(labels, probabilities.tolist(), strict=True))
    return {"label": labels[int(probabilities.argmax())], "probabilities": by_label}


class Scored(NamedTuple):
    pairs: list[Pair]
    probabilities: np.ndarray  # (pairs, labels)
    features: Arrays
    # If the pairs were split: what was read of each premise, and the part that gave the answer.
    evidence: list[str] | None = None
    deciding: Sequence[Pair] = ()

    def results(self, labels: Sequence[str]) -> Iterator[Result]:
        for index, row in enumerate(self.probabilities):
            result = Result(
                **prediction(labels, row),
                cropped=bool(self.features["cropped"][index]),
                mostly_unknown=bool(self.features["mostly_unknown"][index]),
            )
            if self.evidence is not None:
                result["evidence"] = self.evidence[index]
            yield result
