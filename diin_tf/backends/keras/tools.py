"""What needs a model's Keras network, beyond its logits."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import keras
import numpy as np
import tensorflow as tf

from diin_data.featurisers import Arrays, Featuriser
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair, in_blocks
from diin_tf.engine.micro_batches import Batch, MicroBatching
from diin_tf.errors import UserError
from diin_tf.export.folder import check_export
from diin_tf.export.saved_model import export_model
from diin_tf.inference.calibration import softmax
from diin_tf.inference.results import prediction
from diin_tf.runs.stored_model import StoredModel
from keras_models import PairClassifier

if TYPE_CHECKING:
    from diin_tf.backends.keras.explanation import Explanation

_FIT_LEARNING_RATE = 1e-4
_ENCODED_AT_ONCE = 256


@dataclass(frozen=True)
class NetworkTools:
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
        from diin_tf.backends.keras.explanation import explain  # Matplotlib is slow to import

        if self.featuriser.hypothesis_only:
            raise UserError("this run hides the premise, so it has no pairs of words to explain")
        features = self.featuriser([pair])
        inputs, stored = self.inputs(features), self.stored
        probabilities = softmax(self.model(inputs).numpy(), stored.record.temperature)[0]
        answer = prediction(stored.settings.labels, probabilities)
        tokens = self.featuriser.positions(pair)
        return explain(self.model, inputs, tokens, answer, bool(features["cropped"][0]))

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
