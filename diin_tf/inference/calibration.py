"""Probabilities from logits, divided by a temperature so that they can be read as odds."""

import numpy as np


def softmax(logits: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    odds = np.exp((logits - logits.max(axis=1, keepdims=True)) / temperature)
    return odds / odds.sum(axis=1, keepdims=True)


def logits_of(probabilities: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """The inverse of `softmax`, up to a constant for each pair."""
    return temperature * np.log(probabilities.clip(min=np.finfo(np.float32).tiny))
