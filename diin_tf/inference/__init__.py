"""From pairs to results and scores, in NumPy alone. A backend runs the model."""
