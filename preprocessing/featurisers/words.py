from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from preprocessing.featurisers.base import Arrays, ArraySpec, Featuriser, Tokens
from preprocessing.reading.pairs import Pair
from preprocessing.vocabulary import FIRST_ID, UNKNOWN


@dataclass(frozen=True, kw_only=True)
class WordFeaturiser(Featuriser):
    """Gives `<side>_words`: each token's id in the vocabulary."""

    has_words = True

    @property
    def model_arguments(self) -> dict[str, Any]:
        return super().model_arguments | {"word_count": FIRST_ID + len(self.vocabulary.words)}

    @property
    def inputs(self) -> dict[str, ArraySpec]:
        return super().inputs | self.per_token("words", np.int32)

    def compute(self, pairs: Sequence[Pair], tokens: Tokens, arrays: Arrays) -> None:
        super().compute(pairs, tokens, arrays)
        find, with_vector = self.vocabulary.word_ids.get, self.vocabulary.with_vector
        for side, sentences in tokens.items():
            ids = arrays[f"{side}_words"]
            self.fill_rows(ids, (list(map(find, words, repeat(UNKNOWN))) for words in sentences))
            arrays["unknown_tokens"] += np.sum(ids == UNKNOWN, axis=1)
            arrays["all_known"] &= np.fromiter(map(with_vector.issuperset, sentences), bool)
