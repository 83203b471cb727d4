"""Each featuriser again in TensorFlow's operations, so that an export can answer raw text."""

from diin_data.featurisers import FEATURISERS, Featuriser
from diin_tf.export.graph_featurisers.alphanumeric import GraphAlphanumericFeaturiser
from diin_tf.export.graph_featurisers.base import GraphFeaturiser
from diin_tf.export.graph_featurisers.characters import GraphCharacterFeaturiser
from diin_tf.export.graph_featurisers.pieces import GraphPieceFeaturiser
from diin_tf.export.graph_featurisers.treebank import GraphTreebankFeaturiser

GRAPH_FEATURISERS: dict[type[Featuriser], type[GraphFeaturiser]] = {
    FEATURISERS["treebank"]: GraphTreebankFeaturiser,
    FEATURISERS["alphanumeric"]: GraphAlphanumericFeaturiser,
    FEATURISERS["characters"]: GraphCharacterFeaturiser,
    FEATURISERS["pieces"]: GraphPieceFeaturiser,
}


def graph_class(featuriser: Featuriser) -> type[GraphFeaturiser]:
    return GRAPH_FEATURISERS[type(featuriser)]
