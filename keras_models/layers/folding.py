"""Keeps one copy of a grid's identical padded rows, and adds copies only as they come to differ.

Sizes use Python's operators alone, so they may be TensorFlow's symbolic ones or JAX's static ones.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from keras import ops

from keras_models.tensors import Tensor


def _smaller(a: Tensor, b: Tensor) -> Tensor:
    return (a + b - abs(a - b)) // 2


@dataclass(frozen=True, eq=False)
class Axis:
    """One folded axis: `size` rows are kept of `full`, and row `mid` stands for the missing ones.

    `most_missing` bounds `full - size` before the input is known. At zero the axis is not folded,
    and is never stretched.
    """

    full: int
    size: Tensor
    mid: Tensor
    most_missing: int

    @classmethod
    def ending_in_padding(cls, size: Tensor, full: int) -> "Axis":
        return cls(full, size, size - 1, full - (size if isinstance(size, int) else 1))

    def _with_copies(self, copies: Tensor, at_least: int) -> "Axis":
        if self.most_missing <= at_least:
            return self.unfolded()
        size = _smaller(self.size + copies, self.full)
        return replace(self, size=size, most_missing=self.most_missing - at_least)

    def unfolded(self) -> "Axis":
        return replace(self, size=self.full, most_missing=0)

    def for_convolution(self) -> "Axis":
        """Adds two copies of `mid`, since a 3×3 convolution makes its outer copies differ.

        The first copy reads the sentence and the last the zero border. The middle one reads only
        copies, so it still stands for the missing rows.
        """
        return replace(self._with_copies(2, at_least=2), mid=self.mid + 1)

    def for_pooling(self) -> "Axis":
        """Adds copies until two fill one window and an even number of rows is missing."""
        copies = 1 + self.mid % 2
        return self._with_copies(copies + (self.full - self.size - copies) % 2, at_least=1)

    def pooled(self) -> "Axis":
        return Axis(self.full // 2, self.size // 2, (self.mid + 1) // 2, self.most_missing // 2)

    def source_rows(self, rows: Tensor, larger: "Axis") -> Tensor:
        """For each of `rows` in `larger`, the row here that it is a copy of."""
        if self.most_missing == 0:
            return rows
        return ops.maximum(ops.minimum(rows, self.mid), rows - (larger.size - self.size))


@dataclass(frozen=True, eq=False)
class Fold:
    """How a (batch, rows, columns, channels) grid is folded."""

    rows: Axis
    columns: Axis
    batch_size: Tensor

    @classmethod
    def of(cls, grid: Tensor, full: int | None) -> "Fold":
        """The fold of a grid whose last row and column are padding, unless it is `full` there."""
        batch, *sizes, _ = ops.shape(grid)
        rows, columns = (Axis.ending_in_padding(size, full or size) for size in sizes)
        return cls(rows, columns, batch)

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return self.rows, self.columns

    @property
    def is_whole(self) -> bool:
        """Whether no row or column can be missing, whatever the input."""
        return self.rows.most_missing == self.columns.most_missing == 0

    def unfolded(self) -> "Fold":
        return self._after(Axis.unfolded)

    def for_convolution(self) -> "Fold":
        return self._after(Axis.for_convolution)

    def for_pooling(self) -> "Fold":
        return self._after(Axis.for_pooling)

    def pooled(self) -> "Fold":
        return self._after(Axis.pooled)

    def _after(self, change: Callable[[Axis], Axis]) -> "Fold":
        return Fold(change(self.rows), change(self.columns), self.batch_size)
