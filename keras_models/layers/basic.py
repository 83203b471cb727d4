"""Keras's `Dense` and `Embedding`, in forms that train faster."""

import keras
from keras import ops

from keras_models.tensors import Shape, Tensor, project, register


@register
class Affine(keras.layers.Dense):
    """A plain `Dense` that treats all leading axes as one, which trains faster on sequences."""

    def call(self, inputs: Tensor) -> Tensor:
        return self.activation(project(inputs, self.kernel, self.bias))


@register
class Lookup(keras.layers.Embedding):
    """A plain `Embedding` that reads only the rows it needs.

    Once single rows of a variable have been updated, TensorFlow copies all of it whenever it is
    read as a tensor, as `Embedding` does.
    """

    def call(self, inputs: Tensor) -> Tensor:
        rows = ops.take(self.embeddings.value, ops.cast(inputs, "int32"), axis=0)
        return ops.cast(rows, self.compute_dtype)


@register
class PartlyFrozenLookup(Lookup):
    """Trains only the rows for which `is_trained` is 1."""

    def build(self, input_shape: Shape | None = None) -> None:
        if not self.built:
            super().build(input_shape)
            shape = (self.input_dim, 1)
            self.is_trained = self.add_weight(shape, "ones", trainable=False, name="is_trained")

    def call(self, inputs: Tensor) -> Tensor:
        rows = super().call(inputs)
        is_trained = ops.take(self.is_trained.value, ops.cast(inputs, "int32"), axis=0) > 0
        return ops.where(is_trained, rows, ops.stop_gradient(rows))

    # `Embedding` would store only the table.
    save_own_variables = keras.Layer.save_own_variables
    load_own_variables = keras.Layer.load_own_variables
