"""Pairs as the inputs of an export, and of Keras's own `fit`."""

from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from diin_data.featurisers import Featuriser
from diin_data.reading.labels import UNLABELLED
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import Pair, in_blocks
from diin_tf.engine.micro_batches import MicroBatching
from diin_tf.errors import UserError
from diin_tf.export.graph_featurisers import graph_class
from diin_tf.inference.backend import Request

_BLOCK = 1000


class TensorFlowInputs:
    def __init__(self, featuriser: Featuriser) -> None:
        self.featuriser = featuriser

    def request(self, pairs: Iterable[Pair]) -> Request:
        return graph_class(self.featuriser).request(self.featuriser, list(pairs))

    def dataset(self, file: PairFile, batch_size: int) -> tf.data.Dataset:
        """The pairs are featurised once, and held in memory. Batches are fully padded."""
        if not isinstance(batch_size, int) or batch_size < 1:
            raise UserError(f"batch_size must be a whole number from 1, not {batch_size!r}")
        labelled = (pair for pair in file if pair.label != UNLABELLED)
        if not (blocks := list(map(self.featuriser, in_blocks(labelled, _BLOCK)))):
            raise file.no_labels_error()
        specs = MicroBatching(self.featuriser.inputs, batch_size).signature()
        inputs = {name: np.concatenate([block[name] for block in blocks]) for name in specs}
        labels = np.concatenate([block["label"] for block in blocks])
        batches = tf.data.Dataset.from_tensor_slices((inputs, labels)).batch(batch_size)
        return batches.map(
            lambda x, y: ({name: tf.cast(x[name], specs[name].dtype) for name in x}, y)
        )
