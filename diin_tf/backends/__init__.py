"""Runtimes, which turn arrays into logits.

A stored model's record names one of these modules as its `runtime`. That module's `open_backend`
is all that a new runtime needs.
"""
