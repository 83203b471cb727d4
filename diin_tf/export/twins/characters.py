import tensorflow as tf

from diin_tf.engine.micro_batches import Batch
from diin_tf.export.twins.base import Twin
from diin_tf.export.twins.strings import CharacterMap, characters, lookup_table
from preprocessing.featurisers.characters import CharacterFeaturiser
from preprocessing.text.characters import lowered


class CharacterTwin(Twin):
    def __init__(self, featuriser: CharacterFeaturiser) -> None:
        super().__init__(featuriser)
        self.clean = CharacterMap(lowered)
        self.letters = lookup_table(featuriser.letter_ids, 0)

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return characters(tf.strings.strip(self.clean(texts)))

    def compute(self, tokens: tf.RaggedTensor) -> Batch:
        return {"length": self.lengths(tokens), "letters": self.letters.lookup(self.padded(tokens))}
