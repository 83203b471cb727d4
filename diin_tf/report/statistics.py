"""Intervals and tests. Each takes `correct` as (seeds, pairs) of true and false."""

import numpy as np
from scipy import stats

from diin_tf.figures import Estimate
from diin_tf.inference.scores import wilson_interval


def estimate(correct: np.ndarray) -> Estimate:
    """The mean accuracy, and Wilson's 95% interval for a sample of that many pairs."""
    accuracy, pairs = float(correct.mean()), correct.shape[1]
    return Estimate(accuracy, *wilson_interval(round(accuracy * pairs), pairs))


def spread(correct: np.ndarray) -> float | None:
    """The sample standard deviation of the seeds' accuracies."""
    return float(correct.mean(axis=1).std(ddof=1)) if len(correct) > 1 else None


def paired_p_value(ours: np.ndarray, theirs: np.ndarray) -> float:
    """McNemar's exact test for one seed each; else a paired t-test on each pair's mean."""
    difference = ours.mean(axis=0) - theirs.mean(axis=0)
    if not difference.any():
        return 1.0
    if len(ours) == len(theirs) == 1:
        return float(
            stats.binomtest(int(np.sum(difference > 0)), np.count_nonzero(difference)).pvalue
        )
    return float(stats.ttest_1samp(difference, 0).pvalue)
