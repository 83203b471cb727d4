class InputError(ValueError):
    """A file, setting or argument cannot be used. The message names the cause."""


# The public name, which is what a traceback should show.
InputError.__name__ = InputError.__qualname__ = "UserError"
InputError.__module__ = "diin_tf"
