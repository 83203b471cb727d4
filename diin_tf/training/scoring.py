"""Scores cached pairs during a run. The gold label `NOT_ENTAILED` fits either of two classes."""

from collections.abc import Callable, Sequence

import numpy as np

from diin_data.batches import Selection
from diin_data.progress import progress_bar
from diin_data.reading.labels import NOT_ENTAILED, TWO_WAY_LABELS, entailment_index
from diin_tf.engine.devices import Cluster
from diin_tf.engine.micro_batches import MicroBatching
from diin_tf.errors import RunError
from diin_tf.inference.calibration import softmax
from keras_models import PairClassifier


class Scorer:
    """Each pair goes to exactly one replica, and every worker gets all the probabilities."""

    def __init__(
        self,
        model: PairClassifier,
        batching: MicroBatching,
        cluster: Cluster,
        between_windows: Callable[[], None],
    ) -> None:
        self.between_windows = between_windows
        self.cluster = cluster
        self.classes = model.classes
        self.classify = cluster.classifier(model, batching)
        self.window = batching.window * cluster.replicas

    def __call__(self, name: str, pairs: Selection) -> np.ndarray:
        probabilities = np.zeros((len(pairs), self.classes), np.float32)
        with progress_bar(f"Scoring {name}", total=len(pairs)) as bar:
            for start in range(0, len(pairs), self.window):
                self.between_windows()
                window = np.arange(start, min(start + self.window, len(pairs)))
                shares = self.cluster.own_shares(window)
                results = self.classify([pairs[share].read() for share in shares])
                for share, result in zip(shares, results, strict=True):
                    probabilities[share] = softmax(result)
                bar.update(len(window))
        probabilities = self.cluster.sum_over_workers(probabilities)
        if not np.isfinite(probabilities).all():
            raise RunError(f"the predictions on {name} are not finite; lower the learning_rate")
        return probabilities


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
