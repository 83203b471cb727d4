from typing import Unpack

import keras
from keras import ops

from keras_models.tensors import LayerOptions, Shape, Tensor, project, register


@register
class CharCNN(keras.layers.Layer):
    """y = max_t relu(Σ_k c_{t+k} · kernel[k] + bias), over all windows of a word's characters.

    (..., characters, width) -> (..., filters). Gong, Luo and Zhang (2018), after Kim et al. (2016).

    Args:
        filters: The width of the result.
        kernel_size: The characters in a window.

    Example:
        words = CharCNN(filters=10)(np.ones((2, 7, 16, 8), "float32"))  # (2, 7, 10)
    """

    def __init__(
        self, filters: int = 100, kernel_size: int = 5, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**kwargs)
        self.filters = filters
        self.kernel_size = kernel_size

    def build(self, input_shape: Shape) -> None:
        if input_shape[-2] < self.kernel_size:
            raise ValueError(
                f"a window of {self.kernel_size} does not fit words of {input_shape[-2]} characters"
            )
        shape = (self.kernel_size, input_shape[-1], self.filters)
        self.kernel = self.add_weight(shape, "glorot_uniform", name="kernel")
        self.bias = self.add_weight((self.filters,), "glorot_uniform", name="bias")

    def call(self, characters: Tensor) -> Tensor:
        count = characters.shape[-2] - self.kernel_size + 1
        windows = ops.concatenate(  # (..., count, kernel_size * width)
            [characters[..., k : k + count, :] for k in range(self.kernel_size)], axis=-1
        )
        responses = project(windows, ops.reshape(self.kernel, (-1, self.filters)))
        return ops.relu(ops.max(responses, axis=-2) + self.bias)
