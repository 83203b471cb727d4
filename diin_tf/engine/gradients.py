"""The cross-entropy and its gradient, summed over the groups of a batch."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import tensorflow as tf

from diin_tf.engine.groups import Batch, Grouping, input_signature
from keras_models import PairClassifier
from keras_models.layers import Noise

Gradient: TypeAlias = tf.Tensor | tf.IndexedSlices


class Sums(NamedTuple):
    """Sums over pairs. A table's gradient lists each lookup as a row of its own."""

    cross_entropy: tf.Tensor
    correct: tf.Tensor
    gradients: list[Gradient]


def cross_entropy(logits: tf.Tensor, labels: tf.Tensor, log_offset: float) -> tf.Tensor:
    """−log(p[label] + log_offset), for each pair."""
    log_p = tf.reduce_sum(
        tf.nn.log_softmax(logits) * tf.one_hot(labels, logits.shape[-1], dtype=logits.dtype), -1
    )
    return -tf.math.log(tf.exp(log_p) + log_offset) if log_offset else -log_p


def grouped_sums(
    model: PairClassifier, grouping: Grouping, log_offset: float
) -> Callable[[Batch, tf.Tensor, tf.Tensor], Sums]:
    """A function of a batch with `label`, the step, and a seed for dropout (two integers)."""
    weights = [weight.value for weight in model.trainable_weights]
    dtype = model.variable_dtype

    def of_group(group: Batch, step: tf.Tensor, seed: tf.Tensor) -> Sums:
        labels = group["label"]
        with tf.GradientTape() as tape:
            inputs = {name: group[name] for name in model.input_shapes}
            logits = model(inputs, training=True, noise=Noise(step, seed))
            loss = tf.reduce_sum(cross_entropy(logits, labels, log_offset))
        is_correct = tf.argmax(logits, axis=-1, output_type=tf.int32) == labels
        return Sums(loss, tf.reduce_sum(tf.cast(is_correct, dtype)), tape.gradient(loss, weights))

    def of_batch(batch: Batch, step: tf.Tensor, seed: tf.Tensor) -> Sums:
        # Traced here, so that each replica's function reads that replica's weights.
        traced = tf.function(of_group, jit_compile=grouping.xla, autograph=False)
        function = traced.get_concrete_function(
            input_signature(model, labelled=True),
            tf.TensorSpec([], step.dtype),
            tf.TensorSpec([2], seed.dtype),
        )
        order, count = grouping.order(batch), grouping.count(batch)

        def add_group(index: tf.Tensor, totals: list[Any]) -> tuple[tf.Tensor, list[Any]]:
            group_seed = tf.random.experimental.stateless_fold_in(seed, index, alg="philox")
            sums = function(grouping.group(batch, order, index), step, group_seed)
            parts = [sums.cross_entropy, sums.correct, *sums.gradients]
            return index + 1, [_add(t, part, index) for t, part in zip(totals, parts, strict=True)]

        totals = [tf.zeros([], dtype), tf.zeros([], dtype)] + [
            _no_rows(weight, count) if isinstance(like, tf.IndexedSlices) else _zeros(weight)
            for weight, like in zip(weights, function.structured_outputs.gradients, strict=True)
        ]
        _, totals = tf.while_loop(
            lambda index, _: index < count,
            add_group,
            (0, totals),
            parallel_iterations=grouping.side_by_side,
        )
        return Sums(totals[0], totals[1], [_joined(total) for total in totals[2:]])

    return of_batch


class _Rows(NamedTuple):
    """A table's gradient while it is collected: an entry for each group, after an empty one."""

    values: tf.TensorArray
    indices: tf.TensorArray


def _zeros(weight: tf.Variable) -> tf.Tensor:
    return tf.zeros(weight.shape, weight.dtype)


def _no_rows(table: tf.Variable, groups: tf.Tensor) -> _Rows:
    def starting_with(empty: tf.Tensor) -> tf.TensorArray:
        shape = (None, *empty.shape[1:])
        array = tf.TensorArray(empty.dtype, groups + 1, infer_shape=False, element_shape=shape)
        return array.write(0, empty)

    values = tf.zeros((0, table.shape[1]), table.dtype)
    return _Rows(starting_with(values), starting_with(tf.zeros([0], tf.int32)))


def _add(total: tf.Tensor | _Rows, part: Gradient, group: tf.Tensor) -> tf.Tensor | _Rows:
    if isinstance(total, _Rows):
        values = total.values.write(group + 1, part.values)
        return _Rows(values, total.indices.write(group + 1, part.indices))
    return tf.ensure_shape(total + part, total.shape)


def _joined(total: tf.Tensor | _Rows) -> Gradient:
    if isinstance(total, _Rows):
        return tf.IndexedSlices(total.values.concat(), total.indices.concat())
    return total
