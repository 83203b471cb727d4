"""How a featuriser declares its arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

Arrays = dict[str, np.ndarray]
Tokens = Mapping[str, Sequence[Sequence[str]]]  # for each side, each sentence's tokens, uncropped


@dataclass(frozen=True)
class ArraySpec:
    """One pair's part of an array. The cache, the micro-batches and exports all follow this."""

    shape: tuple[int, ...]
    dtype: DTypeLike
    cropped_by: tuple[str, ...] = ()  # for each leading axis, the side whose tokens it runs over
    compressed: bool = False  # in the cache: smaller, but far slower to read
