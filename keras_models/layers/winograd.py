"""Winograd's F(4×4, 3×3) convolution: 36 products for a tile, where the direct form needs 144.

Lavin and Gray (2016). Each transform is one matrix product over all tiles and channels.
"""

import numpy as np
from keras import ops

from keras_models.tensors import Tensor

TILE = 4
_PATCH = TILE + 2
_FEWEST_CHANNELS = 80
# The interpolation points, beside infinity. Points near ±1 keep rounding errors small.
_POINTS = np.array([0, 2 / 3, -2 / 3, 3 / 2, -3 / 2])


def _evaluation(terms: int) -> np.ndarray:
    """The matrix from a polynomial's coefficients to its values at the points and at infinity."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


_INPUT, _KERNEL, _OUTPUT = (
    np.kron(one_axis, one_axis)
    for one_axis in (np.linalg.inv(_evaluation(_PATCH)).T, _evaluation(3), _evaluation(TILE).T)
)


def _transform(matrix: np.ndarray, x: Tensor) -> Tensor:
    return ops.matmul(ops.convert_to_tensor(matrix, x.dtype), ops.reshape(x, (matrix.shape[1], -1)))


def is_faster(kernel: Tensor) -> bool:
    """Whether the kernel is wide enough for the saved products to outweigh the transforms."""
    return min(kernel.shape[2:]) >= _FEWEST_CHANNELS


def convolve_patches(patches: Tensor, kernel: Tensor) -> Tensor:
    """(6 · 6 · tiles, channels), (3, 3, channels, filters) -> (4 · 4 · tiles, filters)."""
    channels, filters = kernel.shape[2:]
    products = ops.matmul(
        ops.reshape(_transform(_INPUT, patches), (_PATCH**2, -1, channels)),
        ops.reshape(_transform(_KERNEL, kernel), (_PATCH**2, channels, filters)),
    )
    return ops.reshape(_transform(_OUTPUT, products), (-1, filters))
