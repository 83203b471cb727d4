"""The part of a GRU that must run step by step, and its gradient.

Automatic differentiation would add up the recurrent kernel's gradient from a small product at each
time step. Written out, it is one large product after the loop.
"""

from typing import Any, NamedTuple

from keras import ops

from keras_models.tensors import Tensor, as_rows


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
def _states(products: Tensor, start: Tensor, gates_kernel: Tensor, candidate_kernel: Tensor) -> Any:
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
