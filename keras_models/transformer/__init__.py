"""BERT and DeBERTa-v3, with low-rank adapters."""

from keras_models.transformer.encoder import TransformerEncoder

__all__ = ["TransformerEncoder"]
