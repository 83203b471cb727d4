"""Runs a ready model: through ONNX Runtime, until its Keras network is handed out.

Its folder holds the packed weights, and an ONNX graph that only names them.
"""

import threading
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from diin_data.encoders.checkpoint import file_digest
from diin_data.errors import needing_full_install
from diin_data.featurisers import Arrays, Featuriser
from diin_data.files import cached, key_of
from diin_data.progress import log
from diin_data.reading.pairs import Pair
from diin_tf.backends.onnx import OnnxBackend
from diin_tf.checking.relevance import WordStatistics
from diin_tf.errors import UserError
from diin_tf.export.folder import check_export
from diin_tf.export.onnx.sessions import RUNTIME_ERRORS, TEMPERATURE, Weights, open_session
from diin_tf.inference.backend import Backend
from diin_tf.runs.packed_weights import unpack_weights
from diin_tf.runs.record import reading
from diin_tf.runs.stored_model import StoredModel

_CHUNK = 1 << 20
_CACHE_VERSION = 2  # raise it when `write_model` changes, so that cached models are made again


class PackedBackend(Backend):
    kind = "a ready model"

    def __init__(
        self, stored: StoredModel, featuriser: Featuriser, data_dir: Path, eager: bool
    ) -> None:
        self._stored, self._featuriser, self._data_dir = stored, featuriser, data_dir
        with reading(stored.graph_path):
            self._graph = stored.graph_path.read_bytes()
        self._answering: Backend = OnnxBackend(self._session(), stored, featuriser)
        self._keras: Backend | None = None
        self._first_digest: list[int] = []
        self._opening = threading.Lock()

    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        return self._answering.logits(pairs, features)

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        return self._answering.word_statistics(words)

    def weight_bytes(self) -> Iterable[bytes]:
        if self._answering is self._keras and self._network_digest() != self._first_digest:
            return self._answering.weight_bytes()
        return [self._stored.packed_weights_path.read_bytes()]

    def network(self) -> Any:
        self._answering = self._with_keras("network")  # the caller may change the weights
        self._first_digest = self._first_digest or self._network_digest()
        return self._answering.network()

    def network_tools(self, purpose: str) -> Any:
        return self._with_keras(purpose).network_tools(purpose)

    def tensorflow_inputs(self, purpose: str) -> Any:
        with needing_full_install(purpose):
            from diin_tf.backends.tensorflow_inputs import TensorFlowInputs
        return TensorFlowInputs(self._featuriser)

    def export(self, folder: Path, format: str, int8: bool) -> None:
        from diin_tf.export.onnx.writing import write_export

        check_export(folder, format, int8)
        if format == "onnx" and self._answering is not self._keras:
            write_export(self._graph, self._weights(), self._stored, self._featuriser, folder, int8)
        else:
            super().export(folder, format, int8)

    def _with_keras(self, purpose: str) -> Backend:
        with self._opening, needing_full_install(purpose):
            from diin_tf.backends import keras

            self._keras = self._keras or keras.open_backend(
                self._stored, self._featuriser, self._data_dir, eager=False
            )
            return self._keras

    def _network_digest(self) -> list[int]:
        return list(map(zlib.crc32, self._answering.weight_bytes()))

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
            return cached(self._data_dir / "cache" / f"model-{key}.onnx", self._write, _read)
        except RUNTIME_ERRORS as error:
            raise UserError(f"{stored.path} is damaged: {error}") from error

    def _write(self, path: Path) -> None:
        from diin_tf.export.onnx.writing import write_model

        weights = self._weights()
        log.info(f"Preparing {self._stored.name} for its first use")
        write_model(self._graph, weights, int8=True, path=path)
        with path.open("ab") as file:
            file.write(_seal(path, path.stat().st_size))


def _read(path: Path) -> ort.InferenceSession:
    size = path.stat().st_size - len(_seal(path, 0))
    with path.open("rb") as file:
        file.seek(size)
        if file.read() != _seal(path, size):
            raise ValueError(f"{path} is damaged")
    return open_session(path)


def _seal(path: Path, size: int) -> bytes:
    """The checksum of the file's first bytes, as a model's `doc_string`, which may come last."""
    checksum = 0
    with path.open("rb") as file:
        for start in range(0, size, _CHUNK):
            checksum = zlib.crc32(file.read(min(_CHUNK, size - start)), checksum)
    return b"\x32\x08%08x" % checksum  # protobuf's field 6, with 8 bytes


open_backend = PackedBackend
