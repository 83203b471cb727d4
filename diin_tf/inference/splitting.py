"""The rule `split`: the parts of a pair that a model reads, and one answer from theirs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from diin_data.reading.pairs import Pair, Sentence
from diin_tf.inference.evidence import EvidenceIndex, TokenBudget
from diin_tf.inference.results import Scored
from diin_tf.inference.verdicts import ENTAILMENT, deciding_row, statements

_PREMISES_REMEMBERED = 8  # a premise usually comes with several hypotheses
_COMBINED: dict[str, np.ufunc] = {
    "cropped": np.logical_or,
    "mostly_unknown": np.logical_or,
    "all_known": np.logical_and,
    "tokens": np.add,
    "unknown_tokens": np.add,
}


class Parts(NamedTuple):
    pairs: list[Pair]  # each sentence of the hypothesis, with its evidence
    evidence: str  # all of it


class Splitter:
    """It indexes each premise once for all its hypotheses."""

    def __init__(
        self,
        labels: Sequence[str],
        budget: Callable[[str], TokenBudget],
        index: Callable[[Sequence[str]], EvidenceIndex],
    ) -> None:
        self._labels, self._budget = labels, budget
        self._index = lru_cache(_PREMISES_REMEMBERED)(lambda premise: index([premise]))

    def parts(self, pair: Pair) -> Parts:
        index, whole = self._index(pair.premise.text), pair.hypothesis.text
        pairs, read, is_whole = [], set(), False
        # Only entailment says what a conjunction of sentences is.
        for text in statements(whole) if ENTAILMENT in self._labels else [whole]:
            premise, budget = pair.premise, self._budget(text)
            if index.fits_whole(budget):
                is_whole = True
            else:
                read.update(passages := index.select(text, budget))
                premise = Sentence(index.premise(passages))
            hypothesis = pair.hypothesis if text == whole else Sentence(text)
            pairs.append(replace(pair, premise=premise, hypothesis=hypothesis))
        return Parts(pairs, pair.premise.text if is_whole else index.joined(list(read)))

    def combined(self, pairs: list[Pair], parts: list[Parts], scored: Scored) -> Scored:
        """`scored` has a row for each part. The result has one for each pair."""
        starts = np.cumsum([0, *(len(part.pairs) for part in parts)])
        rows = [
            start
            + (end - start > 1 and deciding_row(scored.probabilities[start:end], self._labels))
            for start, end in pairwise(starts)
        ]
        features = {
            name: combine.reduceat(scored.features[name], starts[:-1])
            for name, combine in _COMBINED.items()
            if name in scored.features
        }
        deciding = [scored.pairs[row] for row in rows]
        evidence = [part.evidence for part in parts]
        return Scored(pairs, scored.probabilities[rows], features, evidence, deciding)
