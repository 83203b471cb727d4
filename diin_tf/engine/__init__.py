"""Runs a model on TensorFlow: groups of pairs, the training step, optimisers and devices."""
