"""Text to arrays. The setting `tokenizer` names a featuriser, and `features` further features."""

from preprocessing.featurisers.alphanumeric import AlphanumericFeaturiser
from preprocessing.featurisers.arrays import Arrays, ArraySpec
from preprocessing.featurisers.base import Featuriser, TokenFeaturiser
from preprocessing.featurisers.characters import CharacterFeaturiser
from preprocessing.featurisers.pieces import PieceFeaturiser
from preprocessing.featurisers.token_features import Characters, ExactMatch, Relations, Tags
from preprocessing.featurisers.treebank import TreebankFeaturiser

__all__ = ["FEATURES", "FEATURISERS", "ArraySpec", "Arrays", "Featuriser", "TokenFeaturiser"]

FEATURISERS: dict[str, type[Featuriser]] = {
    "treebank": TreebankFeaturiser,
    "alphanumeric": AlphanumericFeaturiser,
    "characters": CharacterFeaturiser,
    "pieces": PieceFeaturiser,
}
FEATURES: dict[str, type[TokenFeaturiser]] = {
    kind.name: kind for kind in (Characters, Tags, ExactMatch, Relations)
}
