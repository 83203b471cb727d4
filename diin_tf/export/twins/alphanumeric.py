import tensorflow as tf

from diin_tf.engine.micro_batches import Batch
from diin_tf.export.twins.strings import CharacterMap
from diin_tf.export.twins.words import WordTwin
from preprocessing.featurisers.alphanumeric import AlphanumericFeaturiser
from preprocessing.text.characters import letters_and_digits


class AlphanumericTwin(WordTwin):
    def __init__(self, featuriser: AlphanumericFeaturiser) -> None:
        super().__init__(featuriser)
        self.clean = CharacterMap(letters_and_digits, default="")

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return tf.strings.split(self.clean(texts))

    def compute(self, tokens: tf.RaggedTensor) -> Batch:
        return {"length": self.lengths(tokens), "words": self.word_ids(self.padded(tokens))}
