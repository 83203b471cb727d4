"""Runs a model on TensorFlow: micro-batches, the training step, optimisers and devices."""
