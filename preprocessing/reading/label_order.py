"""Notices numeric labels that are read in the wrong order, from how a model answers them."""

from itertools import permutations

import numpy as np

_MOST_CLASSES = 7  # every order is tried
_GOOD_FIT = 0.4  # the share of the way from chance to a perfect score
_LEAST_RECALL = 0.25
_LEAST_GAIN = 0.2
_SIGMAS = 3


def better_order(confusion: np.ndarray) -> tuple[int, ...] | None:
    """For each class as it was read (a row), the class that it seems to be; or None.

    A low score alone shows nothing, since adversarial sets have one. Under the other order the
    model must do well, in every class, and by more than luck.
    """
    classes, support = np.arange(len(confusion)), confusion.sum(axis=1)
    present = support > 0
    if len(classes) > _MOST_CLASSES or present.sum() < 2:
        return None
    recalls = confusion / np.maximum(support, 1)[:, None]
    order = max(permutations(range(len(classes))), key=lambda o: recalls[classes, o].sum())
    new, old = recalls[classes, order][present], recalls.diagonal()[present]
    moved = classes != order
    won, lost = confusion[classes, order][moved].sum(), confusion.diagonal()[moved].sum()
    chance = 1 / present.sum()
    fits = new.mean() >= chance + _GOOD_FIT * (1 - chance) and new.min() >= _LEAST_RECALL
    gains = new.mean() - old.mean() >= _LEAST_GAIN and won - lost > _SIGMAS * np.sqrt(won + lost)
    return order if fits and gains else None
