"""SavedModels that answer raw text with TensorFlow's core operations alone."""

FORMATS = ("saved_model", "onnx")
