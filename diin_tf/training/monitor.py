"""A run's progress and metrics: on the terminal, in `metrics.jsonl` and in TensorBoard."""

import json
import math
import os
import time
from collections.abc import Mapping
from contextlib import ExitStack

import numpy as np
from tqdm import tqdm

from diin_data.progress import log, progress_bar
from diin_tf.runs.checkpoint import Progress
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.record import Results
from diin_tf.training.board import Board
from diin_tf.training.data import Data
from diin_tf.training.stopping import Limits
from keras_models import PairClassifier

_STEPS_TO_TIME = 5
_SECONDS_BETWEEN_PICTURES = 10


class Silent:
    """The monitor of a worker other than the chief."""

    def __enter__(self) -> None: ...

    def __exit__(self, *_: object) -> None: ...

    def stepped(self, step: int, seconds: float) -> None: ...

    def log_step(self, step: int, values: Mapping[str, float]) -> None: ...

    def log_evaluation(
        self,
        progress: Progress,
        accuracy: Mapping[str, float],
        probabilities: Mapping[str, np.ndarray],
        model: PairClassifier,
    ) -> None: ...

    def log_results(self, results: Results, model: PairClassifier) -> None: ...

    def flush(self) -> int:
        """Writes all lines so far to the disk, and returns the size of `metrics.jsonl`."""
        return 0


class Monitor(Silent):
    def __init__(self, folder: RunFolder, data: Data, progress: Progress, limits: Limits) -> None:
        self.folder, self.data = folder, data
        self.last_step, self.patience = limits.last_step, limits.patience
        self._first_step = progress.step
        self._kept_bytes = progress.metrics_bytes
        self._step_seconds: list[float] = []
        self._drawn_at = -math.inf
        self._undrawn: dict[int, Mapping[str, np.ndarray]] = {}  # probabilities, by step

    def __enter__(self) -> None:
        with ExitStack() as stack:
            self._metrics = stack.enter_context(self.folder.metrics_path.open("ab"))
            # Lines after the checkpoint are about to be written again.
            self._metrics.truncate(min(self._kept_bytes, self._metrics.tell()))
            self._board = stack.enter_context(Board(self.folder, self._first_step))
            total = None if math.isinf(self.last_step) else self.last_step
            bar = progress_bar("Training", total=total, initial=self._first_step, unit=" steps")
            self._bar = stack.enter_context(bar)
            self._open = stack.pop_all()

    def __exit__(self, *_: object) -> None:
        with self._open:
            self._draw()

    def stepped(self, step: int, seconds: float) -> None:
        self._bar.update()
        if step - self._first_step <= 1 + _STEPS_TO_TIME:
            self._step_seconds.append(seconds)
        if step - self._first_step == 1 + _STEPS_TO_TIME and step < self.last_step:
            self._log_expected_duration(step, float(np.median(self._step_seconds[1:])))

    def _log_expected_duration(self, step: int, step_seconds: float) -> None:
        def duration(steps: float) -> str:
            unit = "step" if steps == 1 else "steps"
            return f"{steps:,.0f} {unit} ({tqdm.format_interval(steps * step_seconds)})"

        left = self.last_step - step
        end = "" if math.isinf(left) else f"at step {self.last_step:,.0f}, in {duration(left)}, or "
        log.info(
            f"Expected duration: an epoch is {duration(self.data.epochs.steps)}; training ends"
            f" {end}when {duration(self.patience)} bring no gain. Evaluations come on top"
        )

    def _write(self, line: Mapping[str, float | Mapping[str, float]]) -> None:
        self._metrics.write(json.dumps(line).encode() + b"\n")
        self._metrics.flush()

    def log_step(self, step: int, values: Mapping[str, float]) -> None:
        self._write({"step": step, **values})
        self._board.add_step(step, values)
        speed = f"{values['pairs_per_second']:,.0f} pairs/s"
        self._bar.set_postfix_str(f"loss {values['loss']:.3f}, {speed}", refresh=False)

    def log_evaluation(
        self,
        progress: Progress,
        accuracy: Mapping[str, float],
        probabilities: Mapping[str, np.ndarray],
        model: PairClassifier,
    ) -> None:
        step, epoch = progress.step, progress.step / self.data.epochs.steps
        on_train = progress.epoch_correct / progress.epoch_pairs
        self._write(
            {"step": step, "epoch": epoch, "train_accuracy": on_train, "dev_accuracy": accuracy}
        )
        self._board.add_accuracies(
            step, {**accuracy, "train": on_train, "best_dev": progress.best_accuracy}
        )
        # On a small corpus drawing takes longer than an epoch, so the best model's pictures wait.
        is_time = time.monotonic() - self._drawn_at > _SECONDS_BETWEEN_PICTURES
        if progress.is_at_best:
            self._undrawn.clear()
        if progress.is_at_best or is_time:
            self._board.add_weights(step, model)
            self._undrawn[step] = probabilities
        if is_time:
            self._draw()
        scores = ", ".join(f"{name} {value:.2%}" for name, value in accuracy.items())
        best = " (best)" if progress.best_step == step else ""
        log.info(f"step {step:,}, epoch {epoch:.2f}: train {on_train:.2%}, {scores}{best}")

    def _draw(self) -> None:
        undrawn, self._undrawn = self._undrawn, {}
        for step, probabilities in undrawn.items():
            for name, pairs in self.data.dev.items():
                self._board.add_mistakes(step, name, pairs, probabilities[name])
        self._drawn_at = time.monotonic()

    def log_results(self, results: Results, model: PairClassifier) -> None:
        tests = {name: results.scores[name].accuracy for name in self.data.test}
        self._board.add_accuracies(results.best_step, tests)
        if model.word_table is not None and self.data.featuriser.vocabulary.words:
            words = self.data.featuriser.vocabulary.words
            self._board.add_embeddings(words, model.word_table.embeddings.numpy()[-len(words) :])

    def flush(self) -> int:
        self._board.flush()
        os.fsync(self._metrics.fileno())
        return os.fstat(self._metrics.fileno()).st_size
