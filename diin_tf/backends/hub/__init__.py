"""Sequence-pair classifiers in Hugging Face's format, run by `transformers` on PyTorch."""
