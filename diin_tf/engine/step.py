"""One training step: sum the gradients over all replicas, add the penalties, clip, and update."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import tensorflow as tf

from diin_data.reading.labels import entailment_index
from diin_tf.engine import optimizers, schedules
from diin_tf.engine.devices import Cluster
from diin_tf.engine.gradients import Gradient, batch_sums, compiled_if, is_sparse
from diin_tf.engine.micro_batches import Batch, MicroBatching
from diin_tf.experiments.settings import Settings
from keras_models import PairClassifier

Gradients = dict[int, Gradient]  # by the weight's index among the trainable ones

_RESULTS = ("loss", "cross_entropy", "l2", "difference", "pairs", "correct", "gradient_norm")


class TrainingStep:
    """Owns the optimiser's state. The model must have been built in the cluster's scope."""

    def __init__(
        self, model: PairClassifier, settings: Settings, cluster: Cluster, batching: MicroBatching
    ) -> None:
        self.model, self.settings, self.cluster, self.batching = model, settings, cluster, batching
        self.weights = [weight.value for weight in model.trainable_weights]
        self.rule = optimizers.RULES[settings.optimizer]
        with cluster.strategy.scope():
            self.accumulators = [
                [_filled_like(weight, value) for value in self.rule.initial_accumulators]
                for weight in self.weights
            ]
        pretrained = {id(w) for e in model.embedders.values() for w in e.pretrained_weights}
        self._rate_factors = [
            settings.encoder_rate if id(w) in pretrained else 1.0 for w in model.trainable_weights
        ]
        entailment = entailment_index(settings.labels) if settings.two_way_rows else None
        self._sums = batch_sums(model, batching, settings.log_offset, entailment)
        signature = [
            [batching.signature(labelled=True) for _ in cluster.devices],
            tf.TensorSpec([], tf.int32),
            tf.TensorSpec([2], model.variable_dtype),
        ]
        self.graph, self._graph_with_sgd = (
            tf.function(partial(self._on_worker, rule), signature, autograph=False)
            for rule in (self.rule, optimizers.RULES["sgd"])
        )

    def __call__(
        self, shares: Sequence[Batch], step: int, use_sgd: bool = False, rate_factor: float = 1.0
    ) -> dict[str, float]:
        """Trains on this worker's shares of a batch, one for each of its replicas.

        `step` counts the steps already taken. The results are the same on all workers.
        """
        rate = rate_factor * schedules.learning_rate(self.settings, step, use_sgd)
        l2_coefficient = schedules.l2_coefficient(self.settings, step)
        scheduled = np.array([rate, l2_coefficient], self.model.variable_dtype)
        inputs = [self.batching.convert(share, labelled=True) for share in shares]
        results = (self._graph_with_sgd if use_sgd else self.graph)(inputs, step, scheduled)
        return dict(zip(_RESULTS, results.numpy().tolist(), strict=True)) | {
            "learning_rate": rate,
            "l2_coefficient": l2_coefficient,
            "keep_rate": self.model.dropout.keep_rate_at(step),
        }

    def _on_worker(
        self, rule: optimizers.Rule, shares: Sequence[Batch], step: tf.Tensor, scheduled: tf.Tensor
    ) -> tf.Tensor:
        def on_replica(batch: Batch) -> tf.Tensor:
            rate, l2_coefficient = tf.unstack(scheduled)
            results, gradients = self.gradients(batch, step, l2_coefficient)
            results["gradient_norm"] = self._update(rule, gradients, rate, step)
            return tf.stack([results[name] for name in _RESULTS])  # one copy from the device

        return self.cluster.run(on_replica, shares)[0]

    def gradients(
        self, batch: Batch, step: tf.Tensor, l2_coefficient: tf.Tensor
    ) -> tuple[dict[str, tf.Tensor], Gradients]:
        """The whole batch's losses and unclipped gradients, from one replica's share of it."""
        replica = tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.int32)
        seed = tf.stack([self.settings.seed, step])
        seed = tf.random.experimental.stateless_fold_in(seed, replica, alg="philox")
        sums = self._sums(batch, step, seed)
        own_pairs = tf.cast(tf.size(batch["label"]), sums.correct.dtype)
        pairs, correct, cross_entropy, *gradients = _sum_over_replicas(
            [own_pairs, sums.correct, sums.cross_entropy, *sums.gradients]
        )
        dense, sparse = _dense_and_sparse(self._dense_where_penalised(gradients))
        add_penalties = compiled_if(self.batching.xla, self._mean_with_penalties)
        l2, difference, dense = add_penalties(dense, pairs, l2_coefficient)
        results = {
            "loss": cross_entropy / pairs + (l2 + difference),
            "cross_entropy": cross_entropy / pairs,
            "l2": l2,
            "difference": difference,
            "pairs": pairs,
            "correct": correct,
        }
        return results, dense | _scaled(sparse, 1 / pairs)

    def _dense_where_penalised(self, gradients: list[Gradient]) -> Gradients:
        """L2 moves all rows of a table, and not only those in the batch."""
        penalised = {id(kernel.value) for kernel in self.model.l2_kernels if self.settings.l2}
        return {
            index: tf.math.unsorted_segment_sum(g.values, g.indices, weight.shape[0])
            if is_sparse(g) and id(weight) in penalised
            else g
            for index, (weight, g) in enumerate(zip(self.weights, gradients, strict=True))
        }

    def _mean_with_penalties(
        self, summed: Gradients, pairs: tf.Tensor, l2_coefficient: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, Gradients]:
        kernels = self.model.l2_kernels if self.settings.l2 else []
        tied = self.model.tied_kernels if self.settings.difference_penalty else []
        zero = tf.zeros_like(l2_coefficient)
        with tf.GradientTape() as tape:
            l2 = l2_coefficient * sum((tf.nn.l2_loss(kernel.value) for kernel in kernels), zero)
            differences = sum((tf.nn.l2_loss(p.value - h.value) for p, h in tied), zero)
            difference = self.settings.difference_penalty * differences
            penalty = l2 + difference
        gradients = _scaled(summed, 1 / pairs)
        for index, extra in tape.gradient(penalty, {i: self.weights[i] for i in summed}).items():
            if extra is not None:
                gradients[index] += extra
        return l2, difference, gradients

    def _update(
        self, rule: optimizers.Rule, gradients: Gradients, rate: tf.Tensor, step: tf.Tensor
    ) -> tf.Tensor:
        """Clips and applies the gradients, and returns their norm before clipping."""
        clip_norm = self.settings.clip_norm

        def apply(gradients: Gradients, norm: tf.Tensor, rate: tf.Tensor, step: tf.Tensor) -> None:
            s = self.settings
            constants = optimizers.Constants(s.rho, s.epsilon, step + 1, s.weight_decay)
            if clip_norm and self.settings.clip_each:
                gradients = {i: tf.clip_by_norm(g, clip_norm) for i, g in gradients.items()}
            elif clip_norm:
                gradients = _scaled(gradients, clip_norm / tf.maximum(norm, clip_norm))
            for i, gradient in gradients.items():
                state, own_rate = self.accumulators[i], rate * self._rate_factors[i]
                optimizers.update(self.weights[i], gradient, state, rule, own_rate, constants)

        def apply_dense(
            dense: Gradients, sparse_norms: list[tf.Tensor], *scalars: tf.Tensor
        ) -> tf.Tensor:
            norm = tf.linalg.global_norm([*dense.values(), *sparse_norms])
            apply(dense, norm, *scalars)
            return norm

        # The number of a table's rows changes with each batch, so they stay out of XLA.
        dense, sparse = _dense_and_sparse(gradients)
        merged = {index: _merged_rows(gradient) for index, gradient in sparse.items()}
        norms = [
            tf.norm(g.values) for g in (sparse if self.rule.clips_unmerged else merged).values()
        ]
        is_compiled = self.batching.xla or self.batching.fuse
        norm = compiled_if(is_compiled, apply_dense)(dense, norms, rate, step)
        apply(merged, norm, rate, step)
        return norm


def _filled_like(weight: tf.Variable, value: float) -> tf.Variable:
    return tf.Variable(tf.fill(weight.shape, tf.constant(value, weight.dtype)), trainable=False)


def _dense_and_sparse(gradients: Gradients) -> tuple[Gradients, Gradients]:
    sparse = {index: gradient for index, gradient in gradients.items() if is_sparse(gradient)}
    return {index: g for index, g in gradients.items() if index not in sparse}, sparse


def _scaled(gradients: Gradients, factor: tf.Tensor) -> Gradients:
    return {index: tf.math.scalar_mul(factor, gradient) for index, gradient in gradients.items()}


def _sum_over_replicas(parts: list[Gradient]) -> list[Gradient]:
    """Sums dense tensors, and joins the rows of sparse ones."""
    replica = tf.distribute.get_replica_context()
    if replica.num_replicas_in_sync == 1:
        return parts

    def joined(part: tf.IndexedSlices) -> tf.IndexedSlices:
        indices = tf.cast(part.indices, tf.int64)  # int32 stays on the host, out of NCCL's reach
        return tf.IndexedSlices(*replica.all_gather([part.values, indices], axis=0))

    summed = iter(replica.all_reduce("SUM", [part for part in parts if not is_sparse(part)]))
    return [joined(part) if is_sparse(part) else next(summed) for part in parts]


def _merged_rows(gradient: tf.IndexedSlices) -> tf.IndexedSlices:
    rows, positions = tf.unique(gradient.indices)
    values = tf.math.unsorted_segment_sum(gradient.values, positions, tf.size(rows))
    return tf.IndexedSlices(values, rows)
