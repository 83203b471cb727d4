"""One class for each way to turn text into arrays. The setting `tokenizer` names it."""

from preprocessing.featurisers.alphanumeric import AlphanumericFeaturiser
from preprocessing.featurisers.base import Arrays, ArraySpec, Featuriser
from preprocessing.featurisers.characters import CharacterFeaturiser
from preprocessing.featurisers.treebank import TreebankFeaturiser

__all__ = ["FEATURISERS", "ArraySpec", "Arrays", "Featuriser"]

FEATURISERS: dict[str, type[Featuriser]] = {
    "treebank": TreebankFeaturiser,
    "alphanumeric": AlphanumericFeaturiser,
    "characters": CharacterFeaturiser,
}
