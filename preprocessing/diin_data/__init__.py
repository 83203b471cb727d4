"""Text to arrays. Internal: programs should use `diin_tf` and `keras_models`."""
