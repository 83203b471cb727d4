import tensorflow as tf

from diin_tf.engine.micro_batches import Batch
from diin_tf.export.twins.base import Twin
from diin_tf.export.twins.strings import CharacterMap, lookup_table
from preprocessing.featurisers.alphanumeric import AlphanumericFeaturiser
from preprocessing.text.characters import letters_and_digits
from preprocessing.vocabulary import PADDING, UNKNOWN


class AlphanumericTwin(Twin):
    def __init__(self, featuriser: AlphanumericFeaturiser) -> None:
        super().__init__(featuriser)
        self.clean = CharacterMap(letters_and_digits, default="")
        self.words = lookup_table(featuriser.vocabulary.word_ids | {"": PADDING}, UNKNOWN)

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return tf.strings.split(self.clean(texts))

    def compute(self, tokens: tf.RaggedTensor) -> Batch:
        return {"length": self.lengths(tokens), "words": self.words.lookup(self.padded(tokens))}
