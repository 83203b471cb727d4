"""Faster forms of Keras's `GRU` and `TimeDistributed`.

Automatic differentiation would add up the recurrent kernel's gradient from a small product at each
time step. Written out, it is one large product after the loop.
"""

import inspect
from typing import NamedTuple

import keras
from keras import ops

from keras_models.tensors import SATURATING, Tensor, WithGradient, as_rows, project, register

_PLAIN_ACTIVATIONS = keras.activations.tanh, keras.activations.sigmoid


@register
class FastTimeDistributed(keras.layers.TimeDistributed):
    """A drop-in for `TimeDistributed` that runs all time steps as one batch, not one by one.

    Example:
        y = FastTimeDistributed(keras.layers.Dense(8))(np.ones((2, 7, 16), "float32"))  # (2, 7, 8)
    """

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor = None) -> Tensor:
        options = {"training": training}
        if mask is not None and "mask" in inspect.signature(self.layer.call).parameters:
            options["mask"] = _merge_batch_and_time(mask)
        outputs = self.layer(_merge_batch_and_time(inputs), **options)
        return ops.reshape(outputs, (*ops.shape(inputs)[:2], *ops.shape(outputs)[1:]))


def _merge_batch_and_time(x: Tensor) -> Tensor:
    return ops.reshape(x, (-1, *ops.shape(x)[2:]))


@register
class FastGRU(keras.layers.GRU):
    """A drop-in for `keras.layers.GRU`, with the same arguments and weights.

    [u; r] = σ(x · W_ur + h · U_ur + b_ur),  c = tanh(x · W_c + (r ⊙ h) · U_c + b_c),
    h ← u ⊙ h + (1 − u) ⊙ c.  Cho et al. (2014); in Keras, `reset_after=False`.

    For that form it takes the products that need no loop for all steps at once, in the gradient
    too. Other forms, and the layer's own dropout, run Keras's loop.

    Example:
        last = FastGRU(8, reset_after=False)(np.ones((2, 7, 16), "float32"))  # (2, 8)
    """

    def inner_loop(
        self, sequences: Tensor, initial_state: Tensor, mask: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        cell = self.cell
        has_dropout = cell.dropout or cell.recurrent_dropout
        is_plain = (cell.activation, cell.recurrent_activation) == _PLAIN_ACTIVATIONS
        if cell.reset_after or self.go_backwards or has_dropout or not is_plain:
            return super().inner_loop(sequences, initial_state, mask, training)

        mask = keras.tree.flatten(mask)[0]
        if mask is None:
            mask = ops.ones(ops.shape(sequences)[:2], "bool")
        is_real = ops.transpose(mask)[..., None]  # (time, batch, 1)
        products = self.input_products(ops.swapaxes(sequences, 0, 1))
        # On a masked step u is exactly 1, which keeps the state.
        products = ops.where(is_real, products, ops.cast(SATURATING, products.dtype))
        states = self.states_from(products, keras.tree.flatten(initial_state)[0])
        # On a masked step Keras outputs zeros, or repeats the last output if there was one.
        shown = ops.cast(is_real, states.dtype)
        if not self.zero_output_for_mask:
            shown = ops.minimum(ops.cumsum(shown, 0), 1)
        outputs = states * shown
        return outputs[-1], ops.swapaxes(outputs, 0, 1), [states[-1]]

    def input_products(self, x: Tensor) -> Tensor:
        """x · W + b, which does not depend on the state: (..., width) -> (..., 3 * units)."""
        return project(x, self.cell.kernel, self.cell.bias)

    def states_from(self, products: Tensor, start: Tensor = None) -> Tensor:
        """(time, batch, 3 * units) -> (time, batch, units), by default from a zero state."""
        if start is None:
            start = ops.zeros((ops.shape(products)[1], self.units), products.dtype)
        return gru_states(products, start, ops.cast(self.cell.recurrent_kernel, products.dtype))


class _Forward(NamedTuple):
    state: Tensor
    update: Tensor
    reset: Tensor
    candidate: Tensor


class _Backward(NamedTuple):
    """The gradients of the state before a step, and of the sums inside its gates and candidate."""

    state: Tensor
    gates: Tensor
    candidate: Tensor


def gru_states(products: Tensor, start: Tensor, recurrent_kernel: Tensor) -> Tensor:
    """x · W + b (time, batch, 3 * units), start (batch, units) -> (time, batch, units)."""
    units = recurrent_kernel.shape[0]
    return _states(products, start, *ops.split(recurrent_kernel, [2 * units], axis=1))


@ops.custom_gradient
def _states(
    products: Tensor, start: Tensor, gates_kernel: Tensor, candidate_kernel: Tensor
) -> WithGradient:
    def forward(last: _Forward, at_time: Tensor) -> tuple[_Forward, _Forward]:
        h = last.state
        x_u, x_r, x_c = ops.split(at_time, 3, axis=1)
        h_u, h_r = ops.split(ops.matmul(h, gates_kernel), 2, axis=1)
        u, r = ops.sigmoid(x_u + h_u), ops.sigmoid(x_r + h_r)
        c = ops.tanh(x_c + ops.matmul(r * h, candidate_kernel))
        return (_Forward(u * h + (1 - u) * c, u, r, c),) * 2

    _, steps = ops.scan(forward, _Forward(start, start, start, start), products)

    def gradients(grad_states: Tensor) -> tuple[Tensor, ...]:
        before = ops.concatenate([start[None], steps.state[:-1]])
        gates_back, candidate_back = ops.transpose(gates_kernel), ops.transpose(candidate_kernel)

        def backward(later: _Backward, time: Tensor) -> tuple[_Backward, _Backward]:
            h, u, r, c = (array[time] for array in (before, *steps[1:]))
            grad_state = later.state + grad_states[time]
            grad_mixed_in = grad_state * (1 - u)
            grad_candidate = grad_mixed_in * (1 - c * c)
            through_reset = ops.matmul(grad_candidate, candidate_back) * r
            grad_gates = ops.concatenate(
                [grad_mixed_in * u * (h - c), through_reset * (1 - r) * h], axis=1
            )
            grad_before = grad_state * u + through_reset + ops.matmul(grad_gates, gates_back)
            return (_Backward(grad_before, grad_gates, grad_candidate),) * 2

        zeros = ops.zeros_like(start)
        nothing = _Backward(zeros, ops.concatenate([zeros, zeros], axis=1), zeros)
        times = ops.arange(ops.shape(products)[0], dtype="int32")
        first, grad = ops.scan(backward, nothing, times, reverse=True)
        return (
            ops.concatenate([grad.gates, grad.candidate], axis=-1),
            first.state,
            ops.matmul(ops.transpose(as_rows(before)), as_rows(grad.gates)),
            ops.matmul(ops.transpose(as_rows(steps.reset * before)), as_rows(grad.candidate)),
        )

    return steps.state, gradients
