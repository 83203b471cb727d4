"""ONNX exports. Only `converting`, and the layers that it writes, need TensorFlow."""
