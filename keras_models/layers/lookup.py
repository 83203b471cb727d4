import keras
from keras import ops

from keras_models.tensors import Tensor, register


@register
class Lookup(keras.layers.Embedding):
    """A plain `Embedding` that reads only the rows it needs.

    Once single rows of a variable have been updated, TensorFlow copies all of it whenever it is
    read as a tensor, as `Embedding` does.
    """

    def call(self, inputs: Tensor) -> Tensor:
        rows = ops.take(self.embeddings.value, ops.cast(inputs, "int32"), axis=0)
        return ops.cast(rows, self.compute_dtype)
