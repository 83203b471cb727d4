"""Whether a text is supported by its sources, claim by claim."""
