"""Cuts a batch into groups of similar lengths, inside the graph, so that each folds well."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from keras_models import PairClassifier
from keras_models.classifier import SIDES

Batch = dict[str, tf.Tensor]

# Stretching a folded grid is a lookup, whose gradient is rightly made dense.
warnings.filterwarnings("ignore", "Converting sparse IndexedSlices")


@dataclass(frozen=True)
class Grouping:
    """How a batch is cut up and run. No choice here changes a logit."""

    size: int
    fold: bool = True
    round_to: int = 1  # few distinct shapes let a GPU reuse its compiled and tuned kernels
    xla: bool = False
    side_by_side: int = 1

    @property
    def window(self) -> int:
        """How many pairs to sort at a time where their order is free, as in prediction."""
        return min(64 * self.size, 4096)

    def order(self, batch: Batch) -> tf.Tensor:
        """Bands of similar premises, each sorted by hypothesis. Long pairs come first."""
        premises, hypotheses = (tf.cast(batch[f"{side}_length"], tf.int64) for side in SIDES)
        groups = tf.cast(self.count(batch), tf.float32)
        band_size = self.size * tf.maximum(tf.cast(tf.sqrt(groups / 2), tf.int32), 1)
        rank = tf.math.invert_permutation(tf.argsort(-premises, stable=True))
        return tf.argsort(tf.cast(rank // band_size, tf.int64) * 2**20 - hypotheses, stable=True)

    def count(self, batch: Batch) -> tf.Tensor:
        return (tf.size(batch["premise_length"]) + self.size - 1) // self.size

    def group(self, batch: Batch, order: tf.Tensor, index: tf.Tensor) -> Batch:
        """One group, cropped to its longest sentence and a padded row."""
        members = order[index * self.size : (index + 1) * self.size]
        group = {name: tf.gather(array, members) for name, array in batch.items()}
        for side in SIDES if self.fold else ():
            rows = (tf.reduce_max(group[f"{side}_length"]) // self.round_to + 1) * self.round_to
            for name, array in group.items():
                if name.startswith(side) and array.shape.rank > 1:
                    group[name] = array[:, :rows]
        return group


def input_signature(model: PairClassifier, labelled: bool = False) -> dict[str, tf.TensorSpec]:
    shapes = model.input_shapes | ({"label": (None,)} if labelled else {})
    return {name: tf.TensorSpec(shape, tf.int32) for name, shape in shapes.items()}


def as_inputs(shares: Sequence[Batch], names: Iterable[str]) -> list[Batch]:
    """The named arrays of each share, in the type of `input_signature`."""
    return [{name: np.asarray(share[name], np.int32) for name in names} for share in shares]


def grouped_logits(model: PairClassifier, grouping: Grouping) -> Callable[[Batch], tf.Tensor]:
    """A function from any number of fully padded pairs to their logits, in the same order."""
    forward = tf.function(
        lambda group: model(group),
        input_signature=[input_signature(model)],
        jit_compile=grouping.xla,
        autograph=False,
    )

    def logits(batch: Batch) -> tf.Tensor:
        order, count = grouping.order(batch), grouping.count(batch)
        # Entry 0 holds no pairs, so that a batch of none has a shape too.
        results = tf.TensorArray(model.variable_dtype, count + 1, infer_shape=False)
        results = results.write(0, tf.zeros((0, model.classes), model.variable_dtype))
        _, results = tf.while_loop(
            lambda i, _: i < count,
            lambda i, done: (i + 1, done.write(i + 1, forward(grouping.group(batch, order, i)))),
            (0, results),
            parallel_iterations=grouping.side_by_side,
        )
        in_order = tf.gather(results.concat(), tf.math.invert_permutation(order))
        return tf.ensure_shape(in_order, (None, model.classes))

    return logits
