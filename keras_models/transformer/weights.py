"""Layers with a checkpoint's weights: trained whole, through an adapter, or not at all.

Weights that stay as the checkpoint has them are borrowed, and are left out of a saved model.
"""

from collections.abc import Callable, MutableMapping
from functools import partial
from typing import Unpack

import keras
from keras import ops

from keras_models.layers.basic import Lookup
from keras_models.tensors import LayerOptions, Tensor, WithGradient, project


class Borrower(keras.layers.Layer):
    """A layer that saves only the weights that it was built to train."""

    def borrow_frozen_weights(self) -> None:
        """Call it once all weights exist."""
        self._is_borrowed = tuple(not weight.trainable for weight in self.weights)
        self.built = True

    @property
    def borrowed_weights(self) -> list[keras.Variable]:
        return [w for w, flag in zip(self.weights, self._is_borrowed, strict=True) if flag]

    def _own(self) -> dict[str, keras.Variable]:
        borrowed = set(map(id, self.borrowed_weights))
        return {weight.name: weight for weight in self.weights if id(weight) not in borrowed}

    def save_own_variables(self, store: MutableMapping[str, Tensor]) -> None:
        for name, weight in self._own().items():
            store[name] = weight

    def load_own_variables(self, store: MutableMapping[str, Tensor]) -> None:
        for name, weight in self._own().items():
            weight.assign(store[name])


class BorrowedTable(Borrower, Lookup):
    def __init__(self, rows: int, width: int, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(rows, width, "zeros", trainable=False, **kwargs)
        self.build()
        self.borrow_frozen_weights()


class AdaptedDense(Borrower):
    """x · (kernel + down · up) + bias. Hu et al. (2021), with a scale of 1.

    With a `rank`, only `down` and `up` are trained. `up` starts at zero, so that a new adapter
    changes nothing. With a rank of 0 there is no adapter, and the kernel and the bias are trained.
    """

    def __init__(
        self, inputs: int, outputs: int, rank: int = 0, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**kwargs)
        self.rank = rank
        add = partial(self.add_weight, autocast=False)  # the sum is rounded, and not its terms
        self.kernel = add((inputs, outputs), "zeros", trainable=not rank, name="kernel")
        self.bias = add((outputs,), "zeros", trainable=not rank, name="bias")
        if rank:
            start = keras.initializers.VarianceScaling(1.0, "fan_in", "uniform")
            self.down = add((inputs, rank), start, name="down")
            self.up = add((rank, outputs), "zeros", name="up")
        self.borrow_frozen_weights()

    def merged(self) -> Callable[[Tensor], Tensor]:
        """The layer on rows, as one product. An exported graph folds its kernel to a constant."""

        def rounded(*weights: Tensor) -> list[Tensor]:
            return [ops.cast(weight, self.compute_dtype) for weight in weights]

        if not self.rank:
            kernel, bias = rounded(self.kernel.value, self.bias.value)
            return lambda rows: project(rows, kernel, bias)
        down, up = self.down.value, self.up.value
        kernel = ops.stop_gradient(self.kernel.value + ops.matmul(down, up))
        weights = rounded(kernel, self.bias.value, down, up)
        return lambda rows: _adapted(rows, *weights)

    def call(self, rows: Tensor) -> Tensor:
        return self.merged()(rows)


@ops.custom_gradient
def _adapted(rows: Tensor, kernel: Tensor, bias: Tensor, down: Tensor, up: Tensor) -> WithGradient:
    """`kernel` includes the adapter, whose gradient is found without that of the whole kernel."""

    def gradients(*args: Tensor, upstream: Tensor = None) -> tuple[Tensor, ...]:
        slopes = args[0] if upstream is None else upstream  # the backends differ
        return (
            ops.matmul(slopes, ops.transpose(kernel)),
            None,
            None,
            ops.matmul(ops.transpose(rows), ops.matmul(slopes, ops.transpose(up))),
            ops.matmul(ops.transpose(ops.matmul(rows, down)), slopes),
        )

    return project(rows, kernel, bias), gradients
