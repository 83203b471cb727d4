"""A predictor that holds a run's Keras model."""

import os
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras
import numpy as np
import tensorflow as tf

from diin_tf.engine.devices import Cluster
from diin_tf.engine.micro_batches import Batch, MicroBatching
from diin_tf.errors import UserError
from diin_tf.inference.tensorflow_predictor import TensorFlowPredictor
from diin_tf.runs.folder import PRETRAINED_FOLDER, RunFolder
from diin_tf.runs.models import load_best_model
from preprocessing.featurisers import Arrays, Featuriser
from preprocessing.reading.columns import SENTENCES
from preprocessing.reading.pairs import Pair, in_blocks

if TYPE_CHECKING:
    from diin_tf.inference.explanation import Explanation

_FIT_LEARNING_RATE = 1e-4
_ENCODED_AT_ONCE = 256


class RunPredictor(TensorFlowPredictor):
    """With `eager`, nothing is traced: the first answer comes sooner, and later ones slower."""

    def __init__(self, run: RunFolder, featuriser: Featuriser, eager: bool = False) -> None:
        super().__init__(run.settings.for_inference(), featuriser)
        self.run, self.eager = run, eager
        if run.path == PRETRAINED_FOLDER:
            self.long_premise = "split"
        self.model = load_best_model(run, featuriser)
        cluster = Cluster()
        self._batching = MicroBatching.choose(featuriser.inputs, self.settings, cluster.on_gpu)
        self._on_gpu = cluster.on_gpu
        self.model.choose_kernels(self._on_gpu, xla=False)
        self._classify = cluster.classifier(self.model, self._batching)
        self._tracing = threading.Lock()
        self._is_traced = False

    def probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        if self.eager:
            return tf.nn.softmax(self.model(self.inputs(features))).numpy()
        with self._tracing:
            if not self._is_traced:
                self._classify([self.featuriser([])])
                self._is_traced = True
        return self._classify([features])[0]

    def inputs(self, features: Arrays) -> Batch:
        """The network's inputs as one micro-batch."""
        tensors = tf.nest.map_structure(tf.constant, self._batching.convert(features))
        return self._batching.cropped(tensors)

    def weight_bytes(self) -> Iterable[bytes]:
        return (weight.numpy().tobytes() for weight in self.model.weights)

    def word_vectors(self, ids: Sequence[int]) -> np.ndarray | None:
        table = self.model.word_table
        return None if table is None else tf.gather(table.embeddings.value, ids).numpy()

    @property
    def network(self) -> Any:
        if not self.model.compiled:
            self.model.compile(
                keras.optimizers.Adam(_FIT_LEARNING_RATE),
                keras.losses.SparseCategoricalCrossentropy(from_logits=True),
                metrics=["accuracy"],
                jit_compile=False,  # each batch has its own shape
            )
        return self.model

    def explain(self, premise: str, hypothesis: str) -> "Explanation":
        from diin_tf.inference.explanation import explain

        pair = Pair.of_text(premise, hypothesis)
        return explain(self, self.with_evidence(pair) if self.long_premise == "split" else pair)

    def encode(self, sentences: Iterable[str], side: str = "premise") -> np.ndarray:
        if side not in SENTENCES:
            raise UserError(f"side is premise or hypothesis, not {side!r}")
        if isinstance(sentences, str):
            raise UserError("expected a list of sentences, not one string")
        index = SENTENCES.index("hypothesis" if self.settings.hypothesis_only else side)

        def vectors(pairs: list[Pair]) -> np.ndarray:
            sentence = self.model.sentences(self.inputs(self.featuriser(pairs)))[index]
            if (encoded := self.model.sentence_vectors(sentence, index)) is None:
                raise UserError(f"{self.settings.model} does not encode a sentence on its own")
            return encoded.numpy()

        nothing = vectors([Pair.of_text("", "")])[:0]
        blocks = in_blocks((Pair.of_text(text, text) for text in sentences), _ENCODED_AT_ONCE)
        return np.concatenate([nothing, *map(vectors, blocks)])

    def export(self, folder: str | Path) -> None:
        from diin_tf.export.saved_model import export_model

        try:
            export_model(self.model, self.featuriser, self.run, Path(os.path.expanduser(folder)))
        finally:  # an export is traced with a CPU's kernels
            self.model.choose_kernels(self._on_gpu, xla=False)
