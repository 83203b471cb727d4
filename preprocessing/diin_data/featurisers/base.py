"""What turns pairs into arrays: a featuriser for the tokens, and one for each of their features."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from diin_data.documents import plain_text
from diin_data.errors import InputError
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair, Sentence
from diin_data.text.capitals import recased, usual_capitals
from diin_data.vocabulary import Vocabulary

if TYPE_CHECKING:
    import tensorflow as tf

Arrays = dict[str, np.ndarray]
Tokens = Mapping[str, Sequence[Sequence[str]]]  # for each side, each sentence's tokens, uncropped
Arguments = dict[str, object]  # of a model's constructor, or settings by their names


@dataclass(frozen=True)
class ArraySpec:
    """One pair's part of an array. The cache, the micro-batches and exports all follow this."""

    shape: tuple[int, ...]
    dtype: DTypeLike
    cropped_by: tuple[str, ...] = ()  # for each leading axis, the side whose tokens it runs over
    compressed: bool = False  # in the cache: smaller, but far slower to read

    @property
    def graph_dtype(self) -> DTypeLike:
        return np.float32 if np.issubdtype(self.dtype, np.floating) else np.int32

    def cropping(self, rows: Mapping[str, int]) -> tuple[slice, ...]:
        """The index that keeps so many tokens of each side, in a batch."""
        return slice(None), *(slice(rows[side]) for side in self.cropped_by)


class Identity(NamedTuple):
    """All that decides a featuriser's arrays, apart from the text and the vocabulary."""

    classes: list[tuple[str, int]]  # each with its version
    features: list[tuple[str, int]]
    options: Arguments


# Counted for every pair, beside the model's inputs.
_COUNTS = {
    "label": ArraySpec((), np.int32),
    "cropped": ArraySpec((), np.int32),
    "tokens": ArraySpec((), np.int32),
    "unknown_tokens": ArraySpec((), np.int32),
    "all_known": ArraySpec((), bool),  # every word has a vector
}


@dataclass(frozen=True, kw_only=True)
class TokenFeaturiser:
    """Computes one input feature: some numbers for each token. A subclass writes `values`.

    Attributes:
        shape, dtype: One token's part of the feature.
        version: Raise it when the same text comes to give other values, so that caches are rebuilt.

    Example:
        class Lengths(diin_tf.TokenFeaturiser):
            def values(self, tokens, other):
                return [min(len(token), 20) for token in tokens]
    """

    shape: ClassVar[tuple[int, ...]] = ()
    dtype: ClassVar[DTypeLike] = np.int32
    version: ClassVar[int] = 1

    name: str  # a subclass's further fields are settings of the same names

    def values(self, tokens: Sequence[str], other: Sequence[str]) -> ArrayLike:
        """A value for each of a sentence's tokens. `other` is the other sentence."""
        raise NotImplementedError

    def graph_values(self, tokens: "tf.Tensor", other: "tf.Tensor") -> "tf.Tensor":
        """The same in TensorFlow's operations, which only an export needs.

        Both are strings (sentences, length), padded with "". The values of padding are dropped.
        """
        raise NotImplementedError

    @property
    def nltk_resources(self) -> list[str]:
        return []

    def inputs(self, owner: "Featuriser") -> dict[str, ArraySpec]:
        return owner.per_token(self.name, self.dtype, *self.shape)

    def model_arguments(self, owner: "Featuriser") -> Arguments:
        """What the feature's embedder must know, as arguments of the model's constructor."""
        kind = "float32" if np.issubdtype(self.dtype, np.floating) else "int32"
        return {"features": {self.name: {"shape": self.shape, "array_dtype": kind}}}

    def fill(self, owner: "Featuriser", pairs: Sequence[Pair], tokens: Tokens, out: Arrays) -> None:
        for side, other in (SENTENCES, SENTENCES[::-1]):
            array = out[f"{side}_{self.name}"]
            for row, (own, others) in enumerate(zip(tokens[side], tokens[other], strict=True)):
                own = own[: owner.length]
                values = np.asarray(self.values(own, others[: owner.length]))
                if len(own) and values.shape != (len(own), *self.shape):
                    raise InputError(
                        f"the feature {self.name} gave values of the shape {values.shape}, not"
                        f" {(len(own), *self.shape)}: one of its `shape` for each token"
                    )
                array[row, : len(own)] = values.reshape(-1, *self.shape)


@dataclass(frozen=True, kw_only=True)
class Featuriser(ABC):
    """Turns pairs into a model's inputs, padded on the right with zeros.

    A subclass cuts text into tokens, declares their arrays in `inputs` and fills them in
    `compute`. `features` add theirs. The fields after `features` are settings of the same names.
    """

    version: ClassVar[int] = 2  # raise it when the same text comes to give other arrays
    has_words: ClassVar[bool] = False  # whether it needs a vocabulary and word vectors
    hub_input_names: ClassVar[tuple[str, ...]] = ()  # if an export takes Hugging Face's inputs

    # The settings that turn on a feature of these tokens, each with the feature's name.
    feature_flags: ClassVar[Mapping[str, str]] = {}

    vocabulary: Vocabulary = field(default_factory=Vocabulary, repr=False)
    features: tuple[TokenFeaturiser, ...] = ()
    length: int
    hypothesis_only: bool = False
    clean_text: bool = False

    @classmethod
    def option_names(cls) -> list[str]:
        return [option.name for option in fields(cls)][2:]

    @property
    def options(self) -> Arguments:
        """The settings that it and its features follow."""
        own = {name: getattr(self, name) for name in self.option_names()}
        of_features = {k: v for f in self.features for k, v in vars(f).items() if k != "name"}
        return own | of_features | {"features": ",".join(f.name for f in self.features)}

    @property
    def identity(self) -> Identity:
        classes = [cls for cls in type(self).__mro__ if issubclass(cls, Featuriser)]
        versions = [(type(f).__qualname__, f.version) for f in self.features]
        return Identity([(c.__qualname__, c.version) for c in classes], versions, self.options)

    @property
    def nltk_resources(self) -> list[str]:
        return [resource for feature in self.features for resource in feature.nltk_resources]

    @property
    def max_tokens(self) -> int:
        """How many of a sentence's own tokens fit."""
        return self.length

    @property
    def reserved_words(self) -> list[str]:
        """Words that the vocabulary needs, though no sentence has them."""
        return []

    @property
    def model_arguments(self) -> Arguments:
        """What a model must know of these inputs, as arguments of its constructor."""
        arguments: Arguments = {"length": self.length}
        embedders: Arguments = {}
        for own in (feature.model_arguments(self) for feature in self.features):
            arguments |= own
            embedders |= cast(Arguments, own.get("features", {}))
        return arguments | {"features": embedders}

    @property
    def public_options(self) -> Arguments:
        """Settings to change in an export's record, which must name no path of this machine."""
        return {}

    def save_files(self, folder: Path) -> None:  # noqa: B027
        """Writes what an export needs beside its vocabulary, in order to stand alone."""

    def with_files_in(self, folder: Path) -> "Featuriser":
        """The same featuriser, reading what `save_files` wrote."""
        return self

    def pretrained_weights(self, labels: Sequence[str]) -> Mapping[str, np.ndarray]:
        """The weights that come with these tokens, by their paths in a model."""
        return {}

    @property
    def inputs(self) -> dict[str, ArraySpec]:
        lengths = {f"{side}_length": ArraySpec((), np.int32) for side in SENTENCES}
        return lengths | {k: v for f in self.features for k, v in f.inputs(self).items()}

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

    def count_tokens(self, sentence: Sentence) -> int:
        return len(
            self.tokens(_reworded(sentence, plain_words(sentence)) if self.clean_text else sentence)
        )

    def is_mostly_unknown(self, pair: Pair) -> bool:
        return False

    def max_premise_tokens(self, hypothesis: Sentence) -> int:
        return self.max_tokens

    def fingerprint(self) -> object:
        return self.identity, self.vocabulary.digest

    def compute(self, pairs: Sequence[Pair], tokens: Tokens, arrays: Arrays) -> None:
        """Fills `arrays`, which start as zeros and have a row for each pair."""
        arrays["label"][:] = [pair.label for pair in pairs]
        arrays["all_known"][:] = True
        for side in SENTENCES:
            counts = np.array(list(map(len, tokens[side])), int)
            arrays[f"{side}_length"][:] = np.minimum(counts, self.length)
            arrays["tokens"] += arrays[f"{side}_length"]
            arrays["cropped"] |= counts > self.length
        for feature in self.features:
            feature.fill(self, pairs, tokens, arrays)

    def fill_rows(self, array: np.ndarray, rows: Iterable[Sequence[object]]) -> None:
        """Writes each sentence's values, one for each token, to the start of its row."""
        kept = [row[: self.length] for row in rows]
        if values := list(chain.from_iterable(kept)):
            array[np.arange(self.length) < np.array(list(map(len, kept)))[:, None]] = values

    def tokenize(self, pairs: Sequence[Pair]) -> Tokens:
        return {side: [self.tokens(getattr(pair, side)) for pair in pairs] for side in SENTENCES}

    @cached_property
    def usual_capitals(self) -> dict[str, str]:
        """A vocabulary has the order of its vectors file, which lists the commonest words first."""
        vocabulary = self.vocabulary
        return usual_capitals(word for word in vocabulary.words if word in vocabulary.with_vector)

    def as_read(self, pair: Pair) -> Pair:
        """Cleaned, for a model that cleans its text."""
        return cleaned(pair, self.usual_capitals) if self.clean_text else pair

    def visible(self, pair: Pair) -> Pair:
        """What the model may see of a pair."""
        pair = replace(pair, premise=Sentence("")) if self.hypothesis_only else pair
        return self.as_read(pair)

    def positions(self, pair: Pair) -> dict[str, list[str]]:
        """For each side, the token that each real row of the arrays stands for."""
        tokens = self.tokenize([self.visible(pair)])
        return {side: list(sentence[: self.length]) for side, (sentence,) in tokens.items()}

    def exported_inputs(self, arrays: Arrays) -> Arrays:
        """An ONNX export's inputs: the rows of each side's longest sentence, and a padded one."""
        rows = {side: arrays[f"{side}_length"].max() + 1 for side in SENTENCES}
        specs = self.inputs.items()
        return {name: arrays[name][s.cropping(rows)].astype(s.graph_dtype) for name, s in specs}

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


def plain_words(sentence: Sentence) -> str:
    return sentence.text if sentence.is_plain else plain_text(sentence.text)


def cleaned(pair: Pair, names: Mapping[str, str]) -> Pair:
    """Without markup, and in ordinary case. `names` are words that usually have capitals."""
    premise, hypothesis = plain_words(pair.premise), plain_words(pair.hypothesis)
    return replace(
        pair,
        premise=_reworded(pair.premise, recased(premise, hypothesis, names)),
        hypothesis=_reworded(pair.hypothesis, recased(hypothesis, premise, names)),
    )


def _reworded(sentence: Sentence, text: str) -> Sentence:
    """A parse fits only the text that it came with."""
    return sentence if text == sentence.text else Sentence(text, is_plain=True)


def joined(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
