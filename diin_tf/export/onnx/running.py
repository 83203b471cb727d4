"""Runs featurised pairs through a session: in groups of like length, one group on each core."""

from concurrent.futures import ThreadPoolExecutor
from threading import get_ident

import numpy as np
import onnxruntime as ort

from diin_data.featurisers import Arrays, Featuriser
from diin_data.reading.pairs import Pair
from diin_tf.engine.process import cores
from diin_tf.export.onnx.sessions import GPU, INEXACT_BATCHES, LOGITS, WORD_IDS, WORD_VECTORS
from diin_tf.inference.calibration import softmax

_USUAL_TOKENS = 24  # of a pair

TOLERANCE = 1e-4  # of a probability
INT8_TOLERANCE = 0.25  # rounding moves a close call by a tenth or so
# Each step of a conversion must keep its answers to these.
PROBES = [
    Pair.of_text("A man in a red shirt is playing a guitar on a stage.", "A woman sleeps."),
    Pair.of_text("Dogs run.", "Two dogs are not running through the park in 2018."),
    Pair.of_text("The old ferry leaves at noon, " * 50, "A ferry leaves."),
    Pair.of_text("", "Yes"),
]
_GPU_TOKENS = 8192  # in a group


class Runner:
    """`group_size` is in pairs of the usual length. A group of longer pairs has fewer."""

    def __init__(
        self,
        session: ort.InferenceSession,
        featuriser: Featuriser,
        group_size: int = 16,
        int8: bool = False,
    ) -> None:
        self._session, self._featuriser = session, featuriser
        self._on_gpu, self._names = GPU in session.get_providers(), list(featuriser.inputs)
        self._group_tokens = _GPU_TOKENS if self._on_gpu else group_size * _USUAL_TOKENS
        # Where the batch changes the last bit of a sum, rounding to int8 would magnify that.
        self._one_by_one = int8 and INEXACT_BATCHES in session.get_modelmeta().custom_metadata_map
        self.has_words = WORD_IDS in (spec.name for spec in session.get_inputs())
        self._no_words = {WORD_IDS: np.zeros(0, np.int32)} if self.has_words else {}
        self._callers: set[int] = set()

    def logits(self, features: Arrays) -> np.ndarray:
        """Threads that call at once share the cores, since fewer and larger groups cost less."""
        if self._on_gpu:
            return self._logits(features, 1)
        self._callers.add(get_ident())
        try:
            return self._logits(features, max(cores() // len(self._callers), 1))
        finally:
            self._callers.discard(get_ident())

    def _logits(self, features: Arrays, threads: int) -> np.ndarray:
        def run(rows: np.ndarray) -> np.ndarray:
            group = {name: features[name][rows] for name in self._names}
            inputs = self._featuriser.exported_inputs(group) | self._no_words
            return self._session.run([LOGITS], inputs)[0]

        lengths = features["premise_length"] + features["hypothesis_length"] + 1
        groups = self._groups(lengths, threads)
        if len(groups) == 1 or self._on_gpu:
            answers = list(map(run, groups))
        else:
            # A pool for each call: one that lived on would hang in a forked process.
            with ThreadPoolExecutor(cores()) as pool:
                answers = list(pool.map(run, groups))
        return np.concatenate(answers)[np.argsort(np.concatenate(groups))]

    def word_vectors(self, ids: list[int]) -> np.ndarray:
        inputs = self._featuriser.exported_inputs(self._featuriser([Pair.of_text("", "")]))
        return self._session.run([WORD_VECTORS], inputs | {WORD_IDS: np.array(ids, np.int32)})[0]

    def _groups(self, lengths: np.ndarray, threads: int) -> list[np.ndarray]:
        """The longest first, with equal shares of the tokens."""
        order = np.argsort(-lengths, kind="stable")
        if self._one_by_one:
            return list(order[:, None])
        ends = np.cumsum(lengths[order])
        # A multiple of the threads, so that all finish together.
        count = threads * np.ceil(ends[-1] / (self._group_tokens * threads))
        numbers = (ends - lengths[order] / 2) * count // ends[-1]
        return np.split(order, np.flatnonzero(np.diff(numbers)) + 1)


def probed(session: ort.InferenceSession, featuriser: Featuriser) -> np.ndarray:
    return softmax(Runner(session, featuriser).logits(featuriser(PROBES)))
