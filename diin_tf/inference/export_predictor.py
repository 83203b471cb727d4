"""A predictor that holds an exported SavedModel."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

from diin_tf.errors import UserError
from diin_tf.experiments.settings import Settings
from diin_tf.export.graph_featurisers import graph_class
from diin_tf.inference.tensorflow_predictor import TensorFlowPredictor
from preprocessing.featurisers import Arrays, Featuriser
from preprocessing.reading.pairs import Pair


class ExportPredictor(TensorFlowPredictor):
    def __init__(self, folder: Path, settings: Settings, featuriser: Featuriser) -> None:
        super().__init__(settings, featuriser)
        try:
            self._saved_model = tf.saved_model.load(str(folder))
        except (OSError, ValueError, DecodeError, tf.errors.OpError) as error:
            raise UserError(f"{folder} is damaged: {str(error).splitlines()[0]}") from error
        self._serve = self._saved_model.signatures["serving_default"]

    def probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        inputs = graph_class(self.featuriser).request(self.featuriser, pairs)
        answer = self._serve(**{name: tf.constant(value) for name, value in inputs.items()})
        return answer["probabilities"].numpy()

    def weight_bytes(self) -> Iterable[bytes]:
        return (variable.numpy().tobytes() for variable in self._serve.variables)

    def word_vectors(self, ids: Sequence[int]) -> np.ndarray | None:
        table = getattr(self._saved_model, "word_vectors", None)  # format version 1 names none
        return None if table is None else tf.gather(table, ids).numpy()
