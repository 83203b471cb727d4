"""Augmented pairs: new training pairs, derived from the given ones. See docs/teaching.md."""

from preprocessing.augmentation.generation import VERSION, AugmentedPair, augmented_pairs

__all__ = ["VERSION", "AugmentedPair", "augmented_pairs"]
