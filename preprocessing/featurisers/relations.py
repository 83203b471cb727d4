from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preprocessing import nltk_data
from preprocessing.featurisers.base import Arrays, ArraySpec, Tokens
from preprocessing.featurisers.treebank import TreebankFeaturiser
from preprocessing.reading.columns import SENTENCES
from preprocessing.reading.pairs import Pair
from preprocessing.text.relations import lemma, relation

_SIDE_PAIRS = (SENTENCES, SENTENCES[::-1])


@dataclass(frozen=True, kw_only=True)
class RelationsFeaturiser(TreebankFeaturiser):
    """Adds `<side>_relations`: WordNet's `relation` of each token to each of the other sentence."""

    @property
    def nltk_resources(self) -> list[str]:
        return list(dict.fromkeys([*super().nltk_resources, nltk_data.WORDNET]))

    @property
    def inputs(self) -> dict[str, ArraySpec]:
        return super().inputs | {
            f"{own}_relations": ArraySpec((self.length,) * 2, np.uint8, (own, other), True)
            for own, other in _SIDE_PAIRS
        }

    def compute(self, pairs: Sequence[Pair], tokens: Tokens, arrays: Arrays) -> None:
        super().compute(pairs, tokens, arrays)
        for row in range(len(pairs)):
            lemmas = {s: list(map(lemma, tokens[s][row][: self.length])) for s in SENTENCES}
            for own, other in _SIDE_PAIRS:
                matrix, others = arrays[f"{own}_relations"][row], lemmas[other]
                for index, a in enumerate(lemmas[own]):
                    if a:
                        matrix[index, : len(others)] = [relation(a, b) if b else 0 for b in others]
