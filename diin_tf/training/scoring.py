"""Scores cached pairs during a run, and writes its final results."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from diin_tf.engine.devices import Cluster
from diin_tf.errors import RunError
from diin_tf.experiments.settings import Settings
from diin_tf.inference.outputs import prediction
from diin_tf.runs.checkpoint import Progress
from diin_tf.runs.folder import RunFolder, write_json
from diin_tf.training.data import Data
from keras_models import PairClassifier
from preprocessing.batches import Selection
from preprocessing.progress import progress_bar

_TEXT_BLOCK = 5000


class Scorer:
    """Each pair goes to exactly one replica, and every worker gets all the probabilities."""

    def __init__(
        self,
        model: PairClassifier,
        settings: Settings,
        cluster: Cluster,
        between_windows: Callable[[], None],
    ) -> None:
        self.between_windows = between_windows
        self.cluster = cluster
        self.classes = model.classes
        self.classify = cluster.classifier(model, settings)
        self.window = cluster.grouping(settings).window * cluster.replicas

    def __call__(self, name: str, pairs: Selection) -> np.ndarray:
        probabilities = np.zeros((len(pairs), self.classes), np.float32)
        with progress_bar(f"Scoring {name}", total=len(pairs)) as bar:
            for start in range(0, len(pairs), self.window):
                self.between_windows()
                window = np.arange(start, min(start + self.window, len(pairs)))
                shares = self.cluster.own_shares(window)
                results = self.classify([pairs[share].read() for share in shares])
                for share, result in zip(shares, results, strict=True):
                    probabilities[share] = result
                bar.update(len(window))
        probabilities = self.cluster.sum_over_workers(probabilities)
        if not np.isfinite(probabilities).all():
            raise RunError(f"the predictions on {name} are not finite; lower the learning_rate")
        return probabilities


def write_results(
    folder: RunFolder, data: Data, progress: Progress, probabilities: Mapping[str, np.ndarray]
) -> dict[str, Any]:
    scores: dict[str, dict[str, Any]] = {}
    for name, pairs in (data.dev | data.test).items():
        is_correct = probabilities[name].argmax(axis=1) == pairs.column("label")
        scores[name] = {
            "role": "dev" if name in data.dev else "test",
            "pairs": len(pairs),
            "accuracy": float(is_correct.mean()),
        }
        known = pairs.column("all_known")
        if folder.settings.drop_unknown and known.any():
            reduced = {"pairs": int(known.sum()), "accuracy": float(is_correct[known].mean())}
            scores[name]["known_words"] = reduced
        folder.write_predictions(name, _rows(pairs, probabilities[name], folder.settings.labels))
    results = {
        "step": progress.step,
        "best_step": progress.best_step,
        "stopped_early": progress.out_of_patience,
        "training_seconds": round(progress.seconds, 1),
        "scores": scores,
    }
    write_json(folder.results_path, results)
    return results


def _rows(
    pairs: Selection, probabilities: np.ndarray, labels: tuple[str, ...]
) -> Iterator[dict[str, Any]]:
    starts = range(0, len(pairs), _TEXT_BLOCK)
    texts = (text for start in starts for text in pairs[start : start + _TEXT_BLOCK].texts())
    for text, gold, row in zip(texts, pairs.column("label"), probabilities, strict=True):
        yield {**text, "gold_label": labels[gold], **prediction(labels, row)}
