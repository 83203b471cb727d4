import keras

from keras_models.tensors import Tensor, project, register


@register
class Affine(keras.layers.Dense):
    """A plain `Dense` that treats all leading axes as one, which trains faster on sequences."""

    def call(self, inputs: Tensor) -> Tensor:
        return self.activation(project(inputs, self.kernel, self.bias))
