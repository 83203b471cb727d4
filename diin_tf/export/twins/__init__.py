"""Each featuriser's twin, which computes the same arrays in TensorFlow's operations."""

from diin_tf.errors import UserError
from diin_tf.export.twins.alphanumeric import AlphanumericTwin
from diin_tf.export.twins.base import Twin
from diin_tf.export.twins.characters import CharacterTwin
from diin_tf.export.twins.relations import RelationsTwin
from diin_tf.export.twins.treebank import TreebankTwin
from preprocessing.featurisers import Featuriser
from preprocessing.featurisers.alphanumeric import AlphanumericFeaturiser
from preprocessing.featurisers.characters import CharacterFeaturiser
from preprocessing.featurisers.relations import RelationsFeaturiser
from preprocessing.featurisers.treebank import TreebankFeaturiser

TWINS: dict[type[Featuriser], type[Twin]] = {
    TreebankFeaturiser: TreebankTwin,
    RelationsFeaturiser: RelationsTwin,
    AlphanumericFeaturiser: AlphanumericTwin,
    CharacterFeaturiser: CharacterTwin,
}


def twin_class(featuriser: Featuriser) -> type[Twin]:
    if type(featuriser) not in TWINS:
        name = type(featuriser).__name__
        raise UserError(f"{name} cannot be exported: it has no twin in TensorFlow's operations")
    return TWINS[type(featuriser)]
