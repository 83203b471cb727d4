"""Cuts a batch into micro-batches of similar lengths, inside the graph, to spare their padding."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf

from diin_data.featurisers import ArraySpec
from diin_tf.engine.process import parallel_micro_batches
from diin_tf.experiments.settings import Settings
from keras_models import PairClassifier
from keras_models.classifier import SIDES

Batch = dict[str, tf.Tensor]

_GPU_SIZE_FACTOR = 10
_GPU_SHAPES_PER_AXIS = 4
_GPU_PREDICTED_ROWS = 16_384  # of each side, in a fully padded micro-batch

# Stretching a folded grid is a lookup, whose gradient is meant to be made dense.
warnings.filterwarnings("ignore", "Converting sparse IndexedSlices")


@dataclass(frozen=True)
class MicroBatching:
    """How a batch of the featuriser's `inputs` is cut up and run. It changes no logit."""

    inputs: Mapping[str, ArraySpec]
    size: int
    fold: bool = True
    round_to: int = 1  # few distinct shapes let a GPU reuse its compiled and tuned kernels
    xla: bool = False
    parallel: int = 1
    fuse: bool = False  # on a CPU, compile only the elementwise parts with XLA
    soft_targets: bool = False  # whether a labelled batch also has `target`, (pairs, classes)

    @classmethod
    def choose(
        cls, inputs: Mapping[str, ArraySpec], settings: Settings, on_gpu: bool
    ) -> "MicroBatching":
        """The settings' choices, and for those left open, what suits the device."""
        size, round_to, xla = settings.cpu_group_size, 1, settings.xla
        parallel = parallel_micro_batches()
        if settings.tuned_for == "gpu" or (settings.tuned_for == "auto" and on_gpu):
            # Equal micro-batches need less padding and fewer shapes than full ones and a remainder.
            parts = math.ceil(settings.batch_size / (size * _GPU_SIZE_FACTOR))
            size, parallel = math.ceil(settings.batch_size / parts), 1
            round_to = math.ceil(settings.length / _GPU_SHAPES_PER_AXIS)
            xla = xla or settings.xla_on_gpu
        size, round_to = settings.group_size or size, settings.round_to or round_to
        fuse = settings.onednn and not (on_gpu or xla)
        return cls(inputs, size, settings.fold, round_to, xla, parallel, fuse)

    @classmethod
    def for_prediction(
        cls, inputs: Mapping[str, ArraySpec], settings: Settings, on_gpu: bool
    ) -> "MicroBatching":
        """Prediction keeps nothing for a gradient, so a GPU takes more pairs than in training."""
        batching = cls.choose(inputs, settings.for_inference(), on_gpu)
        size = math.ceil(_GPU_PREDICTED_ROWS / settings.length)
        return replace(batching, size=size) if on_gpu else batching

    @property
    def window(self) -> int:
        """How many pairs to sort at a time where their order is free, as in prediction."""
        return min(64 * self.size, 4096)

    def signature(self, labelled: bool = False) -> dict[str, tf.TensorSpec]:
        """The inputs in a graph: 32-bit, with any number of pairs and of rows."""
        specs = {
            name: tf.TensorSpec(
                (None, *[None] * len(spec.cropped_by), *spec.shape[len(spec.cropped_by) :]),
                spec.graph_dtype,
            )
            for name, spec in self.inputs.items()
        }
        if labelled and self.soft_targets:
            specs["target"] = tf.TensorSpec([None, None], tf.float32)
        return specs | ({"label": tf.TensorSpec([None], tf.int32)} if labelled else {})

    def convert(self, arrays: Batch, labelled: bool = False) -> Batch:
        """Picks the arrays of `signature`, in its types."""
        specs = self.signature(labelled).items()
        return {name: np.asarray(arrays[name], spec.dtype.as_numpy_dtype) for name, spec in specs}

    def order(self, batch: Batch) -> tf.Tensor:
        """Bands of similar premise length, each sorted by hypothesis length, longest first."""
        premises, hypotheses = (tf.cast(batch[f"{side}_length"], tf.int64) for side in SIDES)
        count = tf.cast(self.count(batch), tf.float32)
        band_size = self.size * tf.maximum(tf.cast(tf.sqrt(count / 2), tf.int32), 1)
        rank = tf.math.invert_permutation(tf.argsort(-premises, stable=True))
        return tf.argsort(tf.cast(rank // band_size, tf.int64) * 2**20 - hypotheses, stable=True)

    def count(self, batch: Batch) -> tf.Tensor:
        return (tf.size(batch["premise_length"]) + self.size - 1) // self.size

    def take(self, batch: Batch, order: tf.Tensor, index: tf.Tensor) -> Batch:
        members = order[index * self.size : (index + 1) * self.size]
        return self.cropped({name: tf.gather(array, members) for name, array in batch.items()})

    def cropped(self, batch: Batch) -> Batch:
        """Keeps the rows of each side's longest sentence, and at least one padded row."""
        if not self.fold:
            return batch
        rows = {
            side: (tf.reduce_max(batch[f"{side}_length"]) // self.round_to + 1) * self.round_to
            for side in SIDES
        }
        return batch | {
            name: batch[name][spec.cropping(rows)]
            for name, spec in self.inputs.items()
            if spec.cropped_by
        }


def batch_logits(model: PairClassifier, batching: MicroBatching) -> Callable[[Batch], tf.Tensor]:
    """A function from any number of fully padded pairs to their logits, in the same order."""
    forward = tf.function(
        lambda micro_batch: model(micro_batch),
        input_signature=[batching.signature()],
        jit_compile=batching.xla,
        autograph=False,
    )

    def logits(batch: Batch) -> tf.Tensor:
        order, count = batching.order(batch), batching.count(batch)
        # Entry 0 holds no pairs, so that an empty batch has a shape too.
        results = tf.TensorArray(model.variable_dtype, count + 1, infer_shape=False)
        results = results.write(0, tf.zeros((0, model.classes), model.variable_dtype))
        _, results = tf.while_loop(
            lambda i, _: i < count,
            lambda i, done: (i + 1, done.write(i + 1, forward(batching.take(batch, order, i)))),
            (0, results),
            parallel_iterations=batching.parallel,
        )
        in_order = tf.gather(results.concat(), tf.math.invert_permutation(order))
        return tf.ensure_shape(in_order, (None, model.classes))

    return logits
