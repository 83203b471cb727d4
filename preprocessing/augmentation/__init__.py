"""More training pairs, made by rule from training pairs. See docs/teaching.md."""

from preprocessing.augmentation.making import VERSION, MadePair, made_pairs

__all__ = ["VERSION", "MadePair", "made_pairs"]
