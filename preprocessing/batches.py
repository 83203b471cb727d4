"""Which pairs each step trains on, and a tf.data pipeline that reads them from the cache."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from preprocessing.cache import Table
from preprocessing.errors import InputError
from preprocessing.features import Arrays

# Keeps apart the random streams that one seed starts.
_HOLDOUT, _SAMPLE, _EPOCH = range(3)


@dataclass(frozen=True)
class Selection:
    """Some pairs of several tables. `rows` counts through the tables as if they were one."""

    tables: Sequence[Table]
    rows: np.ndarray

    @classmethod
    def all_of(cls, tables: Sequence[Table]) -> "Selection":
        return cls(tables, np.arange(sum(map(len, tables))))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "Selection":
        return Selection(self.tables, self.rows[which])

    def column(self, name: str) -> np.ndarray:
        return np.concatenate([table.arrays[name] for table in self.tables])[self.rows]

    def _by_table(self) -> Iterator[tuple[Table, np.ndarray]]:
        rows, start = np.sort(self.rows), 0
        for table in self.tables:
            yield table, rows[(rows >= start) & (rows < start + len(table))] - start
            start += len(table)

    def read(self) -> Arrays:
        """The pairs' arrays, in the order of the tables."""
        parts = [table.read(rows) for table, rows in self._by_table()]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def texts(self) -> list[dict[str, str]]:
        return [text for table, rows in self._by_table() for text in table.texts(rows)]

    def sample(self, size: int, seed: int) -> "Selection":
        """A seeded sample, which lies inside every larger one."""
        order = np.random.default_rng([seed, _SAMPLE]).permutation(len(self))
        return self[np.sort(order[:size])]

    def split(self, share: float, seed: int) -> tuple["Selection", "Selection"]:
        """The rest, and about `share` of the pairs. Those with one premise stay together."""
        hashes = np.concatenate([table.premise_hashes for table in self.tables])[self.rows]
        premises, premise_of, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
        if len(premises) < 2:
            raise InputError("cannot hold out part of a corpus with one premise; give --dev")
        order = np.random.default_rng([seed, _HOLDOUT]).permutation(len(premises))
        needed = int(np.searchsorted(np.cumsum(sizes[order]), share * len(self))) + 1
        is_held = np.isin(premise_of, order[: min(needed, len(premises) - 1)])
        return self[~is_held], self[is_held]


class Epochs:
    """The order of the training pairs. It depends on the seed and the step alone."""

    def __init__(
        self, train: Selection, mixed_in: Selection, mix: float, batch_size: int, seed: int
    ) -> None:
        self.train = train
        self.batch_size = batch_size
        self.seed = seed
        self._tables = [*train.tables, *mixed_in.tables]
        self._pool = mixed_in.rows + sum(map(len, train.tables))
        self.mixed_pairs = int(mix * len(mixed_in))
        self.steps = math.ceil((len(train) + self.mixed_pairs) / batch_size)
        self._order = lru_cache(maxsize=1)(self._shuffled)

    def _shuffled(self, epoch: int) -> np.ndarray:
        random = np.random.default_rng([self.seed, _EPOCH, epoch])
        fresh = random.permutation(self._pool)[: self.mixed_pairs]
        return random.permutation(np.concatenate([self.train.rows, fresh]))

    def batch(self, step: int) -> np.ndarray:
        epoch, index = divmod(step, self.steps)
        return self._order(epoch)[index * self.batch_size : (index + 1) * self.batch_size]

    def dataset(self, first_step: int, deal: Callable[[np.ndarray], list[np.ndarray]]) -> Any:
        """An endless `tf.data.Dataset`. `deal` picks the shares of a batch that are read."""
        import tensorflow as tf

        def read(step: int) -> tuple[Arrays, ...]:
            return tuple(Selection(self._tables, share).read() for share in deal(self.batch(step)))

        example = read(first_step)
        types = [array.dtype for array in tf.nest.flatten(example)]

        # `from_generator` would check the type of each array, which takes longer than reading it.
        def load(step: tf.Tensor) -> tuple[Arrays, ...]:
            arrays = tf.numpy_function(lambda at: tf.nest.flatten(read(int(at))), [step], types)
            return tf.nest.pack_sequence_as(example, arrays)

        return tf.data.Dataset.range(first_step, tf.int64.max).map(load).prefetch(2)
