"""Update rules, as plain functions of a gradient and its accumulators.

Keras's own differ from the originals: its Adadelta decays the accumulators of table rows that
are not in the batch, and its RMSProp starts from zero.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

Tensors = Sequence[tf.Tensor]


class Constants(NamedTuple):
    rho: float
    epsilon: float
    step: tf.Tensor  # counted from 1
    weight_decay: float = 0.0


class Rule(NamedTuple):
    """`direction` gives u in w ← w − rate · u, and the new accumulators."""

    direction: Callable[[tf.Tensor, Tensors, Constants], tuple[tf.Tensor, Tensors]]
    initial_accumulators: tuple[float, ...]
    # TensorFlow 1 takes the norm for clipping before it merges the lookups of one table row.
    clips_unmerged: bool = False
    decays: bool = False  # whether `weight_decay` applies


def _average(old: tf.Tensor, new: tf.Tensor, rho: float) -> tf.Tensor:
    return rho * old + (1 - rho) * new


def _adadelta(g: tf.Tensor, state: Tensors, c: Constants) -> tuple[tf.Tensor, Tensors]:
    gradients, updates = _average(state[0], g * g, c.rho), state[1]
    u = g * tf.sqrt((updates + c.epsilon) / (gradients + c.epsilon))
    return u, (gradients, _average(updates, u * u, c.rho))


def _adadelta_tf1(g: tf.Tensor, state: Tensors, c: Constants) -> tuple[tf.Tensor, Tensors]:
    """TensorFlow 1.3 works out u a second time, from the updated accumulator."""
    _, (gradients, updates) = _adadelta(g, state, c)
    return g * tf.sqrt((updates + c.epsilon) / (gradients + c.epsilon)), (gradients, updates)


def _adagrad(g: tf.Tensor, state: Tensors, c: Constants) -> tuple[tf.Tensor, Tensors]:
    squares = state[0] + g * g
    return g / (tf.sqrt(squares) + c.epsilon), (squares,)


def _rmsprop(g: tf.Tensor, state: Tensors, c: Constants) -> tuple[tf.Tensor, Tensors]:
    squares = _average(state[0], g * g, c.rho)
    return g * tf.math.rsqrt(squares + c.epsilon), (squares,)


def _adam(g: tf.Tensor, state: Tensors, c: Constants) -> tuple[tf.Tensor, Tensors]:
    beta_1, beta_2 = 0.9, 0.999
    mean, squares = _average(state[0], g, beta_1), _average(state[1], g * g, beta_2)
    step = tf.cast(c.step, g.dtype)
    correction = tf.sqrt(1 - beta_2**step) / (1 - beta_1**step)
    return correction * mean / (tf.sqrt(squares) + c.epsilon), (mean, squares)


RULES = {
    "adadelta": Rule(_adadelta, (0.0, 0.0)),
    "adadelta-tf1": Rule(_adadelta_tf1, (0.0, 0.0), clips_unmerged=True),
    "adagrad": Rule(_adagrad, (0.1,)),  # from zero, the first step moves every weight by the rate
    "rmsprop": Rule(_rmsprop, (1.0,)),
    "adam": Rule(_adam, (0.0, 0.0)),
    "adamw": Rule(_adam, (0.0, 0.0), decays=True),
    "sgd": Rule(lambda g, state, c: (g, ()), ()),
}


def update(
    weight: tf.Variable,
    gradient: tf.Tensor | tf.IndexedSlices,
    accumulators: Sequence[tf.Variable],
    rule: Rule,
    rate: tf.Tensor,
    constants: Constants,
) -> None:
    """Updates one weight. A sparse gradient updates only its rows, which must be distinct."""
    rate = tf.cast(rate, weight.dtype)
    if isinstance(gradient, tf.IndexedSlices):
        rows = gradient.indices
        state = [tf.gather(accumulator, rows) for accumulator in accumulators]
        u, new_state = rule.direction(gradient.values, state, constants)
        weight.scatter_sub(tf.IndexedSlices(rate * u, rows))
        for accumulator, value in zip(accumulators, new_state, strict=False):
            accumulator.scatter_update(tf.IndexedSlices(value, rows))
    else:
        u, new_state = rule.direction(gradient, accumulators, constants)
        if rule.decays and weight.shape.rank > 1:
            u += constants.weight_decay * weight
        weight.assign_sub(rate * u, read_value=False)
        for accumulator, value in zip(accumulators, new_state, strict=False):
            accumulator.assign(value, read_value=False)
