"""Orders a folded grid's cells by square tiles. One gather both stretches and re-tiles a grid."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from keras import ops

from keras_models.layers.folding import Axis, Fold
from keras_models.tensors import Tensor, WithGradient

Gather = Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True, eq=False)
class Tiling:
    """Where each cell of a folded grid is, in a (cells, channels) matrix.

    The order is (row in tile, column in tile, pair, tile row, tile column), which for tiles of one
    cell is the usual one. Where tiles overhang the grid, their cells hold values that nothing uses.
    """

    fold: Fold
    side: int
    tile_rows: Tensor
    tile_columns: Tensor
    gather: Gather

    @classmethod
    def plain(cls, fold: Fold, gather: Gather) -> "Tiling":
        return cls(fold, 1, fold.rows.size, fold.columns.size, gather)

    def for_convolution(self, side: int) -> "Tiling":
        """Tiles that cover the stretched grid."""
        fold = self.fold.for_convolution()
        rows, columns = ((a.size + (side - 1)) // side if side > 1 else a.size for a in fold.axes)
        return Tiling(fold, side, rows, columns, self.gather)

    def for_pooling(self) -> "Tiling":
        """A tile for each 2×2 window. An odd last row or column is left out."""
        fold = self.fold.for_pooling()
        return Tiling(fold, 2, fold.rows.size // 2, fold.columns.size // 2, self.gather)

    def pooled(self) -> "Tiling":
        """One cell for each tile of `for_pooling`."""
        return replace(self, fold=self.fold.pooled(), side=1)

    def unfolded(self) -> "Tiling":
        return Tiling.plain(self.fold.unfolded(), self.gather)

    def stretch_to(self, target: "Tiling") -> Callable[[Tensor], Tensor]:
        """A function that copies cells in this tiling to the target's fold and order."""
        if target is self or (self.fold.is_whole and self.side == target.side):
            return lambda cells: cells
        indices = self._source_cells(target, margin=0)
        return lambda cells: self.gather(cells, indices)

    def patches(self, cells: Tensor, target: "Tiling") -> Tensor:
        """The target's tiles with a margin of one cell, which is zero outside the grid."""
        indices = ops.minimum(self._source_cells(target, margin=1), ops.shape(cells)[0])
        return self.gather(ops.pad(cells, ((0, 1), (0, 0))), indices)

    def _source_cells(self, target: "Tiling", margin: int) -> Tensor:
        """The index here of each of the target's cells. Those outside the grid are too large."""
        side, patch = self.side, target.side + 2 * margin
        tiles_per_pair = self.tile_rows * self.tile_columns
        tiles = self.fold.batch_size * tiles_per_pair

        def along(
            axis: Axis, larger: Axis, count: Tensor, cell_stride: Tensor, tile_stride: Tensor
        ) -> Tensor:
            """One axis's share of the index, by (place in a tile, tile)."""
            rows = wanted = ops.arange(0, count * target.side, target.side, dtype="int32")
            if patch > 1:
                places = [[place - margin] for place in range(patch)]
                rows = wanted = wanted + ops.convert_to_tensor(places, "int32")
            if patch > 2:  # a pooling window never overhangs
                rows = ops.clip(wanted, 0, larger.size - 1)
            source = axis.source_rows(rows, larger)
            if side == 1:
                index = source * tile_stride
            else:
                index = source % side * cell_stride + source // side * tile_stride
            return index + abs(wanted - rows) * (side**2 * tiles) if margin else index

        row_axis, column_axis = zip(self.fold.axes, target.fold.axes, strict=True)
        rows = along(*row_axis, target.tile_rows, side * tiles, self.tile_columns)
        columns = along(*column_axis, target.tile_columns, tiles, 1)
        pairs = ops.expand_dims(ops.arange(self.fold.batch_size, dtype="int32") * tiles_per_pair, 1)
        rows = ops.reshape(ops.expand_dims(rows, -2) + pairs, (patch, 1, -1, 1))
        return ops.reshape(rows + ops.reshape(columns, (patch, 1, -1)), (-1,))


def gather(matrix: Tensor, indices: Tensor) -> Tensor:
    return ops.take(matrix, indices, axis=0)


def gather_with_sorted_gradient(matrix: Tensor, indices: Tensor) -> Tensor:
    """TensorFlow sums sorted segments faster on a CPU, sort included. XLA cannot compile this."""

    @ops.custom_gradient
    def gathered(matrix: Tensor) -> WithGradient:
        def gradient(upstream: Tensor) -> Tensor:
            order = ops.argsort(indices)
            sums = ops.segment_sum(gather(upstream, order), gather(indices, order), sorted=True)
            rows_never_read = ops.shape(matrix)[0] - ops.shape(sums)[0]
            return ops.pad(sums, ((0, rows_never_read), (0, 0)))

        return gather(matrix, indices), gradient

    return gathered(matrix)
