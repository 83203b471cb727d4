"""What every featuriser declares and computes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from preprocessing.reading.columns import SENTENCES
from preprocessing.reading.pairs import Pair, Sentence
from preprocessing.vocabulary import Vocabulary

Arrays = dict[str, np.ndarray]
Tokens = Mapping[str, Sequence[Sequence[str]]]  # for each side, each sentence's tokens, uncropped


@dataclass(frozen=True)
class ArraySpec:
    """One pair's part of an array. The cache, the micro-batches and exports all follow this."""

    shape: tuple[int, ...]
    dtype: DTypeLike
    cropped_by: tuple[str, ...] = ()  # for each leading axis, the side whose tokens it runs over
    compressed: bool = False  # in the cache: smaller, but far slower to read


# Counted for every pair, beside the model's inputs.
_COUNTS = {
    "label": ArraySpec((), np.int32),
    "cropped": ArraySpec((), np.int32),
    "tokens": ArraySpec((), np.int32),
    "unknown_tokens": ArraySpec((), np.int32),
    "all_known": ArraySpec((), bool),  # every word has a vector
}


@dataclass(frozen=True, kw_only=True)
class Featuriser(ABC):
    """Turns pairs into a model's inputs, padded on the right with zeros.

    The fields other than `vocabulary` are settings of the same names. A subclass declares its
    arrays in `inputs` and fills them in `compute`, each time adding to those of its parent.
    """

    version: ClassVar[int] = 1  # raise it when the same text comes to give other arrays
    has_words: ClassVar[bool] = False  # whether it needs a vocabulary and word vectors

    length: int
    hypothesis_only: bool = False
    vocabulary: Vocabulary = field(default_factory=Vocabulary, repr=False)

    @classmethod
    def option_names(cls) -> list[str]:
        return [option.name for option in fields(cls) if option.name != "vocabulary"]

    @property
    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.option_names()}

    @property
    def identity(self) -> list[Any]:
        """All that decides the arrays, apart from the text and the vocabulary."""
        classes = [cls for cls in type(self).__mro__ if issubclass(cls, Featuriser)]
        # Without defaults, so that a new option leaves stored digests of teachers as they are.
        defaults = {option.name: option.default for option in fields(self)}
        chosen = {name: value for name, value in self.options.items() if value != defaults[name]}
        return [[(cls.__qualname__, cls.version) for cls in classes], chosen]

    @property
    def nltk_resources(self) -> list[str]:
        return []

    @property
    def room(self) -> int:
        """How many of a sentence's own tokens fit."""
        return self.length

    @property
    def reserved_words(self) -> list[str]:
        """Words that the vocabulary needs, though no sentence has them."""
        return []

    @property
    def model_arguments(self) -> dict[str, Any]:
        """What a model must know of these inputs, as arguments of its constructor."""
        return {"length": self.length}

    @property
    def inputs(self) -> dict[str, ArraySpec]:
        return {f"{side}_length": ArraySpec((), np.int32) for side in SENTENCES}

    @property
    def arrays(self) -> dict[str, ArraySpec]:
        """All that a call returns: the inputs, and each pair's label and counts."""
        return self.inputs | _COUNTS

    @property
    def archived(self) -> dict[str, ArraySpec]:
        """Arrays that the cache keeps for other programs, and that training never reads."""
        return {}

    def compute_archived(self, arrays: Arrays) -> Arrays:
        return {}

    def per_token(self, name: str, dtype: DTypeLike, *rest: int) -> dict[str, ArraySpec]:
        """Declares `premise_<name>` and `hypothesis_<name>`, with a row for each token."""
        shape = (self.length, *rest)
        return {f"{side}_{name}": ArraySpec(shape, dtype, (side,)) for side in SENTENCES}

    @abstractmethod
    def tokens(self, sentence: Sentence) -> Sequence[str]:
        """All the sentence's positions, before cropping."""

    def compute(self, pairs: Sequence[Pair], tokens: Tokens, arrays: Arrays) -> None:
        """Fills `arrays`, which start as zeros and have a row for each pair."""
        arrays["label"][:] = [pair.label for pair in pairs]
        arrays["all_known"][:] = True
        for side in SENTENCES:
            counts = np.array(list(map(len, tokens[side])), int)
            arrays[f"{side}_length"][:] = np.minimum(counts, self.length)
            arrays["tokens"] += arrays[f"{side}_length"]
            arrays["cropped"] |= counts > self.length

    def fill_rows(self, array: np.ndarray, rows: Iterable[Sequence[Any]]) -> None:
        """Writes each sentence's values, one for each token, to the start of its row."""
        kept = [row[: self.length] for row in rows]
        if values := list(chain.from_iterable(kept)):
            array[np.arange(self.length) < np.array(list(map(len, kept)))[:, None]] = values

    def tokenize(self, pairs: Sequence[Pair]) -> Tokens:
        return {side: [self.tokens(getattr(pair, side)) for pair in pairs] for side in SENTENCES}

    def visible(self, pair: Pair) -> Pair:
        """What the model may see of a pair."""
        return replace(pair, premise=Sentence("")) if self.hypothesis_only else pair

    def positions(self, pair: Pair) -> dict[str, list[str]]:
        """For each side, the token that each real row of the arrays stands for."""
        tokens = self.tokenize([self.visible(pair)])
        return {side: list(sentence[: self.length]) for side, (sentence,) in tokens.items()}

    def shortened(self, arrays: Arrays, length: int) -> Arrays:
        """A copy in which all tokens after the first `length` have become padding."""
        arrays = {name: array.copy() for name, array in arrays.items()}
        for name, spec in self.inputs.items():
            for axis in range(1, 1 + len(spec.cropped_by)):
                arrays[name].swapaxes(0, axis)[length:] = 0
        return arrays | {f"{s}_length": arrays[f"{s}_length"].clip(max=length) for s in SENTENCES}

    def __call__(self, pairs: Sequence[Pair]) -> Arrays:
        specs, pairs = self.arrays.items(), list(map(self.visible, pairs))
        arrays = {name: np.zeros((len(pairs), *spec.shape), spec.dtype) for name, spec in specs}
        self.compute(pairs, self.tokenize(pairs), arrays)
        return arrays
