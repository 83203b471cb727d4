"""The cross-entropy and its gradient, summed over the micro-batches of a batch."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, ParamSpec, TypeAlias, TypeVar

import tensorflow as tf

from diin_data.reading.labels import NOT_ENTAILED
from diin_tf.engine.micro_batches import Batch, MicroBatching
from keras_models import PairClassifier
from keras_models.layers import Noise

P = ParamSpec("P")
T = TypeVar("T")
Gradient: TypeAlias = tf.Tensor | tf.IndexedSlices


class Sums(NamedTuple):
    """Sums over pairs. An embedding table's gradient is sparse, with a row for each lookup."""

    cross_entropy: tf.Tensor
    correct: tf.Tensor
    gradients: list[Gradient]


def is_sparse(gradient: Gradient) -> bool:
    return isinstance(gradient, tf.IndexedSlices)


def cross_entropy(logits: tf.Tensor, targets: tf.Tensor, log_offset: float) -> tf.Tensor:
    """For each pair, −Σ target · log p. For a one-hot target, −log(p[label] + log_offset)."""
    log_p = tf.reduce_sum(tf.nn.log_softmax(logits) * tf.cast(targets, logits.dtype), -1)
    return -tf.math.log(tf.exp(log_p) + log_offset) if log_offset else -log_p


def not_entailed_loss(logits: tf.Tensor, entailment: int) -> tf.Tensor:
    """For each pair, −log of the summed probability of all other classes."""
    others = tf.gather(logits, [i for i in range(logits.shape[1]) if i != entailment], axis=1)
    return tf.reduce_logsumexp(logits, axis=1) - tf.reduce_logsumexp(others, axis=1)


def batch_sums(
    model: PairClassifier, batching: MicroBatching, log_offset: float, entailment: int | None = None
) -> Callable[[Batch, tf.Tensor, tf.Tensor], Sums]:
    """A function of a batch with `label`, the step, and the dropout seed (two integers).

    With the class `entailment`, a label may also be `NOT_ENTAILED`.
    """
    weights = [weight.value for weight in model.trainable_weights]
    dtype = model.variable_dtype

    def micro_batch_sums(micro_batch: Batch, step: tf.Tensor, seed: tf.Tensor) -> list[Gradient]:
        labels = micro_batch["label"]
        targets = micro_batch.get("target", tf.one_hot(labels, model.classes))
        with tf.GradientTape() as tape:
            inputs = {name: micro_batch[name] for name in batching.inputs}
            logits = model(inputs, training=True, noise=Noise(step, seed))
            loss = tf.reduce_sum(cross_entropy(logits, targets, log_offset))
            predicted = tf.argmax(logits, axis=-1, output_type=tf.int32)
            is_correct = predicted == labels
            if entailment is not None:
                is_two_way = labels == NOT_ENTAILED
                # A teacher's answer takes its share of such a row, as of any other.
                share = tf.cast(is_two_way, dtype) * tf.cast(1 - tf.reduce_sum(targets, 1), dtype)
                loss += tf.reduce_sum(share * not_entailed_loss(logits, entailment))
                is_correct |= is_two_way & (predicted != entailment)
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        return [loss, tf.reduce_sum(tf.cast(is_correct, dtype)), *gradients]

    def sums(batch: Batch, step: tf.Tensor, seed: tf.Tensor) -> Sums:
        order, count = batching.order(batch), batching.count(batch)

        def arguments(index: tf.Tensor) -> tuple[Batch, tf.Tensor, tf.Tensor]:
            own_seed = tf.random.experimental.stateless_fold_in(seed, index, alg="philox")
            return batching.take(batch, order, index), step, own_seed

        if tf.config.functions_run_eagerly() and tf.executing_eagerly() and count > 0:
            each = [micro_batch_sums(*arguments(index)) for index in tf.range(count)]
            loss, correct, *gradients = map(_total, zip(*each, strict=True))
            return Sums(loss, correct, gradients)

        # Traced here, so that each replica's function reads that replica's weights.
        traced = tf.function(micro_batch_sums, jit_compile=batching.xla, autograph=False)
        function = traced.get_concrete_function(
            batching.signature(labelled=True),
            tf.TensorSpec([], tf.int32),
            tf.TensorSpec([2], seed.dtype),
        )
        shapes = [(), (), *(weight.shape for weight in weights)]
        sparse = [i for i, output in enumerate(function.structured_outputs) if is_sparse(output)]
        dense = [i for i in range(len(shapes)) if i not in sparse]
        add_dense = compiled_if(batching.xla, _add)

        def add_next(
            index: tf.Tensor, totals: list[tf.Tensor], rows: list[_Rows]
        ) -> tuple[tf.Tensor, list[tf.Tensor], list[_Rows]]:
            parts = function(*arguments(index))
            rows = [r.written(index + 1, parts[i]) for r, i in zip(rows, sparse, strict=True)]
            return index + 1, add_dense(totals, [parts[i] for i in dense]), rows

        _, totals, rows = tf.while_loop(
            lambda index, *_: index < count,
            add_next,
            (
                0,
                [tf.zeros(shapes[i], dtype) for i in dense],
                [_Rows.empty(shapes[i], dtype, count) for i in sparse],
            ),
            parallel_iterations=batching.parallel,
        )
        results = dict(zip(dense + sparse, [*totals, *(r.joined() for r in rows)], strict=True))
        loss, correct, *gradients = (results[i] for i in range(len(shapes)))
        return Sums(loss, correct, gradients)

    return sums


def compiled_if(xla: bool, function: Callable[P, T]) -> Callable[P, T]:
    """Under XLA, work on a hundred weights is one launch instead of hundreds."""
    return tf.function(function, jit_compile=True, autograph=False) if xla else function


def _total(parts: Sequence[Gradient]) -> Gradient:
    if not is_sparse(parts[0]):
        return sum(parts[1:], parts[0])
    values, indices = zip(*((part.values, part.indices) for part in parts), strict=True)
    return tf.IndexedSlices(tf.concat(values, 0), tf.concat(indices, 0))


def _add(totals: list[tf.Tensor], parts: list[tf.Tensor]) -> list[tf.Tensor]:
    return [tf.ensure_shape(t + part, t.shape) for t, part in zip(totals, parts, strict=True)]


class _Rows(NamedTuple):
    """A sparse gradient while it is collected: an empty entry, then one for each micro-batch."""

    values: tf.TensorArray
    indices: tf.TensorArray

    @classmethod
    def empty(cls, table_shape: Sequence[int], dtype: str, micro_batches: tf.Tensor) -> "_Rows":
        def array(row: tuple[int, ...], dtype: str) -> tf.TensorArray:
            options = {"infer_shape": False, "element_shape": (None, *row)}
            entries = tf.TensorArray(dtype, micro_batches + 1, **options)
            return entries.write(0, tf.zeros((0, *row), dtype))

        return cls(array(tuple(table_shape[1:]), dtype), array((), "int32"))

    def written(self, entry: tf.Tensor, part: tf.IndexedSlices) -> "_Rows":
        indices = self.indices.write(entry, tf.cast(part.indices, tf.int32))
        return _Rows(self.values.write(entry, part.values), indices)

    def joined(self) -> tf.IndexedSlices:
        return tf.IndexedSlices(self.values.concat(), self.indices.concat())
