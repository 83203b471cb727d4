"""A user's model that never calls `add_char_feature`."""

import keras

import diin_tf
from keras_models import PairClassifier


@diin_tf.register("words-only")
class WordsOnly(PairClassifier):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.classifier = keras.layers.Dense(self.classes)

    def classify(self, premise, hypothesis, noise):
        p, h = (self.mean(self.embed_tokens(s, noise), s) for s in (premise, hypothesis))
        return self.classifier(p * h)
