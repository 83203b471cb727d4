"""Classifies texts without training: a text has a label if it entails a sentence that says so."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import NotRequired, Protocol

import numpy as np
from typing_extensions import TypedDict

from diin_data.documents import says_nothing
from diin_data.progress import progress_bar
from diin_data.reading.pairs import Pair, Sentence
from diin_data.reading.sources import is_unicode
from diin_tf.checking.model import entailment_column
from diin_tf.errors import UserError
from diin_tf.inference.results import LongPremise, Scored

TEMPLATE = "This text is about {}."
_BLOCK_SIZE = 256  # pairs; few enough for the progress to move


class Model(Protocol):
    @property
    def labels(self) -> tuple[str, ...]: ...

    def score(
        self, pairs: Iterable[Pair], long_premise: LongPremise, block_size: int
    ) -> Iterator[Scored]: ...


class Classification(TypedDict):
    label: str | None  # None for a text that the model cannot read
    probabilities: dict[str, float]
    cropped: bool
    labels: NotRequired[list[str]]  # with `multi_label`: those that are likelier than not


@dataclass(frozen=True)
class Classes:
    labels: tuple[str, ...]
    template: str
    multi_label: bool

    @classmethod
    def of(cls, labels: Iterable[str] | str, template: str, multi_label: bool) -> "Classes":
        """`labels` may be joined by commas."""
        given = labels.split(",") if isinstance(labels, str) else labels
        names = tuple(str(label).strip() for label in given)
        is_repeated = len({name.casefold() for name in names}) < len(names)
        if is_repeated or len(names) < (1 if multi_label else 2) or any(map(says_nothing, names)):
            least = "one" if multi_label else "two"
            raise UserError(f"labels are {least} or more different names, not {list(names)!r:.200}")
        if not isinstance(template, str) or "{}" not in template:
            raise UserError(f"the template needs {{}} for the label, as in {TEMPLATE!r}")
        return cls(names, template, multi_label)

    def classify(self, model: Model, texts: Iterable[str]) -> Iterator[Classification]:
        """In order, and with memory that does not grow."""
        column, count = entailment_column(model.labels, "classify"), len(self.labels)
        # Whole texts in each block. The start of a long text says more of its topic than the
        # sentences that share a word with a label.
        size = count * max(_BLOCK_SIZE // count, 1)
        for block in model.score(self._pairs(texts), "crop", block_size=size):
            entailed = block.probabilities[:, column].reshape(-1, count).astype(float)
            cropped = block.features["cropped"].reshape(-1, count).max(axis=1)
            for pair, row, is_cropped in zip(block.pairs[::count], entailed, cropped, strict=True):
                yield self._result(row * (not says_nothing(pair.premise.text)), bool(is_cropped))

    def _pairs(self, texts: Iterable[str]) -> Iterator[Pair]:
        if isinstance(texts, PathLike | Mapping) or hasattr(texts, "columns"):
            raise UserError("texts are a list of strings, or one column of a frame")
        hypotheses = [Sentence(self.template.replace("{}", label)) for label in self.labels]
        for number, text in enumerate(progress_bar("Classifying", texts, unit=" texts"), 1):
            if not isinstance(text, str) or not is_unicode(text):
                raise UserError(f"text {number} must be valid Unicode text, not {text!r:.80}")
            yield from (Pair(Sentence(text), hypothesis) for hypothesis in hypotheses)

    def _result(self, entailed: np.ndarray, cropped: bool) -> Classification:
        label = self.labels[int(entailed.argmax())] if entailed.any() else None
        if not self.multi_label:
            # The chance of each label, given that exactly one is right.
            odds = entailed.clip(min=1e-30) / (1 - entailed).clip(min=1e-7)
            entailed = odds / odds.sum()
        by_label = dict(zip(self.labels, entailed.tolist(), strict=True))
        result = Classification(label=label, probabilities=by_label, cropped=cropped)
        if self.multi_label:
            result["labels"] = [name for name in self.labels if by_label[name] > 0.5]
        return result
