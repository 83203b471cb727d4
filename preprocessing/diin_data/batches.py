"""Which pairs each step trains on, and a tf.data pipeline that reads them from the cache."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from diin_data.errors import InputError
from diin_data.featurisers.base import Arrays, joined
from diin_data.stored_pairs import StoredPairs

if TYPE_CHECKING:
    import tensorflow as tf

# One seed starts a separate random stream for each of these.
_HOLDOUT, _SAMPLE, _EPOCH = range(3)


@dataclass(frozen=True)
class Selection:
    """Some pairs of several stored files. `rows` counts through the files as if they were one."""

    files: Sequence[StoredPairs]
    rows: np.ndarray

    @classmethod
    def all_of(cls, files: Sequence[StoredPairs]) -> "Selection":
        return cls(files, np.arange(sum(map(len, files))))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | np.ndarray) -> "Selection":
        return Selection(self.files, self.rows[which])

    def column(self, name: str) -> np.ndarray:
        return np.concatenate([file.column(name) for file in self.files])[self.rows]

    def majority(self) -> float:
        """The share of the commonest label."""
        return int(np.unique(self.column("label"), return_counts=True)[1].max()) / len(self)

    def by_file(self) -> Iterator[tuple[StoredPairs, np.ndarray]]:
        rows, start = np.sort(self.rows), 0
        for file in self.files:
            yield file, rows[(rows >= start) & (rows < start + len(file))] - start
            start += len(file)

    def blocks(self, size: int = 5000) -> Iterator["Selection"]:
        return (self[start : start + size] for start in range(0, len(self), size))

    def read(self) -> Arrays:
        """The pairs' arrays, in the order of the files."""
        return joined([file.read(rows) for file, rows in self.by_file()])

    def texts(self) -> list[dict[str, str]]:
        return [text for file, rows in self.by_file() for text in file.texts(rows)]

    def sample(self, size: int, seed: int) -> "Selection":
        return Selection(self.files, sample_of(self.rows, size, seed))


def sample_of(rows: np.ndarray, size: int, seed: int) -> np.ndarray:
    """With the same seed, every larger sample contains it."""
    return rows[np.sort(np.random.default_rng([seed, _SAMPLE]).permutation(len(rows))[:size])]


def held_out(premise_hashes: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Marks about this share of the pairs, by whole premises."""
    premises, premise_of, sizes = np.unique(premise_hashes, return_inverse=True, return_counts=True)
    if len(premises) < 2:
        raise InputError("cannot hold out part of a corpus with one premise; give --dev")
    order = np.random.default_rng([seed, _HOLDOUT]).permutation(len(premises))
    needed = int(np.searchsorted(np.cumsum(sizes[order]), share * len(premise_hashes))) + 1
    return np.isin(premise_of, order[: min(needed, len(premises) - 1)])


class Epochs:
    """The order of the training pairs. It depends on the seed and the step alone.

    `adjust` changes the arrays of each batch as it is read. The pairs of `sort_batches` batches
    at a time are sorted by length, and then the batches are shuffled.
    """

    def __init__(
        self,
        train: Selection,
        mixed_in: Selection,
        mix: float,
        batch_size: int,
        seed: int,
        adjust: Callable[[Arrays], Arrays] = dict,
        sort_batches: int = 1,
    ) -> None:
        self._adjust, self._sort_batches = adjust, sort_batches
        self.train = train
        self.batch_size = batch_size
        self.seed = seed
        self._files = [*train.files, *mixed_in.files]
        self._pool = mixed_in.rows + sum(map(len, train.files))
        self.mixed_pairs = int(mix * len(mixed_in))
        self.steps = math.ceil((len(train) + self.mixed_pairs) / batch_size)
        self._order = lru_cache(maxsize=1)(self._shuffled)

    def _shuffled(self, epoch: int) -> np.ndarray:
        random = np.random.default_rng([self.seed, _EPOCH, epoch])
        fresh = random.permutation(self._pool)[: self.mixed_pairs]
        rows = random.permutation(np.concatenate([self.train.rows, fresh]))
        if self._sort_batches > 1:
            whole = rows[: len(rows) - len(rows) % self.batch_size]
            pools = np.arange(len(whole)) // (self._sort_batches * self.batch_size)
            order = np.lexsort([Selection(self._files, whole).column("tokens"), pools])
            whole[:] = random.permutation(whole[order].reshape(-1, self.batch_size)).ravel()
        return rows

    def batch(self, step: int) -> np.ndarray:
        epoch, index = divmod(step, self.steps)
        return self._order(epoch)[index * self.batch_size : (index + 1) * self.batch_size]

    def dataset(
        self, first_step: int, deal: Callable[[np.ndarray], list[np.ndarray]]
    ) -> "tf.data.Dataset":
        """An endless `tf.data.Dataset`. `deal` gives each local replica its rows of a batch."""
        import tensorflow as tf

        def read(step: int) -> tuple[Arrays, ...]:
            shares = (Selection(self._files, share) for share in deal(self.batch(step)))
            return tuple(self._adjust(share.read()) for share in shares)

        example = read(first_step)
        types = [array.dtype for array in tf.nest.flatten(example)]

        # `from_generator` would check the type of each array, which takes longer than reading it.
        def load(step: tf.Tensor) -> tuple[Arrays, ...]:
            arrays = tf.numpy_function(lambda at: tf.nest.flatten(read(int(at))), [step], types)
            return tf.nest.pack_sequence_as(example, arrays)

        return tf.data.Dataset.range(first_step, tf.int64.max).map(load).prefetch(2)
