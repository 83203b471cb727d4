"""When a run is evaluated, and when it ends: at its limits, or on a signal."""

import math
import signal
import threading
from contextlib import ExitStack

import numpy as np

from diin_data.progress import log
from diin_tf.engine import schedules
from diin_tf.engine.devices import Cluster
from diin_tf.errors import Interrupted
from diin_tf.experiments.groups import ScheduleSettings, StoppingSettings
from diin_tf.runs.checkpoint import Progress


class Limits:
    """The settings' intervals and limits, in steps."""

    def __init__(
        self, settings: StoppingSettings, schedule: ScheduleSettings, epoch_steps: int
    ) -> None:
        self.settings, self.schedule, self.epoch_steps = settings, schedule, epoch_steps
        self.last_step = settings.steps or (settings.max_epochs or math.inf) * epoch_steps
        self.eval_every = min(settings.eval_every or epoch_steps, epoch_steps)
        self.patience = min(settings.patience or math.inf, settings.patience_epochs * epoch_steps)

    def is_over(self, progress: Progress) -> bool:
        return progress.out_of_patience or progress.step >= self.last_step

    def evaluation_is_due(self, progress: Progress) -> bool:
        is_time = progress.step % self.eval_every == 0 or self.is_over(progress)
        return is_time and progress.evaluated_step != progress.step

    def renew_patience_if_extended(self, progress: Progress) -> None:
        is_extended = (self.settings.steps or 0) > (progress.step_limit or progress.step)
        if progress.out_of_patience and is_extended:
            progress.out_of_patience, progress.waiting_since = False, progress.step
        progress.step_limit = self.settings.steps

    def rate_factor(self, progress: Progress) -> float:
        step, setbacks = progress.step, progress.setbacks
        return schedules.rate_factor(self.schedule, step, self.epoch_steps, setbacks)

    def is_setback(self, progress: Progress) -> bool:
        """Whether a scheduled evaluation brought no gain.

        The extra one at the last step does not count, so that an extended run goes on unchanged.
        """
        return not progress.is_at_best and progress.step % self.eval_every == 0

    def apply_patience(self, progress: Progress) -> None:
        """After an evaluation: stops early or switches to SGD, if the last gain is long ago."""
        # Ten epochs of a small corpus can be over before the learning rate has risen.
        waited = progress.step - max(progress.waiting_since, self.schedule.warmup_steps)
        if reason := self._reason_to_stop(progress, waited):
            progress.out_of_patience = True
            log.info(f"Stopping early: {reason}")
        elif waited >= (self.schedule.sgd_after or math.inf) and not progress.use_sgd:
            progress.use_sgd = True
            log.info(f"Switching to SGD: no gain for {waited:,} steps")

    def _reason_to_stop(self, progress: Progress, waited: int) -> str | None:
        settings = self.settings
        if waited >= self.patience:
            return f"no gain for {waited:,} steps"
        if self.is_setback(progress) and progress.setbacks >= (settings.max_setbacks or math.inf):
            return f"{progress.setbacks} evaluations have brought no gain"
        if self.schedule.learning_rate * self.rate_factor(progress) < settings.min_learning_rate:
            return f"the learning rate has fallen below {settings.min_learning_rate:g}"
        return None


class StopRequests:
    """Defers Ctrl-C and SIGTERM, so that the run can be saved. A second Ctrl-C ends it at once."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._received: list[int] = []
        self._undo = ExitStack()

    def __enter__(self) -> None:
        if threading.current_thread() is threading.main_thread():  # no other gets signals
            for number in (signal.SIGINT, signal.SIGTERM):
                self._undo.callback(signal.signal, number, signal.signal(number, self._note))

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def _note(self, number: int, _: object) -> None:
        if number == signal.SIGINT and number in self._received:
            raise KeyboardInterrupt
        self._received.append(number)

    def raise_if_any(self) -> None:
        """Every worker must call this at the same point. A signal to one stops them all."""
        if self._cluster.sum_over_workers(np.array([len(self._received)]))[0]:
            number = self._received[0] if self._received else signal.SIGTERM
            raise Interrupted("stopped; the same command resumes", number)
