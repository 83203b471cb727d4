"""Another model's probabilities as the training targets."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import numpy as np

from diin_data.batches import Selection
from diin_data.files import cached
from diin_data.progress import progress_bar
from diin_data.reading.labels import UNLABELLED, label_order
from diin_data.reading.pairs import Pair
from diin_data.stored_pairs import StoredPairs
from diin_tf.backends.opening import open_predictor
from diin_tf.errors import UserError
from diin_tf.inference.predictor import Predictor
from diin_tf.training.job import Job

_BLOCK = 2000  # an interruption loses at most so many answers


def open_teacher(name: str, job: Job) -> Predictor:
    stated = job.settings.labels if "labels" in job.changes else None
    loaded = job.loaded.get("teacher")
    return loaded or open_predictor(name, job.data_dir, labels=stated, approximate=True)


class Teacher:
    def __init__(self, model: Predictor, job: Job) -> None:
        self.model, labels = model, job.settings.labels
        if (columns := label_order(self.model.labels, labels)) is None:
            raise UserError(
                f"the teacher's labels are {','.join(self.model.labels)}, not {','.join(labels)}"
            )
        self.digest = self.model.digest
        self._columns = columns
        self._cache, self._weight = job.cache, job.settings.teacher_weight

    def teach(self, pairs: Selection, certain: Collection[StoredPairs]) -> Selection:
        """The pairs with the array `target`, and with a `label` where they had none.

        The labels in the `certain` files are not mixed with the teacher's answers.
        """
        taught = []
        for file, rows in pairs.by_file():
            labels = np.array(file.arrays["label"])
            weights = np.where(labels == UNLABELLED, 1, self._weight * (file not in certain))
            targets = (labels[:, None] == np.arange(len(self._columns))) * (1 - weights[:, None])
            asked = rows[weights[rows] > 0]
            with progress_bar(f"Asking {self.model.name}", total=len(asked)) as bar:
                for start in range(0, len(asked), _BLOCK):
                    block = asked[start : start + _BLOCK]
                    targets[block] += weights[block, None] * self._answers(file, block)
                    bar.update(len(block))
            labels[labels == UNLABELLED] = targets[labels == UNLABELLED].argmax(axis=1)
            taught.append(file.with_arrays(target=targets.astype(np.float32), label=labels))
        return Selection(taught, pairs.rows)

    def _answers(self, file: StoredPairs, rows: np.ndarray) -> np.ndarray:
        texts = [(text["premise"], text["hypothesis"]) for text in file.texts(rows)]
        path = self._cache.path("answers", ".npy", self.digest, texts)
        return cached(path, partial(self._write_answers, texts), np.load)[:, self._columns]

    def _write_answers(self, texts: list[tuple[str, str]], path: Path) -> None:
        blocks = self.model.score((Pair.of_text(*text) for text in texts), "crop")
        np.save(path, np.concatenate([block.probabilities for block in blocks]))
