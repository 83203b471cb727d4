from collections.abc import Mapping
from typing import Unpack

import keras
from keras import ops

from keras_models.layers.lstm_recurrence import lstm_states
from keras_models.tensors import (
    SATURATING,
    LayerOptions,
    Shape,
    Tensor,
    last_real,
    project,
    real_tokens,
    register,
    without_padding,
)


@register
class SentenceLSTM(keras.layers.Layer):
    """An LSTM over each sentence's real tokens, with the weights of `keras.layers.LSTM`.

    (batch, tokens, width), lengths (batch,) -> (batch, tokens, units), zero on padding. With
    `bidirectional`, each token has its forward output and then its backward one.

    Args:
        units: The width of each direction.
        bidirectional: Also read each sentence from its end.
        lstm_options: The initialisers and `unit_forget_bias`, as in Keras.

    Example:
        y = SentenceLSTM(8)(np.ones((2, 7, 16), "float32"), np.array([7, 4]))  # (2, 7, 8)
    """

    def __init__(
        self,
        units: int,
        bidirectional: bool = False,
        lstm_options: Mapping[str, object] | None = None,
        **kwargs: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.directions = [
            keras.layers.LSTM(
                units,
                return_sequences=True,
                return_state=True,
                go_backwards=backwards,
                use_cudnn=False,  # `choose_kernels` turns it on for a GPU
                dtype=self.dtype_policy,
                **(lstm_options or {}),
            )
            for backwards in ((False, True) if bidirectional else (False,))
        ]

    def build(self, x_shape: Shape) -> None:
        for lstm in self.directions:
            lstm.build(x_shape)

    def call(
        self, x: Tensor, lengths: Tensor, first_cell: Tensor = None, with_last_cell: bool = False
    ) -> Tensor | tuple[Tensor, Tensor]:
        """`first_cell` and the last cell, each (batch, units), are for a forward LSTM."""
        if first_cell is None:
            first_cell = ops.zeros((ops.shape(x)[0], self.units), x.dtype)
        run = self._with_keras if self.directions[0].use_cudnn else self._with_own_recurrence
        outputs, last_cell = run(x, lengths, first_cell)
        return (outputs, last_cell) if with_last_cell else outputs

    def _with_own_recurrence(
        self, x: Tensor, lengths: Tensor, first_cell: Tensor
    ) -> tuple[Tensor, Tensor]:
        is_padding = 1 - ops.cast(ops.transpose(real_tokens(x, lengths)), x.dtype)[..., None]
        by_time, outputs, cells = ops.swapaxes(x, 0, 1), [], []
        for lstm in self.directions:
            weights = lstm.cell
            # On padding every gate is exactly 0, which makes the output and the cell zero.
            products = project(by_time, weights.kernel, weights.bias) - SATURATING * is_padding
            kernel = ops.cast(weights.recurrent_kernel, x.dtype)
            output, cell = lstm_states(products, first_cell, kernel, lstm.go_backwards)
            outputs.append(output)
            cells.append(cell)
        last_cell = last_real(ops.swapaxes(cells[0], 0, 1), lengths)
        return ops.swapaxes(ops.concatenate(outputs, axis=-1), 0, 1), last_cell

    def _with_keras(self, x: Tensor, lengths: Tensor, first_cell: Tensor) -> tuple[Tensor, Tensor]:
        mask = real_tokens(x, ops.maximum(lengths, 1))  # cuDNN refuses an empty sequence
        start, outputs, cells = [ops.zeros_like(first_cell), first_cell], [], []
        for lstm in self.directions:
            output, _, cell = lstm(x, initial_state=start, mask=mask)
            outputs.append(ops.flip(output, 1) if lstm.go_backwards else output)
            cells.append(cell)
        last_cell = cells[0] * ops.cast(lengths > 0, x.dtype)[:, None]
        return without_padding(ops.concatenate(outputs, axis=-1), lengths), last_cell
