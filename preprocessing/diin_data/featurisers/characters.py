from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from diin_data.featurisers.base import Arguments, Arrays, ArraySpec, Featuriser, Tokens
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair, Sentence
from diin_data.text.characters import ALPHABETS, cleaned, lowered


@dataclass(frozen=True, kw_only=True)
class CharacterFeaturiser(Featuriser):
    """Uray's characters. `<side>_letters` counts from 1 in the alphabet, and is 0 for any other.

    The model makes the one-hot matrices from these ids. The cache keeps the matrices too.
    """

    alphabet: str = "full"

    @property
    def letter_ids(self) -> dict[str, int]:
        return {letter: index for index, letter in enumerate(ALPHABETS[self.alphabet], 1)}

    @property
    def model_arguments(self) -> Arguments:
        return super().model_arguments | {"alphabet_size": len(self.letter_ids)}

    @property
    def inputs(self) -> dict[str, ArraySpec]:
        return super().inputs | self.per_token("letters", np.uint8)

    @property
    def archived(self) -> dict[str, ArraySpec]:
        matrices = self.per_token("one_hot", np.uint8, len(self.letter_ids))
        return {name: replace(spec, compressed=True) for name, spec in matrices.items()}

    def tokens(self, sentence: Sentence) -> Sequence[str]:
        return cleaned(sentence.text, lowered)

    def compute(self, pairs: Sequence[Pair], tokens: Tokens, arrays: Arrays) -> None:
        super().compute(pairs, tokens, arrays)
        find = self.letter_ids.get
        for side, sentences in tokens.items():
            kept, ids = [text[: self.length] for text in sentences], arrays[f"{side}_letters"]
            self.fill_rows(ids, (list(map(find, text, repeat(0))) for text in kept))
            not_spaces = np.array([len(text) - text.count(" ") for text in kept], int)
            arrays["unknown_tokens"] += not_spaces - np.count_nonzero(ids, axis=1)

    def compute_archived(self, arrays: Arrays) -> Arrays:
        rows = np.eye(1 + len(self.letter_ids), dtype=np.uint8)[:, 1:]
        return {f"{side}_one_hot": rows[arrays[f"{side}_letters"]] for side in SENTENCES}
