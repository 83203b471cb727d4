"""One training step: sum the gradients over groups and replicas, add the penalties, clip, apply."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import tensorflow as tf

from diin_tf.engine import optimizers, schedules
from diin_tf.engine.devices import Cluster
from diin_tf.engine.gradients import Gradient, grouped_sums
from diin_tf.engine.groups import Batch, as_inputs
from diin_tf.experiments.settings import Settings
from keras_models import PairClassifier


class TrainingStep:
    """Owns the optimiser's state. The model must have been built in the cluster's scope."""

    def __init__(self, model: PairClassifier, settings: Settings, cluster: Cluster) -> None:
        self.model, self.settings, self.cluster = model, settings, cluster
        self.weights = [weight.value for weight in model.trainable_weights]
        self.rule = optimizers.RULES[settings.optimizer]
        with cluster.strategy.scope():
            self.accumulators = [
                [_filled_like(weight, value) for value in self.rule.initial_accumulators]
                for weight in self.weights
            ]
        self._sums = grouped_sums(model, cluster.grouping(settings), settings.log_offset)
        signature = [
            cluster.signature(model, labelled=True),
            tf.TensorSpec([], tf.int32),
            tf.TensorSpec([2], model.variable_dtype),
        ]
        self._with_rule, self._with_sgd = (
            tf.function(partial(self._distributed, rule), signature, autograph=False)
            for rule in (self.rule, optimizers.RULES["sgd"])
        )

    def __call__(
        self, shares: Sequence[Batch], step: int, use_sgd: bool = False
    ) -> dict[str, float]:
        """Trains on this worker's shares of a batch, one for each of its replicas.

        `step` counts the steps already taken. The results are the same on all workers.
        """
        rate = schedules.learning_rate(self.settings, step, use_sgd)
        l2_coefficient = schedules.l2_coefficient(self.settings, step)
        numbers = np.array([rate, l2_coefficient], self.model.variable_dtype)
        run = self._with_sgd if use_sgd else self._with_rule
        results = run(as_inputs(shares, [*self.model.input_shapes, "label"]), step, numbers)
        return {name: float(value) for name, value in results.items()} | {
            "learning_rate": rate,
            "l2_coefficient": l2_coefficient,
            "keep_rate": self.model.dropout.keep_rate_at(step),
        }

    def _distributed(
        self, rule: optimizers.Rule, shares: Sequence[Batch], step: tf.Tensor, numbers: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        strategy = self.cluster.strategy
        rate, l2_coefficient = tf.unstack(numbers)
        results, gradients = self.cluster.run(self._clipped, shares, step, l2_coefficient)
        update = partial(
            optimizers.update,
            rule=rule,
            rate=rate,
            constants=optimizers.Constants(self.settings.rho, self.settings.epsilon, step + 1),
        )
        for weight, gradient, state in zip(self.weights, gradients, self.accumulators, strict=True):
            strategy.extended.update(weight, update, (gradient, state), group=False)
        return strategy.experimental_local_results(results)[0]

    def _clipped(
        self, batch: Batch, step: tf.Tensor, l2_coefficient: tf.Tensor
    ) -> tuple[dict[str, tf.Tensor], list[Gradient]]:
        results, gradients = self.gradients(batch, step, l2_coefficient)
        merged = [_merged(gradient) for gradient in gradients]
        norm = tf.linalg.global_norm(gradients if self.rule.clips_unmerged else merged)
        if self.settings.clip_norm:
            scale = self.settings.clip_norm / tf.maximum(norm, self.settings.clip_norm)
            merged = [tf.math.scalar_mul(scale, gradient) for gradient in merged]
        return results | {"gradient_norm": norm}, merged

    def gradients(
        self, batch: Batch, step: tf.Tensor, l2_coefficient: tf.Tensor
    ) -> tuple[dict[str, tf.Tensor], list[Gradient]]:
        """The whole batch's losses and unclipped gradients, from one replica's share of it."""
        replica = tf.distribute.get_replica_context()
        seed = tf.stack([self.settings.seed, step])
        seed = tf.random.experimental.stateless_fold_in(
            seed, tf.cast(replica.replica_id_in_sync_group, tf.int32), alg="philox"
        )
        sums = self._sums(batch, step, seed)
        own_pairs = tf.cast(tf.size(batch["label"]), sums.correct.dtype)
        pairs, correct, cross_entropy, *gradients = _over_replicas(
            [own_pairs, sums.correct, sums.cross_entropy, *sums.gradients]
        )
        gradients = [tf.math.scalar_mul(1 / pairs, gradient) for gradient in gradients]

        with tf.GradientTape() as tape:
            l2, difference = self._penalties(l2_coefficient)
            penalty = l2 + difference
        for index, of_penalty in enumerate(tape.gradient(penalty, self.weights)):
            if of_penalty is not None:
                gradients[index] += of_penalty
        results = {
            "loss": cross_entropy / pairs + penalty,
            "cross_entropy": cross_entropy / pairs,
            "l2": l2,
            "difference": difference,
            "pairs": pairs,
            "correct": correct,
        }
        return results, gradients

    def _penalties(self, l2_coefficient: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        zero = tf.zeros_like(l2_coefficient)
        kernels = self.model.l2_kernels if self.settings.l2 else []
        squares = sum((tf.nn.l2_loss(kernel.value) for kernel in kernels), zero)
        tied = self.model.tied_kernels if self.settings.difference_penalty else []
        differences = sum((tf.nn.l2_loss(p.value - h.value) for p, h in tied), zero)
        return l2_coefficient * squares, self.settings.difference_penalty * differences


def _filled_like(weight: tf.Variable, value: float) -> tf.Variable:
    return tf.Variable(tf.fill(weight.shape, tf.constant(value, weight.dtype)), trainable=False)


def _over_replicas(parts: list[Gradient]) -> list[Gradient]:
    """Sums tensors, and joins the rows of tables."""
    replica = tf.distribute.get_replica_context()
    if replica.num_replicas_in_sync == 1:
        return parts
    dense = [part for part in parts if not isinstance(part, tf.IndexedSlices)]
    summed = iter(replica.all_reduce("SUM", dense))
    return [
        tf.IndexedSlices(*replica.all_gather([part.values, part.indices], axis=0))
        if isinstance(part, tf.IndexedSlices)
        else next(summed)
        for part in parts
    ]


def _merged(gradient: Gradient) -> Gradient:
    if not isinstance(gradient, tf.IndexedSlices):
        return gradient
    rows, positions = tf.unique(gradient.indices)
    values = tf.math.unsorted_segment_sum(gradient.values, positions, tf.size(rows))
    return tf.IndexedSlices(values, rows)
