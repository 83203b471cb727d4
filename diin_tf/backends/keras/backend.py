import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from diin_data.featurisers import Arrays, Featuriser
from diin_data.reading.pairs import Pair
from diin_tf.backends.keras.tools import NetworkTools
from diin_tf.backends.tensorflow_inputs import TensorFlowInputs
from diin_tf.checking.relevance import WordStatistics, word_statistics
from diin_tf.engine.devices import Cluster
from diin_tf.engine.micro_batches import MicroBatching
from diin_tf.inference.backend import Backend
from diin_tf.runs.models import load_best_model
from diin_tf.runs.stored_model import StoredModel


class KerasBackend(Backend):
    """With `eager`, nothing is traced: the first answer comes sooner, and later ones slower."""

    kind = "a run"

    def __init__(
        self, stored: StoredModel, featuriser: Featuriser, data_dir: Path, eager: bool
    ) -> None:
        self._model = model = load_best_model(stored, featuriser)
        self._featuriser, self._eager = featuriser, eager
        cluster = Cluster()
        batching = MicroBatching.for_prediction(featuriser.inputs, stored.settings, cluster.on_gpu)
        model.choose_kernels(cluster.on_gpu, xla=False)
        self.block_size = batching.window
        self._tools = NetworkTools(model, stored, featuriser, batching, cluster.on_gpu)
        self._classify = cluster.classifier(model, batching)
        self._tracing, self._is_traced = threading.Lock(), False

    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        if self._eager:
            return self._model(self._tools.inputs(features)).numpy()
        with self._tracing:
            if not self._is_traced:
                self._classify([self._featuriser([])])
                self._is_traced = True
        return self._classify([features])[0]

    def weight_bytes(self) -> Iterable[bytes]:
        return (weight.numpy().tobytes() for weight in self._model.weights)

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        if self._model.word_table is None:
            return WordStatistics()
        table, vocabulary = self._model.word_table.embeddings.value, self._featuriser.vocabulary
        return word_statistics(vocabulary, lambda ids: tf.gather(table, ids).numpy(), words)

    def network_tools(self, purpose: str) -> NetworkTools:
        return self._tools

    def tensorflow_inputs(self, purpose: str) -> TensorFlowInputs:
        return TensorFlowInputs(self._featuriser)
