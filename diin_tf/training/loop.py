"""The one training loop, for every model and any number of devices."""

import math
import signal
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from diin_tf.engine.devices import Cluster
from diin_tf.engine.step import TrainingStep
from diin_tf.errors import Interrupted, RunError
from diin_tf.runs.checkpoint import Checkpoint, Progress
from diin_tf.runs.folder import RunFolder
from diin_tf.training.data import Data
from diin_tf.training.job import Job
from diin_tf.training.monitor import Monitor, Silent
from diin_tf.training.scoring import Scorer, write_results
from preprocessing.files import replacing
from preprocessing.progress import log


class Training:
    """Every worker runs this, and takes the same decisions. Only the chief writes."""

    def __init__(
        self,
        folder: RunFolder,
        job: Job,
        data: Data,
        cluster: Cluster,
        step: TrainingStep,
        checkpoint: Checkpoint,
        progress: Progress,
    ) -> None:
        self.folder, self.data, self.cluster = folder, data, cluster
        self.step, self.checkpoint, self.progress = step, checkpoint, progress
        self.model, self.settings = step.model, job.settings
        self.score = Scorer(self.model, self.settings, cluster, self._heed_signals)
        self.monitor: Silent = Silent()
        self._signals: list[int] = []
        self._saved_at = time.monotonic()

        settings, epoch = self.settings, data.epochs.steps
        self.last_step = settings.steps or (settings.max_epochs or math.inf) * epoch
        self.eval_every = min(settings.eval_every or epoch, epoch)
        self.patience = min(settings.patience or math.inf, settings.patience_epochs * epoch)
        is_extended = (settings.steps or 0) > (progress.step_limit or progress.step)
        if progress.out_of_patience and is_extended:
            progress.out_of_patience, progress.waiting_since = False, progress.step
        progress.step_limit = settings.steps

    @property
    def is_over(self) -> bool:
        return self.progress.out_of_patience or self.progress.step >= self.last_step

    def run(self) -> dict[str, Any]:
        try:
            if self.cluster.is_chief:
                self._take_up_folder()
            with self.monitor, _deferred_signals(self._signals):
                try:
                    self._train()
                except Interrupted:
                    self._save()
                    raise
                return self._finish()
        except OSError as error:
            raise RunError(
                f"cannot write to {self.folder.path}: {error.strerror or error}. {self._way_on()}"
            ) from error

    def _train(self) -> None:
        progress, settings = self.progress, self.settings
        batches = iter(self.data.epochs.dataset(progress.step, self.cluster.own_shares))
        self._evaluate_if_due()  # one that a signal cut short
        while not self.is_over:
            self._heed_signals()
            started = time.monotonic()
            results = self.step(next(batches), progress.step, progress.use_sgd)
            self._count(results, time.monotonic() - started)

            if progress.step % settings.log_every == 0 or self.is_over:
                self._log(results)
            self._evaluate_if_due()
            is_due = progress.step % settings.checkpoint_every == 0 or (
                time.monotonic() - self._saved_at > 60 * settings.checkpoint_minutes
            )
            if is_due and not self.is_over and progress.best_step != progress.step:
                self._save()

    def _evaluate_if_due(self) -> None:
        progress = self.progress
        is_due = progress.step % self.eval_every == 0 or self.is_over
        if is_due and progress.evaluated_step != progress.step:
            self._evaluate()
            if progress.best_step == progress.step or self.is_over:
                self._save()

    def _heed_signals(self) -> None:
        """A signal to any worker stops them all."""
        if self.cluster.sum_over_workers(np.array([len(self._signals)]))[0]:
            message = f"stopped and saved at step {self.progress.step:,}; the same command resumes"
            raise Interrupted(message, self._signals[0] if self._signals else signal.SIGTERM)

    def _take_up_folder(self) -> None:
        progress = self.progress
        if not self.is_over:
            self.folder.results_path.unlink(missing_ok=True)
        if progress.best_step == progress.step > 0:
            self._save_best_model()  # the run may have died between the checkpoint and this
        self.monitor = Monitor(self.folder, self.data, progress, self.last_step, self.patience)

    def _count(self, results: dict[str, float], seconds: float) -> None:
        progress = self.progress
        if not math.isfinite(results["loss"] + results["gradient_norm"]):
            raise RunError(
                f"the loss or its gradient is not finite at step {progress.step + 1}; a lower"
                f" learning_rate may help. {self._way_on()}"
            )
        if progress.step % self.data.epochs.steps == 0:
            progress.epoch_pairs = progress.epoch_correct = 0
        progress.step += 1
        progress.seconds += seconds
        progress.epoch_pairs += results["pairs"]
        progress.epoch_correct += results["correct"]
        sums = Counter(progress.unlogged)
        sums.update(results | {"steps": 1, "seconds": seconds})
        progress.unlogged = dict(sums)
        self.monitor.stepped(progress.step, seconds)

    def _log(self, latest: dict[str, float]) -> None:
        sums, self.progress.unlogged = self.progress.unlogged, {}
        averaged = ("loss", "cross_entropy", "l2", "difference", "gradient_norm")
        self.monitor.log_step(
            self.progress.step,
            {name: sums[name] / sums["steps"] for name in averaged}
            | {name: latest[name] for name in ("keep_rate", "l2_coefficient", "learning_rate")}
            | {"pairs_per_second": sums["pairs"] / sums["seconds"]},
        )

    def _evaluate(self) -> None:
        """Scores the dev sets and decides how to go on."""
        progress, dev = self.progress, self.data.dev
        probabilities = {name: self.score(name, pairs) for name, pairs in dev.items()}
        accuracy = {
            name: float(np.mean(probabilities[name].argmax(axis=1) == pairs.column("label")))
            for name, pairs in dev.items()
        }
        deciding = next(iter(accuracy.values()))
        progress.evaluated_step = progress.step
        if deciding > progress.best_accuracy:
            progress.best_accuracy = deciding
            progress.best_step = progress.waiting_since = progress.step
            progress.best_probabilities = list(probabilities.values())
        self.monitor.log_evaluation(progress, accuracy, probabilities, self.model)

        # Ten epochs of a small corpus can be over before the learning rate has risen.
        waited = progress.step - max(progress.waiting_since, self.settings.warmup_steps)
        if waited >= self.patience:
            progress.out_of_patience = True
            log.info(f"Stopping early: no gain for {waited:,} steps")
        elif waited >= (self.settings.sgd_after or math.inf) and not progress.use_sgd:
            progress.use_sgd = True
            log.info(f"Switching to SGD: no gain for {waited:,} steps")

    def _save(self) -> None:
        if self.cluster.is_chief:
            self.progress.metrics_bytes = self.monitor.flush()
            self.checkpoint.save(self.progress)
            if self.progress.best_step == self.progress.step > 0:
                self._save_best_model()
        self._saved_at = time.monotonic()

    def _save_best_model(self) -> None:
        with replacing(self.folder.best_model_path) as partial:
            self.model.save(partial)

    def _way_on(self) -> str:
        if self.checkpoint.path.is_file():
            return "The last good checkpoint is whole."
        return "There is no checkpoint yet."

    def _finish(self) -> dict[str, Any]:
        """Scores the test sets once, with the best model, and writes the results."""
        progress, cluster = self.progress, self.cluster
        if progress.best_step != progress.step:
            if cluster.is_chief:
                self.model.load_weights(self.folder.best_model_path)
            self.model.set_weights([cluster.from_chief(w) for w in self.model.get_weights()])
        probabilities = dict(zip(self.data.dev, progress.best_probabilities, strict=True))
        probabilities |= {name: self.score(name, pairs) for name, pairs in self.data.test.items()}
        if not cluster.is_chief:
            return {}
        self.monitor.log_embeddings(self.model)
        return write_results(self.folder, self.data, progress, probabilities)


@contextmanager
def _deferred_signals(received: list[int]) -> Iterator[None]:
    """Notes Ctrl-C and SIGTERM, so that the step can be saved. A second Ctrl-C ends at once."""

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    previous = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
