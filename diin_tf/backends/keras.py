"""Runs a stored model's Keras network."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import keras
import numpy as np
import tensorflow as tf

from diin_data.featurisers import Arrays, Featuriser
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair, in_blocks
from diin_tf.backends.tensorflow_inputs import TensorFlowInputs
from diin_tf.checking.relevance import WordStatistics, word_statistics
from diin_tf.engine.devices import Cluster
from diin_tf.engine.micro_batches import Batch, MicroBatching
from diin_tf.errors import UserError
from diin_tf.export.folder import check_export
from diin_tf.export.saved_model import export_model
from diin_tf.inference.backend import Backend, NetworkTools
from diin_tf.inference.calibration import softmax
from diin_tf.inference.results import prediction
from diin_tf.runs.models import load_best_model
from diin_tf.runs.stored_model import StoredModel
from keras_models import PairClassifier

if TYPE_CHECKING:
    from diin_tf.inference.explanation import Explanation

_FIT_LEARNING_RATE = 1e-4
_ENCODED_AT_ONCE = 256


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
        self._tools = _Tools(model, stored, featuriser, batching, cluster.on_gpu)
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


@dataclass(frozen=True)
class _Tools:
    """What needs the network, beyond its logits."""

    model: PairClassifier
    stored: StoredModel
    featuriser: Featuriser
    batching: MicroBatching
    on_gpu: bool

    def inputs(self, features: Arrays) -> Batch:
        """The network's inputs as one micro-batch."""
        tensors = tf.nest.map_structure(tf.constant, self.batching.convert(features))
        return self.batching.cropped(tensors)

    def compiled(self) -> PairClassifier:
        if not self.model.compiled:
            self.model.compile(
                keras.optimizers.Adam(_FIT_LEARNING_RATE),
                keras.losses.SparseCategoricalCrossentropy(from_logits=True),
                metrics=["accuracy"],
                jit_compile=False,  # each batch has its own shape
            )
        return self.model

    def explain(self, pair: Pair) -> "Explanation":
        from diin_tf.inference.explanation import Explanation  # Matplotlib is slow to import

        if self.featuriser.hypothesis_only:
            raise UserError("this run hides the premise, so it has no pairs of words to explain")
        features = self.featuriser([pair])
        inputs, stored = self.inputs(features), self.stored
        probabilities = softmax(self.model(inputs).numpy(), stored.record.temperature)[0]
        maps = {name: m[0].numpy() for name, m in self.model.explain(inputs, _gradient).items()}
        if not maps:
            raise UserError("this model scores no pairs of words to explain; DIIN and ESIM do")
        tokens = self.featuriser.positions(pair)
        if not all(tokens.values()):
            raise UserError("an explanation needs two sentences that are not empty")
        sizes = {side: len(words) for side, words in tokens.items()}
        grid = np.s_[: sizes["premise"], : sizes["hypothesis"]]
        return Explanation(
            **prediction(stored.settings.labels, probabilities),
            cropped=bool(features["cropped"][0]),
            tokens=tokens,
            scores=maps.pop("interaction")[grid],
            alignment=maps.pop("alignment")[grid] if "alignment" in maps else None,
            attention={side: m[: sizes[side], : sizes[side]] for side, m in maps.items()},
        )

    def encode(self, sentences: Iterable[str], side: str) -> np.ndarray:
        if side not in SENTENCES:
            raise UserError(f"side is premise or hypothesis, not {side!r}")
        if isinstance(sentences, str):
            raise UserError("expected a list of sentences, not one string")
        index = SENTENCES.index("hypothesis" if self.featuriser.hypothesis_only else side)

        def vectors(pairs: list[Pair]) -> np.ndarray:
            sentence = self.model.sentences(self.inputs(self.featuriser(pairs)))[index]
            if (encoded := self.model.sentence_vectors(sentence, index)) is None:
                name = type(self.model).__name__
                raise UserError(f"{name} does not encode a sentence on its own")
            return encoded.numpy()

        nothing = vectors([Pair.of_text("", "")])[:0]
        blocks = in_blocks((Pair.of_text(text, text) for text in sentences), _ENCODED_AT_ONCE)
        return np.concatenate([nothing, *map(vectors, blocks)])

    def export(self, folder: Path, format: str, int8: bool) -> None:
        check_export(folder, format, int8)
        if format == "onnx":
            from diin_tf.export.onnx.converting import converted

            graph = converted(self.model, self.featuriser, self.stored.record.temperature)
            graph.write_export(self.stored, folder, int8)
            return
        try:
            export_model(self.model, self.featuriser, self.stored, folder)
        finally:  # an export is traced with a CPU's kernels
            self.model.choose_kernels(self.on_gpu, xla=False)


def _gradient(function: Callable[[tf.Tensor], tf.Tensor], x: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tf.convert_to_tensor(tape.gradient(y, x))


open_backend = KerasBackend
