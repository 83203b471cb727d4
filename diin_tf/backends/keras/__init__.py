"""Runs a stored model's Keras network."""

from diin_tf.backends.keras.backend import KerasBackend as open_backend

__all__ = ["open_backend"]
