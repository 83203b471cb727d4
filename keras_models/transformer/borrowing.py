"""Weights that stay as the checkpoint has them, and are therefore left out of a saved model."""

from typing import Any

import keras

from keras_models.layers.lookup import Lookup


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

    def save_own_variables(self, store: Any) -> None:
        for name, weight in self._own().items():
            store[name] = weight

    def load_own_variables(self, store: Any) -> None:
        for name, weight in self._own().items():
            weight.assign(store[name])


class BorrowedTable(Borrower, Lookup):
    def __init__(self, rows: int, width: int, **kwargs: Any) -> None:
        super().__init__(rows, width, "zeros", trainable=False, **kwargs)
        self.build()
        self.borrow_frozen_weights()
