"""Runs an ONNX export, without TensorFlow."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime as ort

from diin_data.featurisers import Arrays, Featuriser
from diin_data.reading.pairs import Pair
from diin_tf.checking.relevance import WordStatistics, word_statistics
from diin_tf.errors import UserError
from diin_tf.export.onnx.running import Runner
from diin_tf.export.onnx.sessions import RUNTIME_ERRORS, open_session
from diin_tf.inference.backend import Backend
from diin_tf.runs.stored_model import StoredModel


def open_backend(
    stored: StoredModel, featuriser: Featuriser, data_dir: Path, eager: bool
) -> Backend:
    if not stored.onnx_path.is_file():
        raise UserError(f"{stored.onnx_path} is missing")
    try:
        session = open_session(stored.onnx_path, may_use_gpu=not stored.record.int8)
    except RUNTIME_ERRORS as error:
        raise UserError(f"{stored.onnx_path} is damaged: {error}") from error
    return OnnxBackend(session, stored, featuriser)


class OnnxBackend(Backend):
    kind = "an export"

    def __init__(
        self, session: ort.InferenceSession, stored: StoredModel, featuriser: Featuriser
    ) -> None:
        group_size = stored.settings.for_inference().cpu_group_size
        self._runner = Runner(session, featuriser, group_size, stored.record.int8)
        self._stored, self._vocabulary = stored, featuriser.vocabulary

    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        return self._runner.logits(features) * self._stored.record.temperature  # the graph divides

    def weight_bytes(self) -> Iterable[bytes]:
        return [self._stored.onnx_path.read_bytes()]

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        if not self._runner.has_words:
            return WordStatistics()
        return word_statistics(self._vocabulary, self._runner.word_vectors, words)
