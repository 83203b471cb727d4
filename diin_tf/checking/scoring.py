"""How well scores part the supported from the unsupported, with intervals by source."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

FALSE_ALARM_SHARES = (0.05, 0.1, 0.2)
_RESAMPLES = 400
_CURVE_POINTS = 19


class Scored(NamedTuple):
    """An answer or a claim. It is flagged if its score lies below the threshold."""

    score: float
    is_supported: bool
    source: str


class Rates(TypedDict):
    threshold: float
    false_alarms: float  # the share of the supported that are flagged
    misses: float  # the share of the unsupported that pass
    balanced_accuracy: float
    f1: float  # of flagging the unsupported


class Scores(Rates):
    count: int
    unsupported: int
    auc: float
    intervals: dict[str, list[float]]  # 95%, from drawing whole sources anew
    thresholds: dict[str, Rates]  # by what each aims at
    curve: list[Rates]


def scores_of(items: Sequence[Scored], threshold: float) -> Scores | None:
    """None unless there are items of both classes."""
    if len({item.is_supported for item in items}) < 2:
        return None
    sample = _Sample(items)
    draws = [weights for weights in sample.resampled() if sample.has_both_classes(weights)]
    draws = draws or [sample.ones]
    rates = [sample.rates(threshold, weights) for weights in draws]
    measured = {
        "auc": list(map(sample.auc, draws)),
        "false_alarms": [rate["false_alarms"] for rate in rates],
        "misses": [rate["misses"] for rate in rates],
        "balanced_accuracy": [rate["balanced_accuracy"] for rate in rates],
        "f1": [rate["f1"] for rate in rates],
    }
    named: dict[str, float | None] = {"best balanced accuracy": best_threshold(items)}
    named |= {
        f"at most {share:.0%} false alarms": threshold_for(items, share)
        for share in FALSE_ALARM_SHARES
    }
    fewest = int(min(sample.is_supported.sum(), np.sum(~sample.is_supported)))
    steps = np.quantile(sample.scores, np.linspace(0, 1, _CURVE_POINTS + 2)[1:-1])
    return {
        "count": len(items),
        "unsupported": int(np.sum(~sample.is_supported)),
        "auc": sample.auc(sample.ones),
        **sample.rates(threshold, sample.ones),
        "intervals": {name: _interval(values, fewest) for name, values in measured.items()},
        "thresholds": {
            aim: sample.rates(sample.rounded(t), sample.ones)
            for aim, t in named.items()
            if t is not None
        },
        "curve": [sample.rates(t, sample.ones) for t in sorted(set(map(sample.rounded, steps)))],
    }


def _interval(resampled: list[float], count: int) -> list[float]:
    """A few items that are all judged alike never vary, and yet prove little."""
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return [low, high] if low < high else list(wilson_interval(round(low * count), count))


def best_threshold(items: Sequence[Scored]) -> float:
    """For balanced accuracy. It lies midway between two scores, so that neither is a close call."""
    sample = _Sample(items)
    true, false = sample.by_score(sample.ones)
    gains = np.cumsum(false / false.sum() - true / true.sum())[:-1]
    best = gains.argmax() if len(gains) else 0
    return sample.rounded(sample.distinct[best:][:2].mean())


def threshold_for(items: Sequence[Scored], false_alarms: float) -> float | None:
    """It flags that share of new supported items, on average. None if there are too few to tell."""
    true = sorted(item.score for item in items if item.is_supported)
    rank = int(false_alarms * (len(true) + 1))
    return true[rank - 1] if rank else None


class _Sample:
    def __init__(self, items: Sequence[Scored]) -> None:
        self.scores, self.is_supported, sources = map(np.array, zip(*items, strict=True))
        self.distinct, self._ranks = np.unique(self.scores, return_inverse=True)
        self._sources = np.unique(sources, return_inverse=True)[1]
        if not self._sources.any():  # all share one source, so only the items can be drawn anew
            self._sources = np.arange(len(items))
        self.ones = np.ones(len(items))

    def resampled(self) -> list[np.ndarray]:
        count, random = self._sources.max() + 1, np.random.default_rng(0)
        times = random.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        return [row[self._sources] for row in times.astype(np.float32)]

    def has_both_classes(self, weights: np.ndarray) -> bool:
        return bool(weights[self.is_supported].any() and weights[~self.is_supported].any())

    def by_score(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight of the supported and of the unsupported, for each distinct score."""
        true = np.bincount(self._ranks, weights * self.is_supported)
        return true, np.bincount(self._ranks, weights) - true

    def auc(self, weights: np.ndarray) -> float:
        true, false = self.by_score(weights)
        return float(true @ (np.cumsum(false) - false / 2) / (true.sum() * false.sum()))

    def rounded(self, threshold: float) -> float:
        """To four decimals, or as many as flag the same items, since users copy it."""
        exact, digits = float(threshold), 4
        while np.any((self.distinct < round(exact, digits)) != (self.distinct < exact)):
            digits += 1
        return round(exact, digits)

    def rates(self, threshold: float, weights: np.ndarray) -> Rates:
        cells = 2 * self.is_supported + (self.scores < threshold)
        missed, caught, passed, alarms = np.bincount(cells, weights, 4).tolist()
        false_alarms, misses = alarms / (alarms + passed), missed / (missed + caught)
        return {
            "threshold": threshold,
            "false_alarms": false_alarms,
            "misses": misses,
            "balanced_accuracy": 1 - (false_alarms + misses) / 2,
            "f1": 2 * caught / (2 * caught + alarms + missed),
        }


def in_words(scores: Scores, name: str) -> str:
    """As in "12% (8 to 17)", with the interval."""
    value, (low, high) = dict(scores)[name], scores["intervals"][name]
    if name == "auc":
        return f"{value:.2f} ({low:.2f} to {high:.2f})"
    return f"{value:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share. diin-tf-slim has no SciPy."""
    z = NormalDist().inv_cdf(0.975)
    middle, scale = count + z**2 / 2, total + z**2
    spread = z * math.sqrt(count * (total - count) / total + z**2 / 4)
    return max((middle - spread) / scale, 0.0), min((middle + spread) / scale, 1.0)
