"""The one training loop, for every model and any number of devices."""

import math
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np

from diin_tf.engine import schedules
from diin_tf.engine.step import TrainingStep
from diin_tf.errors import Interrupted, RunError
from diin_tf.runs.checkpoint import Checkpoint, Progress
from diin_tf.runs.models import load_best_weights
from diin_tf.training.data import Data
from diin_tf.training.monitor import Silent
from diin_tf.training.scoring import Scorer, are_right
from diin_tf.training.stopping import Limits, StopRequests


@dataclass(frozen=True)
class Training:
    """The parts of a run. Every worker has them and takes the same decisions; the chief writes."""

    data: Data
    step: TrainingStep
    score: Scorer
    checkpoint: Checkpoint
    limits: Limits
    monitor: Silent
    stop_requests: StopRequests

    def restore_best_weights(self) -> None:
        model, cluster = self.step.model, self.step.cluster
        if cluster.is_chief:
            load_best_weights(self.checkpoint.run, model)
        model.set_weights([cluster.from_chief(array) for array in model.get_weights()])


def run_loop(training: Training, progress: Progress) -> None:
    """Trains until the run is over, updating `progress`. A signal saves the run and raises."""
    epochs, limits, monitor = training.data.epochs, training.limits, training.monitor
    settings, cluster = limits.settings, training.step.cluster
    batches = iter(epochs.dataset(progress.step, cluster.own_shares))
    saved_at = time.monotonic()

    def save() -> None:
        if cluster.is_chief:
            progress.metrics_bytes = monitor.flush()
            training.checkpoint.save(progress)

    try:
        while not limits.is_over(progress) or limits.evaluation_is_due(progress):
            # A resumed run may first owe the evaluation that a signal cut short.
            if not limits.evaluation_is_due(progress):
                training.stop_requests.raise_if_any()
                started = time.monotonic()
                factor = limits.rate_factor(progress)
                factor *= schedules.epoch_ramp(limits.schedule, progress.step, epochs.steps)
                results = training.step(next(batches), progress.step, progress.use_sgd, factor)
                _count_step(progress, results, time.monotonic() - started, epochs.steps)
                monitor.stepped(progress.step, time.monotonic() - started)
                if progress.step % settings.log_every == 0 or limits.is_over(progress):
                    monitor.log_step(progress.step, _take_averages(progress, results))

            if limits.evaluation_is_due(progress):
                _evaluate(training, progress)
                if limits.is_setback(progress):
                    progress.setbacks += 1
                    if settings.restore_best:
                        training.restore_best_weights()
                limits.apply_patience(progress)

            if (
                progress.is_at_best
                or limits.is_over(progress)
                or progress.step % settings.checkpoint_every == 0
                or time.monotonic() - saved_at > 60 * settings.checkpoint_minutes
            ):
                if progress.is_at_best and cluster.is_chief:
                    training.checkpoint.run.remove_results()
                save()
                saved_at = time.monotonic()
    except Interrupted as interruption:
        save()
        message = f"stopped and saved at step {progress.step:,}; the same command resumes"
        raise Interrupted(message, interruption.signal_number) from None


def _count_step(
    progress: Progress, results: dict[str, float], seconds: float, epoch_steps: int
) -> None:
    if not math.isfinite(results["loss"] + results["gradient_norm"]):
        raise RunError(
            f"the loss or its gradient is not finite at step {progress.step + 1}; a lower"
            " learning_rate may help"
        )
    if progress.step % epoch_steps == 0:
        progress.epoch_pairs = progress.epoch_correct = 0
    progress.step += 1
    progress.seconds += seconds
    progress.epoch_pairs += results["pairs"]
    progress.epoch_correct += results["correct"]
    sums = Counter(progress.unlogged)
    sums.update(results | {"steps": 1, "seconds": seconds})
    progress.unlogged = dict(sums)


def _take_averages(progress: Progress, latest: dict[str, float]) -> dict[str, float]:
    """The values for a line of the log, over the steps since the last one."""
    sums, progress.unlogged = progress.unlogged, {}
    averaged = ("loss", "cross_entropy", "l2", "difference", "gradient_norm")
    return (
        {name: sums[name] / sums["steps"] for name in averaged}
        | {name: latest[name] for name in ("keep_rate", "l2_coefficient", "learning_rate")}
        | {"pairs_per_second": sums["pairs"] / sums["seconds"]}
    )


def _evaluate(training: Training, progress: Progress) -> None:
    """Scores the dev sets. The first one decides whether this is the best model so far."""
    dev, labels = training.data.dev, training.step.settings.labels
    probabilities = {name: training.score(name, pairs) for name, pairs in dev.items()}
    accuracy = {
        name: float(np.mean(are_right(pairs.column("label"), probabilities[name], labels)))
        for name, pairs in dev.items()
    }
    progress.evaluated_step = progress.step
    deciding = next(iter(accuracy.values()))
    if is_gain := deciding > progress.best_accuracy:
        progress.waiting_since = progress.step
    if is_gain or (deciding == progress.best_accuracy and training.limits.settings.later_wins_ties):
        progress.best_accuracy, progress.best_step = deciding, progress.step
        progress.best_probabilities = list(probabilities.values())
    training.monitor.log_evaluation(progress, accuracy, probabilities, training.step.model)
