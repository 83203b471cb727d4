"""Two ways to gather rows of a matrix. They differ only in how the gradient is summed."""

from typing import Any

from keras import ops

from keras_models.tensors import Tensor


def gather(matrix: Tensor, indices: Tensor) -> Tensor:
    return ops.take(matrix, indices, axis=0)


def gather_with_sorted_gradient(matrix: Tensor, indices: Tensor) -> Tensor:
    """TensorFlow sums sorted segments faster on a CPU, sort included. XLA cannot compile this."""

    @ops.custom_gradient
    def gathered(matrix: Tensor) -> Any:
        def gradient(upstream: Tensor) -> Tensor:
            order = ops.argsort(indices)
            sums = ops.segment_sum(gather(upstream, order), gather(indices, order), sorted=True)
            rows_never_read = ops.shape(matrix)[0] - ops.shape(sums)[0]
            return ops.pad(sums, ((0, rows_never_read), (0, 0)))

        return gather(matrix, indices), gradient

    return gathered(matrix)
