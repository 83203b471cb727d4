"""What changes with the step, beside the keep rate. `step` counts the steps already taken."""

import math

from diin_tf.experiments.groups import ScheduleSettings


def l2_coefficient(settings: ScheduleSettings, step: int) -> float:
    if not settings.l2_full_step:
        return settings.l2
    half = settings.l2_full_step / 2
    return settings.l2 / (1 + math.exp(-8 * (step - half) / half))


def learning_rate(settings: ScheduleSettings, step: int, use_sgd: bool) -> float:
    if use_sgd:
        return settings.sgd_learning_rate
    share = min(1.0, (step + 1) / (settings.warmup_steps + 1))
    if settings.anneal_steps:
        # It never reaches zero, so that a run which is extended still learns.
        share = min(share, max(0.02, 1 - step / settings.anneal_steps))
    return settings.learning_rate * share


def rate_factor(settings: ScheduleSettings, step: int, epoch_steps: int, setbacks: int) -> float:
    """What the decays so far, and a cut for each evaluation without gain, leave of the rate."""
    decays = step // (settings.rate_decay_steps or settings.rate_decay_epochs * epoch_steps)
    return settings.rate_decay**decays * settings.rate_cut**setbacks
