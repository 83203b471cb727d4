"""Trains the encoder models under JAX, for a GPU machine that has no TensorFlow.

`packing` writes a job's files where diin-tf is installed, and turns a result into a run folder.
`training` runs on the other machine, and needs only JAX, Keras and NumPy. `snli` is an example.
"""
