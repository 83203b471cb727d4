"""Pairs as batches of a few fixed shapes, since JAX compiles a step for each shape."""

from collections.abc import Sequence

import numpy as np

from diin_data.reading.labels import NOT_ENTAILED, UNLABELLED
from recipes.on_jax.files import Arrays, Part

FILLER = -1  # in the place of a pair's number, where a length's last batch is not full


class Batches:
    """Each pair goes with the least of `lengths` that holds all its pieces."""

    def __init__(self, part: Part, lengths: Sequence[int], size: int) -> None:
        self.part, self.lengths, self.size = part, sorted(lengths), size
        self._starts = np.cumsum(part.lengths) - part.lengths
        self._buckets = np.searchsorted(self.lengths, part.pair_lengths)
        if (longest := part.pair_lengths.max()) > self.lengths[-1]:
            raise ValueError(f"a pair has {longest} pieces, and at most {self.lengths[-1]} fit")

    def cut(self, pairs: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """Each batch's length, and the numbers of its pairs."""
        batches = []
        for bucket, length in enumerate(self.lengths):
            own = pairs[self._buckets[pairs] == bucket]
            own = np.pad(own, (0, -len(own) % self.size), constant_values=FILLER)
            batches += [(length, batch) for batch in own.reshape(-1, self.size)]
        return batches

    def inputs(self, length: int, pairs: np.ndarray) -> Arrays:
        arrays, positions = {}, np.arange(length)
        for side, texts in zip(("premise", "hypothesis"), self.part.texts[pairs].T, strict=True):
            counts = np.where(pairs == FILLER, 1, self.part.lengths[texts]).astype(np.int32)
            ids = self.part.pieces.take(self._starts[texts, None] + positions, mode="clip")
            arrays[f"{side}_length"] = counts
            arrays[f"{side}_pieces"] = ids * (positions < counts[:, None])
        return arrays


def drawn(sizes: Sequence[int], shares: Sequence[float], random: np.random.Generator) -> np.ndarray:
    """An epoch's pairs, numbered through all parts. A share of 1.5 has half of a part twice."""
    firsts = np.cumsum([0, *sizes[:-1]])
    chosen = [
        first + np.resize(random.permutation(size), round(share * size))
        for first, size, share in zip(firsts, sizes, shares, strict=True)
    ]
    return random.permutation(np.concatenate(chosen))


def targets(
    labels: np.ndarray, classes: int, teacher_logits: np.ndarray | None, teacher_weight: float
) -> np.ndarray:
    """(pairs, classes + 1): the loss's weight on each class, and last on "not entailment"."""
    gold = (labels[:, None] == [*range(classes), NOT_ENTAILED]).astype(np.float32)
    if teacher_logits is None:
        if np.any(labels == UNLABELLED):
            raise ValueError("a pair without a label needs a teacher")
        return gold
    odds = np.exp(teacher_logits - teacher_logits.max(axis=1, keepdims=True))
    taught = np.pad(odds / odds.sum(axis=1, keepdims=True), ((0, 0), (0, 1)))
    share = np.where(labels == UNLABELLED, 1, teacher_weight)[:, None]
    return ((1 - share) * gold + share * taught).astype(np.float32)
