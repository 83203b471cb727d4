"""Scores of classified pairs, from counts whose size does not grow with the number of pairs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from diin_data.reading.labels import entailment_index
from diin_tf.checking.scoring import wilson_interval

_CALIBRATION_BINS = 10
_THRESHOLDS = np.arange(1, 10) / 10


def confusion_matrix(gold: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """A row for each gold label, a column for each predicted one."""
    matrix = np.zeros((classes, classes), int)
    np.add.at(matrix, (gold, predicted), 1)
    return matrix


def _share(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else 0.0


class Tally:
    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        entailment = entailment_index(labels)
        self.positive = 1 if entailment is None else entailment
        self.confusion = np.zeros((len(labels),) * 2, int)
        self._overconfidence = np.zeros(_CALIBRATION_BINS)  # summed confidence less right answers
        self._accepted = np.zeros((2, len(_THRESHOLDS)), int)  # negative and positive pairs
        self._group_pairs: Counter[Any] = Counter()
        self._group_correct: Counter[Any] = Counter()

    def add(self, gold: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray) -> None:
        self.confusion += confusion_matrix(gold, predicted, len(self.labels))
        confidence = probabilities[np.arange(len(gold)), predicted].astype(float)
        bins = np.digitize(confidence, np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS, True)
        np.add.at(self._overconfidence, bins, confidence - (gold == predicted))
        is_accepted = probabilities[:, [self.positive]] >= _THRESHOLDS
        np.add.at(self._accepted, (gold == self.positive).astype(int), is_accepted)

    def add_groups(self, groups: Sequence[Any], is_correct: np.ndarray) -> None:
        """Counts each pair under its group, such as its genre."""
        self._group_pairs.update(groups)
        self._group_correct.update(g for g, right in zip(groups, is_correct, strict=True) if right)

    def groups(self) -> dict[Any, dict[str, Any]]:
        return {
            group: {"accuracy": self._group_correct[group] / pairs, "pairs": pairs}
            for group, pairs in self._group_pairs.items()
        }

    def scores(self) -> dict[str, Any]:
        hits, support, answers = self.confusion.diagonal(), *map(self.confusion.sum, (1, 0))
        pairs = int(support.sum())
        per_label = {
            label: {
                "precision": _share(hits[i], answers[i]),
                "recall": _share(hits[i], support[i]),
                "f1": _share(2 * hits[i], support[i] + answers[i]),
                "support": int(support[i]),
            }
            for i, label in enumerate(self.labels)
        }
        f1_scores = np.array([scores["f1"] for scores in per_label.values()])
        return {
            "accuracy": int(hits.sum()) / pairs,
            "pairs": pairs,
            "interval": list(wilson_interval(int(hits.sum()), pairs)),
            "majority": int(support.max()) / pairs,
            # As in scikit-learn, a label that is neither gold nor predicted does not count.
            "macro_f1": float(f1_scores[support + answers > 0].mean()),
            "calibration_error": float(np.abs(self._overconfidence).sum() / pairs),
            "per_label": per_label,
            "labels": self.labels,
            "confusion": self.confusion.tolist(),
        } | (self._by_threshold(support[self.positive]) if len(self.labels) == 2 else {})

    def _by_threshold(self, positives: int) -> dict[str, Any]:
        rows = [
            {
                "threshold": float(threshold),
                "precision": _share(right, right + wrong),
                "recall": _share(right, positives),
            }
            for threshold, wrong, right in zip(_THRESHOLDS, *self._accepted, strict=True)
        ]
        return {"positive_label": self.labels[self.positive], "thresholds": rows}
