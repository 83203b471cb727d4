"""Runs an exported SavedModel."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

from diin_data.featurisers import Arrays, Featuriser
from diin_data.reading.pairs import Pair
from diin_tf.backends.tensorflow_inputs import TensorFlowInputs
from diin_tf.checking.relevance import WordStatistics, word_statistics
from diin_tf.errors import UserError
from diin_tf.inference.backend import Backend
from diin_tf.inference.calibration import logits_of
from diin_tf.runs.stored_model import StoredModel


def open_backend(
    stored: StoredModel, featuriser: Featuriser, data_dir: Path, eager: bool
) -> Backend:
    return SavedModelBackend(stored, featuriser)


class SavedModelBackend(Backend):
    kind = "an export"

    def __init__(self, stored: StoredModel, featuriser: Featuriser) -> None:
        try:
            self.saved_model = tf.saved_model.load(str(stored.path))
        except (OSError, ValueError, DecodeError, tf.errors.OpError) as error:
            raise UserError(f"{stored.path} is damaged: {str(error).splitlines()[0]}") from error
        self._serve = self.saved_model.signatures["serving_default"]
        self._inputs, self._vocabulary = TensorFlowInputs(featuriser), featuriser.vocabulary
        self._temperature = stored.record.temperature  # the graph has applied it

    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        request = self._inputs.request(pairs)
        answer = self._serve(**{name: tf.constant(value) for name, value in request.items()})
        return logits_of(answer["probabilities"].numpy(), self._temperature)

    def weight_bytes(self) -> Iterable[bytes]:
        return (variable.numpy().tobytes() for variable in self._serve.variables)

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        if (table := getattr(self.saved_model, "word_vectors", None)) is None:
            return WordStatistics()
        return word_statistics(self._vocabulary, lambda ids: tf.gather(table, ids).numpy(), words)

    def tensorflow_inputs(self, purpose: str) -> TensorFlowInputs:
        return self._inputs
