"""Probabilities from logits, divided by a temperature so that they can be read as odds."""

import numpy as np

_PRIOR_WIDTH = 0.5  # of the temperature's logarithm


def softmax(logits: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    odds = np.exp((logits - logits.max(axis=1, keepdims=True)) / temperature)
    return odds / odds.sum(axis=1, keepdims=True)


def logits_of(probabilities: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """The inverse of `softmax`, up to a constant for each pair."""
    return temperature * np.log(probabilities.clip(min=np.finfo(np.float32).tiny))


def fit_temperature(logits: np.ndarray, is_right: np.ndarray) -> float:
    """The likeliest temperature. `is_right` marks, for each pair, the labels that count as right.

    A prior around 1 keeps a few pairs, perhaps all answered rightly, from giving an extreme one.
    """
    from scipy.optimize import minimize_scalar  # slow to import

    def surprise(log_temperature: float) -> float:
        probabilities = softmax(logits.astype(float), np.exp(log_temperature))
        right = np.sum(probabilities * is_right, axis=1).clip(min=1e-300)
        return -np.log(right).sum() + (log_temperature / _PRIOR_WIDTH) ** 2 / 2

    return round(float(np.exp(minimize_scalar(surprise, bounds=(-3, 3)).x)), 4)
