"""Compiles a network's elementwise parts with XLA, and leaves its products to oneDNN.

On a CPU, XLA multiplies bfloat16 matrices slowly, and TensorFlow's own elementwise kernels make a
pass over memory each.
"""

from collections.abc import Callable
from functools import cache

import tensorflow as tf


@cache
def fused(function: Callable[..., tf.Tensor]) -> Callable[..., tf.Tensor]:
    """`function` of tensors as one kernel, and its gradient as another."""

    def gradients(upstream: tf.Tensor, *inputs: tf.Tensor) -> list[tf.Tensor]:
        # Computing the function again costs less than storing what it computed on the way.
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            output = function(*inputs)
        return tape.gradient(output, list(inputs), upstream, unconnected_gradients="zero")

    forward, backward = (
        tf.function(f, jit_compile=True, autograph=False) for f in (function, gradients)
    )

    @tf.custom_gradient
    def both(*inputs: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], list[tf.Tensor]]]:
        output = forward(*map(tf.stop_gradient, inputs))
        return output, lambda upstream: backward(upstream, *inputs)

    return lambda *inputs: both(*map(tf.convert_to_tensor, inputs))
