"""Using a trained model: predictions, scores, explanations and their output formats."""
