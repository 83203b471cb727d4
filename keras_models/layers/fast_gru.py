import inspect
from typing import Any

import keras
from keras import ops

from keras_models.layers.gru_recurrence import gru_states
from keras_models.tensors import SATURATING, Tensor, project, register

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
        self, sequences: Tensor, initial_state: Any, mask: Any, training: bool = False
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
