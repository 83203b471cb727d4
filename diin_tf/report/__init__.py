"""Tables and figures that compare finished runs. Needs only their folders, and no TensorFlow."""
