"""Word counts, vectors and featurised pairs, each kept under a key of all that it depends on."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from preprocessing.errors import InputError
from preprocessing.features import Arrays, FeatureSet, Featuriser
from preprocessing.files import cached
from preprocessing.progress import progress_bar
from preprocessing.reading.labels import UNLABELLED
from preprocessing.reading.pair_file import PairFile
from preprocessing.reading.pairs import Pair, in_blocks
from preprocessing.reading.sources import Source, key_of
from preprocessing.vectors import Vectors, read_vectors

# Raise it whenever the same file and settings come to give other arrays.
_VERSION = 1
_BLOCK = 1000


@dataclass(frozen=True)
class Survey:
    """What a first pass over a file finds."""

    digest: str
    labelled: int
    unlabelled: int
    words: dict[str, int]


class Table:
    """The labelled pairs of one file, as arrays on disk. Only the rows asked for are read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = h5py.File(path, "r", locking=False)
        self._texts = self._file["text"]
        self.premise_hashes = self._file["premise_hash"][:]
        # Mapped arrays serve shuffled rows quickly, and take none of h5py's global lock.
        self.arrays = {
            name: data
            if data.compression
            else np.memmap(path, data.dtype, "r", data.id.get_offset(), data.shape).view(np.ndarray)
            for name, data in self._file["arrays"].items()
        }

    def __len__(self) -> int:
        return len(self.premise_hashes)

    def read(self, rows: np.ndarray) -> Arrays:
        """The rows must rise, as h5py requires."""
        return {name: array[rows] for name, array in self.arrays.items()}

    def texts(self, rows: np.ndarray) -> list[dict[str, str]]:
        return [json.loads(text) for text in self._texts[rows]]


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _path(self, kind: str, suffix: str, *parts: Any) -> Path:
        return self.folder / f"{kind}-{key_of(_VERSION, *parts)}{suffix}"

    def survey(self, file: PairFile, features: FeatureSet) -> Survey:
        digest = file.source.digest(self.folder)

        def write(path: Path) -> None:
            words: Counter[str] = Counter()
            labelled = unlabelled = 0
            for pair in progress_bar(f"Reading {file.source.name}", file):
                labelled += pair.label != UNLABELLED
                unlabelled += pair.label == UNLABELLED
                if features.has_words and pair.label != UNLABELLED:
                    words.update(features.tokens(pair.premise))
                    words.update(features.tokens(pair.hypothesis))
            if not labelled:
                raise file.no_labels_error()
            path.write_text(json.dumps(vars(Survey(digest, labelled, unlabelled, words))))

        key = digest, asdict(file.reading), features.tokenizer, features.ignore_parses
        path = self._path("words", ".json", *key)
        return cached(path, write, lambda path: Survey(**json.loads(path.read_text())))

    def vectors(self, source: Source, digest: str, wanted: Collection[str], first: int) -> Vectors:
        def write(path: Path) -> None:
            vectors = read_vectors(source, wanted, first)
            with h5py.File(path, "w", locking=False) as file:
                file["words"], file["matrix"] = json.dumps(vectors.words), vectors.matrix

        def read(path: Path) -> Vectors:
            with h5py.File(path, "r", locking=False) as file:
                return Vectors(json.loads(file["words"][()]), file["matrix"][:])

        return cached(self._path("vectors", ".h5", digest, sorted(wanted), first), write, read)

    def table(self, file: PairFile, survey: Survey, featuriser: Featuriser) -> Table:
        key = survey.digest, asdict(file.reading), vars(featuriser.features)
        vocabulary = featuriser.vocabulary
        path = self._path(
            "pairs", ".h5", *key, vocabulary.words, vocabulary.characters, vocabulary.without_vector
        )
        return cached(path, lambda p: _write_table(p, file, survey.labelled, featuriser), Table)


def _write_table(path: Path, file: PairFile, count: int, featuriser: Featuriser) -> None:
    labelled = (pair for pair in file if pair.label != UNLABELLED)
    pairs = progress_bar(f"Featurising {file.source.name}", labelled, total=count)
    with h5py.File(path, "w", locking=False) as table:
        table.create_dataset("text", (count,), h5py.string_dtype())
        table.create_dataset("premise_hash", (count,), np.uint64)
        for name, like in featuriser.empty(1).items():
            packing = {"chunks": like.shape, "compression": "gzip"} if "one_hot" in name else {}
            table.create_dataset(f"arrays/{name}", (count, *like.shape[1:]), like.dtype, **packing)
        done = 0
        for block in in_blocks(pairs, _BLOCK):
            rows, done = slice(done, done + len(block)), done + len(block)
            if done > count:
                break
            table["text"][rows] = [json.dumps(pair.fields()) for pair in block]
            table["premise_hash"][rows] = np.array([_premise_hash(p) for p in block], np.uint64)
            for name, array in featuriser(block).items():
                table["arrays"][name][rows] = array
    if done != count:
        raise InputError(f"{file.source} changed while it was being read")


def _premise_hash(pair: Pair) -> int:
    text = " ".join(pair.premise.text.casefold().split())
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "big")
