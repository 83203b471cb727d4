"""Models that need no training and no TensorFlow, for tests of what surrounds a model."""

import numpy as np

from diin_data.featurisers.words import TreebankFeaturiser
from diin_data.reading.labels import NLI_LABELS
from diin_data.text.words import FUNCTION_WORDS
from diin_tf.checking.terms import terms
from diin_tf.inference.backend import Backend
from diin_tf.inference.predictor import Predictor


class Overlap(Backend):
    """Entailed if the premise has all the words. Otherwise it says contradiction, as SNLI would."""

    kind = "a fake"

    def __init__(self, featuriser, labels):
        self.featuriser, self.labels, self.seen, self.indexed = featuriser, labels, [], []

    def logits(self, pairs, features):
        texts = [(p.premise.text, p.hypothesis.text) for p in map(self.featuriser.visible, pairs)]
        self.seen += texts
        logits = np.zeros((len(pairs), len(self.labels)), np.float32)
        for row, pair in zip(logits, texts, strict=True):
            premise, hypothesis = (set(terms(t)[: self.featuriser.length]) for t in pair)
            row[-1 if hypothesis - premise - FUNCTION_WORDS else 0] = 4
        return logits

    def word_statistics(self, words):
        self.indexed += words
        return super().word_statistics(words)

    def weight_bytes(self):
        return []


class Words(TreebankFeaturiser):
    def is_mostly_unknown(self, pair):
        return False


def overlap_model(labels=NLI_LABELS, length=40, clean_text=True, **fields):
    featuriser = Words(length=length, clean_text=clean_text)
    backend = Overlap(featuriser, labels)
    return Predictor(
        name="overlap", labels=labels, featuriser=featuriser, backend=backend, **fields
    )
