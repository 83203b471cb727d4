from typing import Any

import keras
from keras import ops

from keras_models.tensors import Tensor, project, register


@register
class FastTimeDistributed(keras.layers.TimeDistributed):
    """A drop-in for `TimeDistributed` that runs all time steps as one batch, not one by one."""

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor = None) -> Tensor:
        outputs = self.layer(ops.reshape(inputs, (-1, *inputs.shape[2:])), training=training)
        return ops.reshape(outputs, (*ops.shape(inputs)[:2], *outputs.shape[1:]))


@register
class FastGRU(keras.layers.GRU):
    """A drop-in for `keras.layers.GRU`, with the same arguments and weights.

    [u; r] = σ(x · W_ur + h · U_ur + b_ur),  c = tanh(x · W_c + (r ⊙ h) · U_c + b_c),
    h ← u ⊙ h + (1 − u) ⊙ c.  Cho et al. (2014); in Keras, `reset_after=False`.

    For that form it takes the input's products for all steps at once and cuts the recurrent
    kernel once. Other forms, and the layer's own dropout, run Keras's loop.
    """

    def inner_loop(
        self, sequences: Tensor, initial_state: Any, mask: Any, training: bool = False
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        cell = self.cell
        if cell.reset_after or self.go_backwards or cell.dropout or cell.recurrent_dropout:
            return super().inner_loop(sequences, initial_state, mask, training)

        gates_end = [2 * self.units]
        inputs = project(ops.swapaxes(sequences, 0, 1), cell.kernel, cell.bias)  # (time, batch, 3h)
        gates_kernel, candidate_kernel = ops.split(cell.recurrent_kernel, gates_end, axis=1)
        mask = keras.tree.flatten(mask)[0]
        if mask is None:
            mask = ops.ones(ops.shape(sequences)[:2], "bool")
        is_real = ops.cast(ops.transpose(mask), inputs.dtype)[..., None]  # (time, batch, 1)

        def step(state: Tensor, at_time: Tensor) -> tuple[Tensor, Tensor]:
            to_gates, to_candidate, moves = ops.split(at_time, [*gates_end, 3 * self.units], axis=1)
            gates = cell.recurrent_activation(to_gates + ops.matmul(state, gates_kernel))
            update, reset = ops.split(gates, 2, axis=1)
            candidate = cell.activation(to_candidate + ops.matmul(reset * state, candidate_kernel))
            state += moves * (1 - update) * (candidate - state)
            return state, state

        # One array, since `scan` fails on several of unknown length under TensorFlow.
        steps = ops.concatenate([inputs, is_real], axis=-1)
        state, states = ops.scan(step, keras.tree.flatten(initial_state)[0], steps)
        # On masked steps Keras gives zeros, or else the last output: zeros before the first one.
        shown = is_real if self.zero_output_for_mask else ops.minimum(ops.cumsum(is_real, 0), 1)
        if not self.return_sequences:
            return state * shown[-1], states, [state]
        return state * shown[-1], ops.swapaxes(states * shown, 0, 1), [state]
