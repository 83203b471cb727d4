"""What checking needs of a model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from diin_data.featurisers import Featuriser
from diin_data.reading.pairs import Pair, Sentence
from diin_tf.checking.relevance import WordStatistics
from diin_tf.checking.verdicts import ENTAILMENT
from diin_tf.errors import UserError


class Judgement(NamedTuple):
    probabilities: np.ndarray  # by label
    is_unread: bool  # the model lacks most of the pair's words


class Reader(Protocol):
    """What decides which pairs a model is given."""

    @property
    def reads_context(self) -> bool:
        """Whether it has learned to tell a claim from its context."""

    @property
    def premise_sentences(self) -> int | None:
        """The most that it reads at once, if it was trained on few."""

    def count_tokens(self, plain: str) -> int: ...

    def max_premise_tokens(self, plain_hypothesis: str) -> int: ...

    def word_statistics(self, words: Sequence[str]) -> WordStatistics: ...


class Model(Reader, Protocol):
    @property
    def name(self) -> str: ...

    @property
    def labels(self) -> tuple[str, ...]: ...

    @property
    def threshold(self) -> float: ...

    def judge(self, pairs: Iterable[Pair]) -> Iterator[Judgement]:
        """In order, and a few at a time."""


def entailment_column(labels: Sequence[str], purpose: str) -> int:
    if ENTAILMENT not in labels:
        raise UserError(
            f"{purpose} needs a model with the label {ENTAILMENT}, and this one has"
            f" {','.join(labels)}"
        )
    return labels.index(ENTAILMENT)


@dataclass(frozen=True)
class UntrainedReader:
    """Reads as a model with this featuriser will, before there is one."""

    featuriser: Featuriser
    reads_context: bool
    premise_sentences: int | None = None

    def count_tokens(self, plain: str) -> int:
        return self.featuriser.count_tokens(Sentence(plain, is_plain=True))

    def max_premise_tokens(self, plain_hypothesis: str) -> int:
        return self.featuriser.max_premise_tokens(Sentence(plain_hypothesis, is_plain=True))

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        return WordStatistics()
