"""SavedModels that answer raw text with TensorFlow's core operations alone."""
