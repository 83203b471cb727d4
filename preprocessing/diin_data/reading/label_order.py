"""Notices numeric labels that are read in the wrong order, from how a model answers them."""

from itertools import permutations

import numpy as np

_MOST_CLASSES = 7  # every order is tried
# An order's fit is the sum of the classes' recalls, which is 1 by chance.
_CLEAR_LEAD = 0.7
_GOOD, _FAIR = 0.4, 0.25  # shares of the way from chance to a perfect fit
_FAIR_RECALL, _LOW_RECALL = 0.25, 0.15
_SIGMAS = 3


def better_order(confusion: np.ndarray) -> tuple[int, ...] | None:
    """For each class as it was read (a row), the class that it seems to be; or None.

    A low score alone shows nothing, since adversarial sets have one. Nor does a fair fit where the
    model is hardly ever right: its mistakes must go to some class.
    """
    classes, support = np.arange(len(confusion)), confusion.sum(axis=1)
    present = support > 0
    if len(classes) > _MOST_CLASSES or present.sum() < 2:
        return None
    recalls = confusion / np.maximum(support, 1)[:, None]
    orders = {tuple(np.compress(present, o)): o for o in permutations(range(len(classes)))}
    fits = {order: recalls[classes, order].sum() for order in orders.values()}
    second, best = sorted(fits, key=fits.__getitem__)[-2:]
    share = (fits[best] - 1) / (present.sum() - 1)
    is_clear = share >= _GOOD and fits[best] - fits[second] >= _CLEAR_LEAD
    is_fair = (
        share >= _FAIR
        and fits[best] - recalls.trace() >= _CLEAR_LEAD
        and recalls[classes, best][present].min() >= _FAIR_RECALL
        and recalls.diagonal()[present].mean() >= _LOW_RECALL
    )
    moved = classes != best
    won, lost = confusion[classes, best][moved].sum(), confusion.diagonal()[moved].sum()
    return best if (is_clear or is_fair) and won - lost > _SIGMAS * np.sqrt(won + lost) else None
