"""A run from start to finish: setting up, the loop, checkpoints and monitoring."""
