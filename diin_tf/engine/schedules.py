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
    return settings.learning_rate * _ramp(step, settings.warmup_steps, settings.anneal_steps)


def _ramp(step: int, warmup_steps: float, anneal_steps: float | None) -> float:
    share = min(1.0, (step + 1) / (warmup_steps + 1))
    # It never reaches zero, so that a run which is extended still learns.
    return min(share, max(0.02, 1 - step / anneal_steps)) if anneal_steps else share


def epoch_ramp(settings: ScheduleSettings, step: int, epoch_steps: int) -> float:
    """The factor on the rate from the warm-up and the annealing that are given in epochs."""
    anneal_steps = (settings.anneal_epochs or 0) * epoch_steps
    return _ramp(step, settings.warmup_epochs * epoch_steps, anneal_steps)


def rate_factor(settings: ScheduleSettings, step: int, epoch_steps: int, setbacks: int) -> float:
    """What the decays so far, and a cut for each evaluation without gain, leave of the rate."""
    decays = step // (settings.rate_decay_steps or settings.rate_decay_epochs * epoch_steps)
    return settings.rate_decay**decays * settings.rate_cut**setbacks
