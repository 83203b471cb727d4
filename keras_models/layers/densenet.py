"""DIIN's DenseNet on a folded grid. `docs/speed.md` explains the fold.

Most of DIIN's time goes here, and most of a grid is padding. Cells far from any real token are all
equal, so each layer computes only the distinct ones. A 3×3 convolution makes one more row and
column distinct, which is why the grid is stretched before each.

Winograd's method serves only the wide convolutions. Its transforms have a cost for each channel,
which the few multiplications of a narrow convolution do not repay.
"""

from itertools import accumulate
from typing import NamedTuple, Unpack

import keras
from keras import ops

from keras_models.layers import winograd
from keras_models.layers.folding import Fold
from keras_models.layers.tiling import Tiling, gather, gather_with_sorted_gradient
from keras_models.tensors import LayerOptions, Shape, Tensor, as_rows, project, register


class _Grid(NamedTuple):
    cells: Tensor  # (cells, channels)
    tiling: Tiling


@register
class DenseBlock(keras.layers.Layer):
    """F ← [F; relu(conv3×3(F))], `depth` times; then a linear 1×1 transition and 2×2 max pooling.

    F is never joined. A convolution is a sum over F's groups of channels, so each group is
    convolved once, when it appears, with its slices of all later kernels side by side.
    """

    def __init__(
        self, depth: int, growth: int, transition_ratio: float, **kwargs: Unpack[LayerOptions]
    ) -> None:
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
            ops.concatenate([layer_slices[group] for layer_slices in slices[group:]], axis=-1)
            for group in range(self.depth)
        ]

    def transform(self, grid: _Grid, allow_winograd: bool) -> _Grid:
        groups = [grid]
        pending = None  # what the groups so far add to each later layer
        for kernel in self._wide_kernels():
            cells, tiling = groups[-1]
            if pending is None and allow_winograd and winograd.is_faster(kernel):
                larger = tiling.for_convolution(winograd.TILE)
                sums = winograd.convolve_patches(tiling.patches(cells, larger), kernel)
            else:
                larger = tiling.for_convolution(1)
                stretch = tiling.stretch_to(larger)
                sums = _convolve(stretch(cells), larger.fold, kernel)
            sums = ops.add(
                sums, ops.concatenate(self.biases) if pending is None else stretch(pending)
            )
            if kernel.shape[-1] > self.growth:
                sums, pending = ops.split(sums, [self.growth], axis=-1)
            groups.append(_Grid(ops.relu(sums), larger))

        windows = groups[-1].tiling.for_pooling()
        return _Grid(_max_pool(self._transition(groups, windows)), windows.pooled())

    def _transition(self, groups: list[_Grid], windows: Tiling) -> Tensor:
        """The 1×1 convolution is linear, so early groups take it while they have few cells."""
        stages, cuts = [(groups[1:], windows)], self.group_ends[:1]
        half = self.depth // 2
        axis = groups[half].tiling.fold.rows
        if half > 1 and axis.most_missing > axis.full // 2:  # the fold may still grow a lot
            stages = [(groups[1 : half + 1], groups[half].tiling), (groups[half + 1 :], windows)]
            cuts = [self.group_ends[0], self.group_ends[half]]
        input_kernel, *kernels = ops.split(self.transition_kernel, cuts)

        cells, tiling = groups[0]
        sums = project(cells, input_kernel, self.transition_bias)
        for (members, target), kernel in zip(stages, kernels, strict=True):
            stretched = [group.tiling.stretch_to(target)(group.cells) for group in members]
            sums = tiling.stretch_to(target)(sums) + project(ops.concatenate(stretched, -1), kernel)
            tiling = target
        return sums


def _max_pool(cells: Tensor) -> Tensor:
    """Pools cells in 2×2 tiles. Its gradient costs less than that of `ops.max_pool`.

    In TensorFlow the first of tied cells gets the whole gradient, as in the original. `ops.max`
    would share it out.
    """
    a, b, c, d = ops.split(cells, 4)
    return ops.maximum(ops.maximum(a, b), ops.maximum(c, d))


def _convolve(cells: Tensor, fold: Fold, kernel: Tensor) -> Tensor:
    grid = ops.reshape(cells, (-1, fold.rows.size, fold.columns.size, kernel.shape[2]))
    return as_rows(ops.conv(grid, kernel, padding="same", data_format="channels_last"))


@register
class DenseNet(keras.layers.Layer):
    """DIIN's feature extractor: a linear 1×1 scale-down, then dense blocks with their transitions.

    (batch, rows, columns, width) -> (batch, n, n, channels), with n = full_size // 2**blocks.
    Huang et al. (2017), as Gong, Luo and Zhang (2018) use it: no batch normalisation.

    A grid smaller than `full_size` is taken as folded: its last row and column stand for the
    missing ones. Without `full_size`, the grid is whole and its size must be static.

    Two attributes tune it for TensorFlow's CPU kernels. Set them before tracing. They change only
    the rounding, are not saved, and have no effect where the grid's size is static, as under JAX.

        winograd          Wide convolutions use Winograd's method. Turn it off for a GPU or XLA.
        sorted_gradients  A faster gradient for stretching the grid, which XLA cannot compile.

    Args:
        full_size: The rows, and the columns, of the unfolded grid.
        blocks: The dense blocks. Each halves the grid.
        layers_per_block, growth_rate: A block's convolutions, and the channels that each adds.
        scale_down_ratio, transition_ratio: The share of channels that enters the first block, and
            that each transition keeps.

    Example:
        features = DenseNet(blocks=1, layers_per_block=2)(np.ones((2, 8, 8, 16), "float32"))
    """

    winograd = True
    sorted_gradients = False

    def __init__(
        self,
        full_size: int | None = None,
        blocks: int = 3,
        layers_per_block: int = 8,
        growth_rate: int = 20,
        scale_down_ratio: float = 0.3,
        transition_ratio: float = 0.5,
        **kwargs: Unpack[LayerOptions],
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
        is_dynamic = None in tuple(grid.shape[1:3])
        # In bfloat16, Winograd's transforms would magnify the rounding errors.
        allow_winograd = (
            self.winograd and is_dynamic and self.compute_dtype in ("float32", "float64")
        )
        take = gather_with_sorted_gradient if self.sorted_gradients and is_dynamic else gather
        features = _Grid(
            project(as_rows(grid), self.scale_down_kernel, self.scale_down_bias),
            Tiling.plain(Fold.of(grid, self.full_size), take),
        )
        for block in self.blocks:
            features = block.transform(features, allow_winograd)
        cells, tiling = features
        shape = (-1, tiling.fold.rows.full, tiling.fold.columns.full, cells.shape[-1])
        return ops.reshape(tiling.stretch_to(tiling.unfolded())(cells), shape)
