import tensorflow as tf

from diin_data.featurisers.words import AlphanumericFeaturiser
from diin_data.text.characters import letters_and_digits
from diin_tf.export.graph_featurisers.strings import CharacterMap
from diin_tf.export.graph_featurisers.words import GraphWordFeaturiser


class GraphAlphanumericFeaturiser(GraphWordFeaturiser):
    def __init__(self, featuriser: AlphanumericFeaturiser) -> None:
        super().__init__(featuriser)
        self.clean = CharacterMap(letters_and_digits, default="")

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return tf.strings.split(self.clean(texts))
