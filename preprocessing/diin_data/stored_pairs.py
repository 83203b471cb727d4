"""The featurised pairs of one file, kept in HDF5."""

import copy
import hashlib
import io
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import h5py
import numpy as np
from typing_extensions import Buffer

from diin_data.featurisers import Arrays, Featuriser
from diin_data.reading.pairs import Pair, in_blocks

T = TypeVar("T")

PREMISE_HASH = "premise_hash"  # a column beside the featuriser's arrays
_BLOCK = 1000


class StoredPairs:
    """Reads only the rows that are asked for, and only the arrays that a featuriser returns."""

    def __init__(self, path: Path, featuriser: Featuriser) -> None:
        self.path = path
        self._file = h5py.File(path, "r", locking=False)
        self._texts = self._file["text"]
        self._premise_hashes = self._file[PREMISE_HASH][:]
        self.arrays = {name: self._open(self._file["arrays"][name]) for name in featuriser.arrays}

    def _open(self, data: h5py.Dataset) -> "np.ndarray | h5py.Dataset":
        if data.compression:
            return data
        # A mapped array serves shuffled rows quickly, and does not take h5py's global lock.
        mapped = np.memmap(self.path, data.dtype, "r", data.id.get_offset(), data.shape)
        return mapped.view(np.ndarray)

    def __len__(self) -> int:
        return len(self._premise_hashes)

    def column(self, name: str) -> np.ndarray:
        return self._premise_hashes if name == PREMISE_HASH else self.arrays[name]

    def with_arrays(self, **arrays: np.ndarray) -> "StoredPairs":
        """The same pairs, with these arrays added or replaced in memory."""
        other = copy.copy(self)
        other.arrays = self.arrays | arrays
        return other

    def read(self, rows: np.ndarray) -> Arrays:
        distinct, places = np.unique(rows, return_inverse=True)  # h5py takes no row twice
        return {name: array[distinct][places] for name, array in self.arrays.items()}

    def texts(self, rows: np.ndarray) -> list[dict[str, str]]:
        return [json.loads(text) for text in self._texts[rows]]


def write_pairs(path: Path, pairs: Iterable[Pair], count: int, featuriser: Featuriser) -> bool:
    """Returns whether there were exactly `count` pairs."""
    with _writing_hdf5(path) as (file, check):
        file.create_dataset("text", (count,), h5py.string_dtype())
        file.create_dataset(PREMISE_HASH, (count,), np.uint64)
        for name, spec in (featuriser.arrays | featuriser.archived).items():
            packing = {"chunks": (1, *spec.shape), "compression": "gzip"} if spec.compressed else {}
            file.create_dataset(f"arrays/{name}", (count, *spec.shape), spec.dtype, **packing)
        done = 0
        for block in in_blocks(pairs, _BLOCK):
            rows, done = slice(done, done + len(block)), done + len(block)
            if done > count:
                break
            file["text"][rows] = [json.dumps(pair.fields()) for pair in block]
            file[PREMISE_HASH][rows] = np.array([premise_hash(p) for p in block], np.uint64)
            arrays = featuriser(block)
            for name, array in (arrays | featuriser.compute_archived(arrays)).items():
                file["arrays"][name][rows] = array
            check()
    return done == count


def premise_hash(pair: Pair) -> int:
    text = " ".join(pair.premise.text.casefold().split())
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "big")


class _ErrorKeepingFile(io.FileIO):
    """HDF5 crashes the process when it closes a file after a failed write, so it is never told."""

    error: OSError | None = None

    def write(self, data: Buffer) -> int:
        self._attempt(self._write_all, data)
        return memoryview(data).nbytes

    def truncate(self, size: int | None = None) -> int:
        self._attempt(super().truncate, size)
        return size or 0

    def _write_all(self, data: Buffer) -> None:
        remaining = memoryview(data).cast("B")
        while remaining:
            remaining = remaining[super().write(remaining) :]

    def _attempt(self, action: Callable[[T], object], argument: T) -> None:
        try:
            action(argument)
        except OSError as error:
            self.error = self.error or error

    def check(self) -> None:
        if self.error:
            raise self.error


@contextmanager
def _writing_hdf5(path: Path) -> Iterator[tuple[h5py.File, Callable[[], None]]]:
    """Yields a new file, and a function that raises `OSError` if a write has failed so far."""
    with _ErrorKeepingFile(path, "w+") as raw:
        try:
            with h5py.File(raw, "w") as file:
                yield file, raw.check
        finally:
            raw.check()
