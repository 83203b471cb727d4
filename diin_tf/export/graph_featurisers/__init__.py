"""Each featuriser again in TensorFlow's operations, so that an export can answer raw text."""

from diin_data.featurisers import FEATURISERS, Featuriser
from diin_tf.export.graph_featurisers.base import GraphFeaturiser
from diin_tf.export.graph_featurisers.subwords import GraphCharacterFeaturiser, GraphPieceFeaturiser
from diin_tf.export.graph_featurisers.words import (
    GraphAlphanumericFeaturiser,
    GraphTreebankFeaturiser,
)

GRAPH_FEATURISERS: dict[type[Featuriser], type[GraphFeaturiser]] = {
    FEATURISERS["treebank"]: GraphTreebankFeaturiser,
    FEATURISERS["alphanumeric"]: GraphAlphanumericFeaturiser,
    FEATURISERS["characters"]: GraphCharacterFeaturiser,
    FEATURISERS["pieces"]: GraphPieceFeaturiser,
}


def graph_class(featuriser: Featuriser) -> type[GraphFeaturiser]:
    return GRAPH_FEATURISERS[type(featuriser)]
