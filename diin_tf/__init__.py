"""Natural language inference with DIIN, GRU encoders and CAFE. `docs/python.md` is the manual."""

from pathlib import Path
from typing import TYPE_CHECKING

from diin_tf.errors import UserError

if TYPE_CHECKING:
    from diin_tf.inference.predictor import Predictor

__all__ = ["UserError", "load"]


def load(path: str | Path) -> "Predictor":
    """Opens a run folder or an export, or several joined by commas as an ensemble."""
    # Imported here, so that commands which need no TensorFlow start at once.
    from diin_tf.inference.predictor import open_predictor
    from preprocessing.downloads import data_folder

    return open_predictor(path, data_folder())
