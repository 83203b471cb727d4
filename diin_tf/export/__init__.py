"""SavedModels that answer raw text with TensorFlow's core operations alone."""

RECORD = "assets.extra/export.json"
VOCABULARY = "assets.extra/vocabulary.json"
