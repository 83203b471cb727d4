from collections.abc import Iterator
from contextlib import contextmanager

# The requirements of diin-tf that diin-tf-slim leaves out.
NOT_IN_SLIM = frozenset(
    "tensorflow keras tensorboard tf2onnx h5py matplotlib pyarrow requests scipy urllib3".split()
)


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message names the cause.

    Example:
        try:
            diin_tf.load("no-such-run")
        except diin_tf.UserError as error:
            print(error)
    """


# The public name, which is what a traceback should show.
InputError.__name__ = InputError.__qualname__ = "UserError"
InputError.__module__ = "diin_tf"


@contextmanager
def needing_full_install(purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in NOT_IN_SLIM:
            raise
        raise InputError(
            f"{purpose} needs the package diin-tf, with TensorFlow; in a clone of the project, run:"
            " pip uninstall diin-tf-slim && pip install ."
        ) from error
