"""What a `Predictor` needs of a runtime."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from diin_data.featurisers import Arrays
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import Pair, Sentence
from diin_tf.checking.relevance import WordStatistics
from diin_tf.errors import UserError

if TYPE_CHECKING:
    import tensorflow as tf

    from diin_tf.inference.explanation import Explanation
    from keras_models import PairClassifier

Request = dict[str, list[str] | list[list[str | int]]]  # a SavedModel's inputs: texts, or rows


class PairFeaturiser(Protocol):
    @property
    def length(self) -> int:
        """In tokens; longer input is cropped."""

    @property
    def clean_text(self) -> bool:
        """Whether it is for text as it comes, and not for a paper's tokens."""

    def __call__(self, pairs: Sequence[Pair]) -> Arrays:
        """The model's inputs, and each pair's `cropped`, `tokens` and `unknown_tokens`."""

    def count_tokens(self, sentence: Sentence) -> int: ...

    def max_premise_tokens(self, hypothesis: Sentence) -> int: ...

    def is_mostly_unknown(self, pair: Pair) -> bool:
        """Whether the model lacks most words of either sentence."""

    def fingerprint(self) -> object:
        """All that decides the arrays, in a form that JSON can hold."""


class NetworkTools(Protocol):
    """What only a model with a Keras network can do."""

    @property
    def model(self) -> "PairClassifier": ...

    def compiled(self) -> "PairClassifier": ...

    def explain(self, pair: Pair) -> "Explanation": ...

    def encode(self, sentences: Iterable[str], side: str) -> np.ndarray: ...

    def export(self, folder: Path, format: str, int8: bool) -> None: ...


class GraphInputs(Protocol):
    """What only a model with one of our featurisers can give."""

    def request(self, pairs: Iterable[Pair]) -> Request: ...

    def dataset(self, file: PairFile, batch_size: int) -> "tf.data.Dataset": ...


class Backend(ABC):
    """Turns featurised pairs into logits. Several threads may call it at once."""

    kind: str  # for messages, such as "an export"
    block_size = 1024  # how many pairs it is given at once, to sort by length
    overlaps_featurising = True  # whether the next block is featurised while it works

    @abstractmethod
    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        """(pairs, labels), not calibrated."""

    @abstractmethod
    def weight_bytes(self) -> Iterable[bytes]:
        """The present weights, in a fixed order."""

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        return WordStatistics()

    def network_tools(self, purpose: str) -> NetworkTools:
        raise self.refusal(purpose)

    def network(self) -> "PairClassifier":
        """The Keras network. From now on `logits` follows its weights."""
        return self.network_tools("network").compiled()

    def export(self, folder: Path, format: str, int8: bool) -> None:
        self.network_tools("export").export(folder, format, int8)

    def tensorflow_inputs(self, purpose: str) -> GraphInputs:
        raise self.refusal(purpose)

    def refusal(self, purpose: str) -> UserError:
        return UserError(f"{purpose} needs a single run folder, not {self.kind}")
