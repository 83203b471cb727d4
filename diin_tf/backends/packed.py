"""Runs a ready model: through ONNX Runtime, until the weights of its Keras network are changed.

Its folder holds the packed weights, and an ONNX graph that only names them.
"""

import threading
import zlib
from collections.abc import Iterable, Sequence
from operator import eq
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime as ort

from diin_data.encoders.checkpoint import file_digest
from diin_data.errors import needing_full_install
from diin_data.featurisers import Arrays, Featuriser
from diin_data.files import key_of
from diin_data.progress import log
from diin_data.reading.pairs import Pair
from diin_tf.backends.onnx import OnnxBackend
from diin_tf.checking.relevance import WordStatistics
from diin_tf.errors import UserError
from diin_tf.export.folder import check_export
from diin_tf.export.onnx.cache import cached_session
from diin_tf.export.onnx.sessions import RUNTIME_ERRORS, TEMPERATURE, Weights, open_session
from diin_tf.inference.backend import Backend, GraphInputs, NetworkTools
from diin_tf.runs.packed_weights import unpack_weights
from diin_tf.runs.record import reading
from diin_tf.runs.stored_model import StoredModel

if TYPE_CHECKING:
    from diin_tf.export.onnx.writing import Graph
    from keras_models import PairClassifier

_CACHE_VERSION = 3  # raise it when `write_model` changes, so that cached models are made again


class PackedBackend(Backend):
    kind = "a ready model"

    def __init__(
        self, stored: StoredModel, featuriser: Featuriser, data_dir: Path, eager: bool
    ) -> None:
        self._stored, self._featuriser, self._data_dir = stored, featuriser, data_dir
        with reading(stored.graph_path):
            self._graph = stored.graph_path.read_bytes()
        self._onnx = OnnxBackend(self._session(), stored, featuriser)
        self._keras: Backend | None = None
        self._first_sums: list[int] = []  # of the network's weights, when it was handed out
        self._opening = threading.Lock()

    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        return (self._changed() or self._onnx).logits(pairs, features)

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        return (self._changed() or self._onnx).word_statistics(words)

    def weight_bytes(self) -> Iterable[bytes]:
        if changed := self._changed():
            return changed.weight_bytes()
        return [self._stored.packed_weights_path.read_bytes()]

    def network(self) -> "PairClassifier":
        keras = self._with_keras("network")
        self._first_sums = self._first_sums or list(map(zlib.crc32, keras.weight_bytes()))
        return keras.network()

    def network_tools(self, purpose: str) -> NetworkTools:
        return self._with_keras(purpose).network_tools(purpose)

    def tensorflow_inputs(self, purpose: str) -> GraphInputs:
        with needing_full_install(purpose):
            from diin_tf.backends.tensorflow_inputs import TensorFlowInputs
        return TensorFlowInputs(self._featuriser)

    def export(self, folder: Path, format: str, int8: bool) -> None:
        if format != "onnx" or self._changed():
            super().export(folder, format, int8)
            return
        check_export(folder, format, int8)
        self._writable().write_export(self._stored, folder, int8)

    def _changed(self) -> Backend | None:
        """The Keras backend, if the caller has changed its weights. This reads them all."""
        if not (self._keras and self._first_sums):
            return None
        sums = map(zlib.crc32, self._keras.weight_bytes())
        return None if all(map(eq, sums, self._first_sums)) else self._keras

    def _with_keras(self, purpose: str) -> Backend:
        with self._opening, needing_full_install(purpose):
            from diin_tf.backends import keras

            self._keras = self._keras or keras.open_backend(
                self._stored, self._featuriser, self._data_dir, eager=False
            )
            return self._keras

    def _weights(self) -> Weights:
        stored = self._stored
        with reading(stored.packed_weights_path):
            own = unpack_weights(stored.packed_weights_path)
        own[TEMPERATURE] = np.array(stored.record.temperature, np.float32)
        return {**self._featuriser.pretrained_weights(stored.settings.labels), **own}

    def _session(self) -> ort.InferenceSession:
        stored, record = self._stored, self._stored.record
        try:
            if not record.int8:
                return open_session(self._graph, self._weights(), may_use_gpu=True)
            with reading(stored.packed_weights_path):
                digest = key_of(*map(file_digest, (stored.graph_path, stored.packed_weights_path)))
            key = key_of(digest, record.model_dump(), _CACHE_VERSION)
            return cached_session(self._data_dir / "cache" / f"model-{key}.onnx", self._write)
        except RUNTIME_ERRORS as error:
            raise UserError(f"{stored.path} is damaged: {error}") from error

    def _writable(self) -> "Graph":
        from diin_tf.export.onnx.writing import Graph  # predicting need not wait for `onnx`

        return Graph(self._graph, self._weights(), self._featuriser)

    def _write(self, path: Path) -> None:
        graph = self._writable()
        log.info(f"Preparing {self._stored.name} for its first use")
        graph.write_model(path, int8=True)


open_backend = PackedBackend
