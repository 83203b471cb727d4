"""From a network's probabilities for single sentences to the answer for a whole hypothesis."""

from collections.abc import Sequence

import numpy as np

from diin_data.reading.labels import usual_name

ENTAILMENT, CONTRADICTION = "entailment", "contradiction"
_UNDECIDED = ("neutral", "not_entailment")


def deciding_row(probabilities: np.ndarray, labels: Sequence[str]) -> int:
    """The most contradicted sentence if any is contradicted, and else the least entailed one.

    So the whole is entailed only if each sentence is, and its label is its likeliest one.
    """
    said, entailment = probabilities.argmax(axis=1), labels.index(ENTAILMENT)
    doubt = (said != entailment) + 1 - probabilities[:, entailment]
    if CONTRADICTION in labels:
        column = labels.index(CONTRADICTION)
        doubt = np.where(said == column, 2 + probabilities[:, column], doubt)
    return int(doubt.argmax())


def withholding(labels: Sequence[str], *withheld: str) -> np.ndarray:
    """The matrix that moves these labels' probability to "neutral", or else to the other labels."""
    labels = list(map(usual_name, labels))
    matrix = np.eye(len(labels), dtype=np.float32)
    undecided = np.isin(labels, _UNDECIDED)
    if not undecided.any():
        undecided = np.not_equal(labels, ENTAILMENT)
    matrix[np.isin(labels, withheld) & ~undecided] = undecided / undecided.sum()
    return matrix
