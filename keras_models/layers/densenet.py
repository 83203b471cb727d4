from itertools import accumulate
from typing import Any

import keras
from keras import ops

from keras_models.layers.folding import Fold
from keras_models.tensors import Shape, Tensor, project, register


@register
class DenseBlock(keras.layers.Layer):
    """F ← [F; relu(conv3×3(F))], `depth` times; then a linear 1×1 transition and 2×2 max pooling.

    F is never joined. A convolution is a sum over F's groups of channels, so each group is
    convolved once, when it appears, with its slices of all later kernels side by side.
    """

    def __init__(self, depth: int, growth: int, transition_ratio: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.depth = depth
        self.growth = growth
        self.transition_ratio = transition_ratio

    def build(self, input_shape: Shape) -> None:
        self.group_ends = list(accumulate([input_shape[-1]] + [self.growth] * self.depth))
        *widths, total = self.group_ends
        self.channels = int(total * self.transition_ratio)
        self.kernels = [
            self.add_weight((3, 3, width, self.growth), "glorot_uniform", name=f"kernel_{k}")
            for k, width in enumerate(widths)
        ]
        self.biases = [
            self.add_weight((self.growth,), "zeros", name=f"bias_{k}") for k in range(self.depth)
        ]
        self.transition_kernel = self.add_weight(
            (total, self.channels), "glorot_uniform", name="transition_kernel"
        )
        self.transition_bias = self.add_weight((self.channels,), "zeros", name="transition_bias")

    def _wide_kernels(self) -> list[Tensor]:
        """For each group of channels, its slices of the kernels of all layers that read it."""
        slices = [
            ops.split(kernel, self.group_ends[:k], axis=2) if k else [kernel]
            for k, kernel in enumerate(self.kernels)
        ]
        return [
            ops.concatenate([of_layer[group] for of_layer in slices[group:]], axis=-1)
            for group in range(self.depth)
        ]

    def transform(self, grid: Tensor, fold: Fold) -> tuple[Tensor, Fold]:
        groups = [(grid, fold)]
        pending = None  # what the groups so far add to each later layer
        for kernel, bias in zip(self._wide_kernels(), self.biases, strict=True):
            larger = fold.for_convolution()
            stretch = fold.stretch_to(larger)
            sums = ops.conv(stretch(groups[-1][0]), kernel, padding="same")
            if pending is not None:
                sums += stretch(pending)
            if kernel.shape[-1] > self.growth:
                sums, pending = ops.split(sums, [self.growth], axis=-1)
            fold = larger
            groups.append((ops.relu(ops.add(sums, bias)), fold))

        # The transition is linear, so the wide first group takes it before it is stretched.
        larger = fold.for_pooling()
        of_first, of_rest = ops.split(self.transition_kernel, self.group_ends[:1])
        first = groups[0][1].stretch_to(larger)(project(grid, of_first, self.transition_bias))
        rest = ops.concatenate([at.stretch_to(larger)(group) for group, at in groups[1:]], axis=-1)
        return ops.max_pool(first + project(rest, of_rest), 2, strides=2), larger.pooled()


@register
class DenseNet(keras.layers.Layer):
    """DIIN's feature extractor: a linear 1×1 scale-down, then dense blocks with their transitions.

    (batch, rows, columns, width) -> (batch, n, n, channels), with n = full_size // 2**blocks.
    Huang et al. (2017), as Gong, Luo and Zhang (2018) use it: no batch normalisation.

    A grid smaller than `full_size` is taken as folded: its last row and column stand for the
    missing ones. Without `full_size`, the grid is whole and its size must be static.
    """

    def __init__(
        self,
        full_size: int | None = None,
        blocks: int = 3,
        layers_per_block: int = 8,
        growth_rate: int = 20,
        scale_down_ratio: float = 0.3,
        transition_ratio: float = 0.5,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if full_size is not None and full_size < 2**blocks:
            raise ValueError(f"a length of {full_size} cannot be halved by {blocks} dense blocks")
        self.full_size = full_size
        self.scale_down_ratio = scale_down_ratio
        self.blocks = [
            DenseBlock(layers_per_block, growth_rate, transition_ratio, dtype=self.dtype_policy)
            for _ in range(blocks)
        ]

    def build(self, input_shape: Shape) -> None:
        width = input_shape[-1]
        channels = int(width * self.scale_down_ratio)
        if channels < 1:
            raise ValueError(f"scaling {width} channels by {self.scale_down_ratio} leaves none")
        self.scale_down_kernel = self.add_weight((width, channels), "glorot_uniform", name="kernel")
        self.scale_down_bias = self.add_weight((channels,), "zeros", name="bias")
        for block in self.blocks:
            block.build((None, None, None, channels))
            channels = block.channels

    def call(self, grid: Tensor) -> Tensor:
        fold = Fold.of(grid, self.full_size)
        grid = project(grid, self.scale_down_kernel, self.scale_down_bias)
        for block in self.blocks:
            grid, fold = block.transform(grid, fold)
        grid = fold.stretch_to(fold.unfolded())(grid)
        return ops.reshape(grid, (-1, fold.rows.full, fold.columns.full, grid.shape[-1]))
