"""ONNX exports. `tracing` needs TensorFlow and gives a graph without weights; the rest do not."""
