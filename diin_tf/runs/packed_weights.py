"""Weights in an eighth of their size, so that a model fits in the package.

A matrix is stored as whole numbers, with a step for each row, in a compressed archive. The coarser
the step, the fewer numbers occur, and the better they compress.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from diin_tf.runs.migration import packed_keys

WORD_TABLE = "word_table/embeddings"
# Steps, as shares of a row's root mean square. Word vectors bear far more rounding than kernels.
_WORD_STEP, _KERNEL_STEP = 0.3, 0.04
_LARGEST = np.iinfo(np.int8).max


def pack_weights(weights: Mapping[str, np.ndarray], path: Path) -> None:
    arrays = {}
    for name, weight in weights.items():
        if weight.ndim == 2:
            share = _WORD_STEP if name == WORD_TABLE else _KERNEL_STEP
            sizes = np.sqrt(np.mean(weight**2, axis=1))
            steps = np.maximum(share * sizes, np.abs(weight).max(axis=1) / _LARGEST)
            arrays[f"steps/{name}"] = steps = steps.clip(min=np.finfo(np.float32).tiny)[:, None]
            weight = np.rint(weight / steps).astype(np.int8)
        arrays[f"values/{name}"] = weight
    np.savez_compressed(path, allow_pickle=False, **arrays)


def unpack_weights(path: Path, names: Sequence[str] = ()) -> dict[str, np.ndarray]:
    """The weights of these names, or else all."""
    with np.load(path) as arrays:
        names = names or [key.removeprefix("values/") for key in arrays if "values/" in key]
        keys = zip(names, packed_keys(arrays, names), strict=True)
        return {name: arrays[values] * arrays.get(steps, 1) for name, (values, steps) in keys}
