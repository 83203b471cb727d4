"""Accuracy, by genre and as a confusion matrix, counted as the pairs stream by."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from diin_tf.inference.outputs import prediction
from preprocessing.progress import progress_bar
from preprocessing.reading.labels import UNLABELLED
from preprocessing.reading.pair_file import PairFile
from preprocessing.reading.pairs import Pair

if TYPE_CHECKING:
    from diin_tf.inference.predictor import Predictor


def confusion_matrix(gold: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """A row for each gold label, a column for each predicted one."""
    matrix = np.zeros((classes, classes), int)
    np.add.at(matrix, (gold, predicted), 1)
    return matrix


class Evaluation:
    """Of one file. Go through `mistakes` to the end; then `summary` is complete."""

    def __init__(self, predictor: "Predictor", file: PairFile) -> None:
        self.predictor, self.file = predictor, file
        self._confusion = np.zeros((len(predictor.labels),) * 2, int)
        self._counts: Counter[str] = Counter()
        self._genre_pairs: Counter[str] = Counter()
        self._genre_correct: Counter[str] = Counter()

    def _labelled(self) -> Iterator[Pair]:
        for pair in progress_bar(f"Scoring {self.file.source.name}", self.file):
            if pair.label == UNLABELLED:
                self._counts["skipped"] += 1
            else:
                yield pair

    def mistakes(self) -> Iterator[dict[str, Any]]:
        labels = self.predictor.labels
        for pairs, probabilities, features in self.predictor.score(self._labelled()):
            predicted = probabilities.argmax(axis=1)
            is_correct = predicted == features["label"]
            self._confusion += confusion_matrix(features["label"], predicted, len(labels))
            for name in ("cropped", "tokens", "unknown_tokens", "all_known"):
                self._counts[name] += int(features[name].sum())
            self._counts["known_correct"] += int(is_correct[features["all_known"]].sum())
            for pair, correct, row in zip(pairs, is_correct.tolist(), probabilities, strict=True):
                self._genre_pairs[pair.genre] += 1
                self._genre_correct[pair.genre] += correct
                if not correct:
                    about = {"file": str(self.file.source), **pair.fields()}
                    yield about | {"gold_label": labels[pair.label], **prediction(labels, row)}
        if not self._confusion.any():
            raise self.file.no_labels_error()

    def summary(self) -> dict[str, Any]:
        counts, pairs = self._counts, int(self._confusion.sum())
        summary = {
            "file": str(self.file.source),
            "accuracy": int(self._confusion.trace()) / pairs,
            "pairs": pairs,
            "skipped": counts["skipped"],
            "cropped": counts["cropped"],
            "unknown_token_share": counts["unknown_tokens"] / max(counts["tokens"], 1),
            "genres": {
                genre: {"accuracy": self._genre_correct[genre] / size, "pairs": size}
                for genre, size in sorted(self._genre_pairs.items())
                if genre
            },
            "labels": list(self.predictor.labels),
            "confusion": self._confusion.tolist(),
        }
        if self.predictor.settings.drop_unknown and (known := counts["all_known"]):
            summary["known_words"] = {"accuracy": counts["known_correct"] / known, "pairs": known}
        return summary
