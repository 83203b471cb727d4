from collections.abc import Sequence
from dataclasses import dataclass

from diin_data.featurisers.words import WordFeaturiser
from diin_data.reading.pairs import Sentence
from diin_data.text.characters import cleaned, letters_and_digits


@dataclass(frozen=True, kw_only=True)
class AlphanumericFeaturiser(WordFeaturiser):
    """Mitura's words: lower case, with nothing but letters and digits."""

    def tokens(self, sentence: Sentence) -> Sequence[str]:
        return cleaned(sentence.text, letters_and_digits).split()
