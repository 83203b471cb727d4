"""The HTTP server of `diin serve`, over any `Predictor`."""
