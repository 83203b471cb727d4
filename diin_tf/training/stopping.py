"""When a run is evaluated, and when it ends."""

import math

from diin_tf.experiments.settings import Settings
from diin_tf.runs.checkpoint import Progress
from preprocessing.progress import log


class Limits:
    """The settings' intervals and limits, in steps."""

    def __init__(self, settings: Settings, epoch_steps: int) -> None:
        self.settings = settings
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

    def apply_patience(self, progress: Progress) -> None:
        """After an evaluation: stops early or switches to SGD, if the last gain is long ago."""
        # Ten epochs of a small corpus can be over before the learning rate has risen.
        waited = progress.step - max(progress.waiting_since, self.settings.warmup_steps)
        if waited >= self.patience:
            progress.out_of_patience = True
            log.info(f"Stopping early: no gain for {waited:,} steps")
        elif waited >= (self.settings.sgd_after or math.inf) and not progress.use_sgd:
            progress.use_sgd = True
            log.info(f"Switching to SGD: no gain for {waited:,} steps")
