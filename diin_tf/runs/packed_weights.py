"""Weights in an eighth of their size, so that a model fits in the package.

A matrix is stored as whole numbers, with a step for each row, in a compressed archive. The coarser
the step, the fewer numbers occur, and the better they compress.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

# Steps, as shares of a row's root mean square. Word vectors bear far more rounding than kernels.
_WORD_STEP, _KERNEL_STEP = 0.3, 0.04
_LARGEST = np.iinfo(np.int8).max


def pack_weights(weights: Sequence[np.ndarray], word_table: int | None, path: Path) -> None:
    """`word_table` is the index of the word vectors among the weights."""
    arrays = {}
    for index, weight in enumerate(weights):
        if weight.ndim == 2:
            share = _WORD_STEP if index == word_table else _KERNEL_STEP
            sizes = np.sqrt(np.mean(weight**2, axis=1))
            steps = np.maximum(share * sizes, np.abs(weight).max(axis=1) / _LARGEST)
            arrays[f"steps_{index}"] = steps = steps.clip(min=np.finfo(np.float32).tiny)[:, None]
            weight = np.rint(weight / steps).astype(np.int8)
        arrays[f"values_{index}"] = weight
    np.savez_compressed(path, allow_pickle=False, **arrays)


def unpack_weights(path: Path) -> list[np.ndarray]:
    with np.load(path) as arrays:
        count = sum(name.startswith("values_") for name in arrays)
        return [arrays[f"values_{i}"] * arrays.get(f"steps_{i}", 1) for i in range(count)]
