"""What run folders and exports share: settings, a featuriser and a TensorFlow model."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from diin_tf.engine.micro_batches import MicroBatching
from diin_tf.experiments.settings import Settings
from diin_tf.export.graph_featurisers import graph_class
from diin_tf.inference.dataset import keras_dataset
from diin_tf.inference.digests import model_digest
from diin_tf.inference.evidence import with_evidence
from diin_tf.inference.predictor import Pairs, Predictor
from preprocessing.featurisers import Arrays, Featuriser
from preprocessing.reading.pairs import Pair


class TensorFlowPredictor(Predictor):
    featurises_ahead = True

    def __init__(self, settings: Settings, featuriser: Featuriser) -> None:
        self.settings, self.featuriser = settings, featuriser
        self.labels, self.length = settings.labels, settings.length
        self.drops_unknown_words = settings.drop_unknown
        self.block_size = MicroBatching.choose(featuriser.inputs, settings, on_gpu=False).window

    @abstractmethod
    def weight_bytes(self) -> Iterable[bytes]:
        """The present weights, in a fixed order."""

    @abstractmethod
    def word_vectors(self, ids: Sequence[int]) -> np.ndarray | None:
        """These rows of the word table, if there is one."""

    @property
    def digest(self) -> str:
        inputs = self.featuriser.identity, self.featuriser.vocabulary.digest
        return model_digest(self.weight_bytes(), self.labels, self.settings.model, inputs)

    def featurise(self, pairs: list[Pair]) -> Arrays:
        return self.featuriser(pairs)

    def with_evidence(self, pair: Pair) -> Pair:
        return with_evidence(pair, self.featuriser, self.word_vectors)

    def request(self, pairs: Pairs, **reading: Any) -> dict[str, list[Any]]:
        read = list(self._unlabelled(pairs, reading))
        return graph_class(self.featuriser).request(self.featuriser, read)

    def dataset(self, pairs: Pairs, batch_size: int = 32, **reading: Any) -> Any:
        return keras_dataset(self.read(pairs, reading), self.featuriser, batch_size)
