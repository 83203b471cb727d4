import tensorflow as tf

from diin_data.featurisers.characters import CharacterFeaturiser
from diin_data.text.characters import lowered
from diin_tf.engine.micro_batches import Batch
from diin_tf.export.graph_featurisers.base import GraphFeaturiser
from diin_tf.export.graph_featurisers.strings import CharacterMap, characters, lookup_table


class GraphCharacterFeaturiser(GraphFeaturiser):
    def __init__(self, featuriser: CharacterFeaturiser) -> None:
        super().__init__(featuriser)
        self.clean = CharacterMap(lowered)
        self.letters = lookup_table(featuriser.letter_ids, 0)

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return characters(tf.strings.strip(self.clean(texts)))

    def token_ids(self, tokens: tf.Tensor) -> Batch:
        return {"letters": self.letters.lookup(tokens)}
