"""The files that travel between the two machines.

A job's folder holds `model.json`, the checkpoint as `encoder.*` and `pieces.*`, and each part of
the data as `part-NAME.*`. An archive is cut into numbered files, so that none is large.
"""

import io
import json
import lzma
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

Arrays = dict[str, np.ndarray]

MODEL = "model.json"
PIECE_TABLE = "embedders/pieces/encoder/pieces/embeddings"
_FILE_BYTES = 16_000_000
_GROUP = 32  # weights that share a scale
# Ids have two bytes, and passages come back far apart.
_FOR_IDS = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 2**26, "lp": 1, "pb": 1}]


def write_archive(path: Path, arrays: Mapping[str, np.ndarray], compress: bool = False) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    content = buffer.getvalue()
    if compress:
        content = lzma.compress(content, filters=_FOR_IDS)
    path.parent.mkdir(parents=True, exist_ok=True)
    for earlier in _files_of(path):
        earlier.unlink()
    for number, start in enumerate(range(0, len(content), _FILE_BYTES)):
        Path(f"{path}.{number:03}").write_bytes(content[start : start + _FILE_BYTES])


def read_archive(path: Path, compressed: bool = False) -> Arrays:
    if not (files := _files_of(path)):
        raise FileNotFoundError(f"{path}.000 is missing")
    content = b"".join(file.read_bytes() for file in files)
    return dict(np.load(io.BytesIO(lzma.decompress(content) if compressed else content)))


def _files_of(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{path.name}.[0-9][0-9][0-9]"))


def quantised(weights: Mapping[str, np.ndarray]) -> Arrays:
    """Matrices as int8, with a scale for each few neighbours. They are off by about 0.5%."""
    arrays = {}
    for name, weight in weights.items():
        if weight.ndim == 2 and weight.shape[1] % _GROUP == 0:
            groups = weight.reshape(len(weight), -1, _GROUP)
            largest = np.abs(groups).max(axis=-1, keepdims=True).clip(min=1e-4).astype(np.float16)
            arrays[f"largest/{name}"] = largest
            weight = np.rint(groups / largest * 127).astype(np.int8)
        arrays[f"values/{name}"] = weight
    return arrays


def dequantised(arrays: Arrays) -> Arrays:
    weights = _under("values/", arrays)
    for name, largest in _under("largest/", arrays).items():
        groups = weights[name] * (largest.astype(np.float32) / 127)
        weights[name] = groups.reshape(len(groups), -1)
    return weights


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): x for name, x in arrays.items() if name.startswith(prefix)}


@dataclass(frozen=True)
class Part:
    """Tokenised pairs. A text is stored once, however many pairs have it."""

    pieces: np.ndarray  # the ids of all texts, end to end
    lengths: np.ndarray  # of each text
    texts: np.ndarray  # (pairs, 2): the numbers of a pair's premise and hypothesis
    labels: np.ndarray  # a class, `NOT_ENTAILED` or `UNLABELLED`

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def pair_lengths(self) -> np.ndarray:
        return self.lengths[self.texts].sum(axis=1)

    @classmethod
    def joined(cls, parts: Sequence["Part"]) -> Self:
        firsts = np.cumsum([0, *(len(part.lengths) for part in parts[:-1])])
        return cls(
            np.concatenate([part.pieces for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.texts + at for part, at in zip(parts, firsts, strict=True)]),
            np.concatenate([part.labels for part in parts]),
        )

    def save(self, folder: Path, name: str) -> None:
        arrays = dict(vars(self))
        high, low = np.divmod(arrays.pop("pieces"), 2**16)
        arrays |= {"low": low.astype(np.uint16), "high": high.astype(np.uint8)}
        write_archive(folder / f"part-{name}", arrays, compress=True)

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        arrays = read_archive(folder / f"part-{name}", compressed=True)
        return cls(arrays.pop("high").astype(np.int32) * 2**16 + arrays.pop("low"), **arrays)


@dataclass(frozen=True)
class Recipe:
    """The settings that may differ between trials. The rate anneals over all epochs."""

    learning_rate: float
    encoder_rate: float
    weight_decay: float
    clip_norm: float
    warmup_epochs: float
    max_epochs: int
    teacher_weight: float
    seed: int


@dataclass(frozen=True)
class Trained:
    """A trial's weights, under their names in `stored_weights`, and how they were trained."""

    weights: Arrays
    recipe: Recipe
    shares: dict[str, float]
    batch_size: int
    steps: int
    pairs: int  # in an epoch
    seconds: float

    def save(self, path: Path) -> None:
        facts = vars(self) | {"weights": None, "recipe": asdict(self.recipe)}
        halves = {f"weights/{name}": x.astype(np.float16) for name, x in self.weights.items()}
        write_archive(path, halves | {"facts": np.array(json.dumps(facts))})

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = read_archive(path)
        facts = json.loads(arrays["facts"].item())
        weights = {name: x.astype(np.float32) for name, x in _under("weights/", arrays).items()}
        return cls(**facts | {"weights": weights, "recipe": Recipe(**facts["recipe"])})
