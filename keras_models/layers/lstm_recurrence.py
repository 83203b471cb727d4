"""The part of an LSTM that must run step by step, and its gradient.

As for the GRU, the gradient is written out so that the recurrent kernel's is one large product.
"""

from typing import NamedTuple

from keras import ops

from keras_models.tensors import Tensor, WithGradient, as_rows


class _Forward(NamedTuple):
    output: Tensor
    cell: Tensor
    gates: Tensor  # input, forget, candidate and output, after their activations


class _Backward(NamedTuple):
    """The gradients of the output and the cell before a step, and of the sums inside its gates."""

    output: Tensor
    cell: Tensor
    gates: Tensor


def lstm_states(
    products: Tensor, first_cell: Tensor, recurrent_kernel: Tensor, backwards: bool
) -> tuple[Tensor, Tensor]:
    """x · W + b (time, batch, 4 * units) -> the outputs and the cells, each (time, batch, units).

    The first output is zero. Both results are in the order of `products`, whatever the direction.
    """

    def shifted(states: Tensor, first: Tensor) -> Tensor:
        """The state that each step starts from."""
        parts = [states[1:], first[None]] if backwards else [first[None], states[:-1]]
        return ops.concatenate(parts)

    @ops.custom_gradient
    def states(products: Tensor, first_cell: Tensor, kernel: Tensor) -> WithGradient:
        def forward(last: _Forward, at_time: Tensor) -> tuple[_Forward, _Forward]:
            i, f, g, o = ops.split(at_time + ops.matmul(last.output, kernel), 4, axis=1)
            i, f, g, o = ops.sigmoid(i), ops.sigmoid(f), ops.tanh(g), ops.sigmoid(o)
            cell = f * last.cell + i * g
            return (_Forward(o * ops.tanh(cell), cell, ops.concatenate([i, f, g, o], 1)),) * 2

        zeros, no_gates = ops.zeros_like(first_cell), ops.zeros_like(products[0])
        start = _Forward(zeros, first_cell, no_gates)
        _, steps = ops.scan(forward, start, products, reverse=backwards)

        def gradients(grad_outputs: Tensor, grad_cells: Tensor) -> tuple[Tensor, ...]:
            cells_before, kernel_back = shifted(steps.cell, first_cell), ops.transpose(kernel)

            def backward(later: _Backward, time: Tensor) -> tuple[_Backward, _Backward]:
                i, f, g, o = ops.split(steps.gates[time], 4, axis=1)
                squashed = ops.tanh(steps.cell[time])
                grad_squashed = (later.output + grad_outputs[time]) * o
                grad_output_gate = grad_squashed * squashed
                grad_cell = later.cell + grad_cells[time]
                grad_cell += grad_squashed - grad_output_gate * squashed
                grad_candidate, grad_kept = grad_cell * i, grad_cell * f
                grad_input_gate = grad_candidate * g
                parts = [
                    grad_input_gate * (1 - i),
                    grad_kept * cells_before[time] * (1 - f),
                    grad_candidate - grad_input_gate * g,
                    grad_output_gate * (1 - o),
                ]
                grad_gates = ops.concatenate(parts, axis=1)
                return (_Backward(ops.matmul(grad_gates, kernel_back), grad_kept, grad_gates),) * 2

            times = ops.arange(ops.shape(products)[0], dtype="int32")
            nothing = _Backward(zeros, zeros, no_gates)
            first, grad = ops.scan(backward, nothing, times, reverse=not backwards)
            outputs_before = ops.transpose(as_rows(shifted(steps.output, zeros)))
            return grad.gates, first.cell, ops.matmul(outputs_before, as_rows(grad.gates))

        return (steps.output, steps.cell), gradients

    return states(products, first_cell, recurrent_kernel)
