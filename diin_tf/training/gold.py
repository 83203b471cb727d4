"""Gold labels, of which `NOT_ENTAILED` stands for either of two classes."""

from collections.abc import Sequence

import numpy as np

from diin_data.reading.labels import NOT_ENTAILED, TWO_WAY_LABELS, entailment_index


def right_classes(gold: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """(pairs, classes): whether that answer counts as right."""
    classes = np.arange(len(labels))
    is_other = (gold[:, None] == NOT_ENTAILED) & (classes != entailment_index(labels))
    return (gold[:, None] == classes) | is_other


def likeliest_right(
    gold: np.ndarray, probabilities: np.ndarray, labels: Sequence[str]
) -> np.ndarray:
    """One class for each pair, which an answer is right if it equals."""
    return np.where(right_classes(gold, labels), probabilities, -1).argmax(axis=1)


def are_right(gold: np.ndarray, probabilities: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    return probabilities.argmax(axis=1) == likeliest_right(gold, probabilities, labels)


def gold_name(gold: int, labels: Sequence[str]) -> str:
    return TWO_WAY_LABELS[1] if gold == NOT_ENTAILED else labels[gold]
