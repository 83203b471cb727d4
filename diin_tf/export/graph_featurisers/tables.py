"""Integer tables and keys, for the graph featurisers that compare the words of two sentences."""

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike


def frozen_integers(values: ArrayLike) -> tf.Variable:
    """A variable is stored once, where a constant is copied into each function that reads it."""
    return tf.Variable(np.array(values, np.int32), trainable=False)


def in_pair(pair: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """Keys that are equal only for the same id in the same pair."""
    return pair * 2**32 + tf.cast(ids, tf.int64)
