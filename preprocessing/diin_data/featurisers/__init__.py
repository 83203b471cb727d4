"""Text to arrays. The setting `tokenizer` names a featuriser, and `features` further features."""

from diin_data.featurisers.base import Arrays, ArraySpec, Featuriser, TokenFeaturiser
from diin_data.featurisers.characters import CharacterFeaturiser
from diin_data.featurisers.pieces import PieceFeaturiser
from diin_data.featurisers.token_features import Characters, ExactMatch, Relations, Tags
from diin_data.featurisers.words import AlphanumericFeaturiser, TreebankFeaturiser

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
