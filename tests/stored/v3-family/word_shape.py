"""An input feature of your own: how long each word is, and whether it holds a digit.

diin train diin-quick --import examples/own_feature.py --set features=word_shape
"""

import re
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

import diin_tf
from keras_models import TokenEmbedder

LONGEST = 15


class WordShape(diin_tf.TokenFeaturiser):
    """Gives each token a number: its length, and `LONGEST` more if it holds a digit."""

    def values(self, tokens: Sequence[str], other: Sequence[str]) -> list[int]:
        return [min(len(t), LONGEST) + LONGEST * bool(re.search("[0-9]", t)) for t in tokens]

    def graph_values(self, tokens: tf.Tensor, other: tf.Tensor) -> tf.Tensor:
        """The same in TensorFlow's operations. Only an export needs it."""
        lengths = tf.minimum(tf.strings.length(tokens, unit="UTF8_CHAR"), LONGEST)
        has_digit = tf.strings.regex_full_match(tokens, ".*[0-9].*")
        return lengths + LONGEST * tf.cast(has_digit, tf.int32)


class WordShapeEmbedder(TokenEmbedder):
    """Learns a small vector for each of those numbers. Padding has the number 0."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.table = keras.layers.Embedding(2 * LONGEST + 1, 8)

    def call(self, shapes: Any) -> Any:
        return self.table(shapes)


diin_tf.register_feature("word_shape", WordShape, WordShapeEmbedder)
