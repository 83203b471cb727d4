class InputError(ValueError):
    """A file, setting or argument cannot be used. The message names the cause."""
