"""Imports the libraries of the extra `hub`."""

from importlib import import_module

from diin_tf.errors import UserError


def import_libraries() -> None:
    try:
        import_module("torch")
        import_module("transformers")
    except ImportError as error:
        raise UserError(
            f"hub models need the extra hub ({error}); in the project's folder, run:"
            ' pip install ".[hub]"'
        ) from error
