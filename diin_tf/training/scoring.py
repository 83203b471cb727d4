"""Scores cached pairs during a run."""

from collections.abc import Callable

import numpy as np

from diin_data.batches import Selection
from diin_data.progress import progress_bar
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
