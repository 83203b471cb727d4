"""Where each model drops, and that training gives every pair a mask of its own."""

import keras
import numpy as np
import pytest
from keras import ops

from benchmarks.samples import narrow, random_batch
from diin_tf.engine.devices import Cluster
from diin_tf.engine.step import TrainingStep
from diin_tf.experiments import find
from diin_tf.runs.models import build_model
from keras_models import PairClassifier
from tests.helpers import batching_for

WORDS, CHARACTERS, TOKENS = (2, 12, 5), (2, 12, 16, 8), (2 * 12, 57)


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        # For each sentence its two embeddings and the fuse gate's six inputs; the grid; the maps.
        ("diin", [WORDS, CHARACTERS, *[TOKENS] * 6] * 2 + [(2, 12, 12, 57), (2, 4)]),
        # For each sentence its GRU layers' outputs; then the dense layers.
        ("gru-single-dropout", [(2, 8)] * (2 + 3)),
        ("gru-double-dropout", [(12, 2, 8), (2, 8)] * 2 + [(2, 8)] * 2),
        ("gru-double", []),
        # Each sentence's encoding and LSTM states; the classifier's input.
        ("cafe", [(2, 12, 8)] * 4 + [(2, 8)]),
    ],
)
def test_dropout_stands_where_the_original_has_it(name, shapes, monkeypatch):
    settings = find(name).settings.changed(dict(word.split("=") for word in narrow(name)))
    model, drawn, uniform = (
        build_model(settings, settings.featuriser(), 5),
        [],
        keras.random.uniform,
    )
    monkeypatch.setattr(
        keras.random, "uniform", lambda shape, **kw: (drawn.append(shape), uniform(shape, **kw))[1]
    )
    batch = random_batch(model, [(3, 4), (5, 2)], np.random.default_rng(0))
    model(batch)
    assert drawn == []
    model(batch, training=True)
    assert drawn == shapes


class MaskProbe(PairClassifier):
    """A row of its kernel moves only if some pair's mask keeps that input."""

    def __init__(self, **kwargs):
        super().__init__(length=3, tag_count=1, **kwargs)
        self.classifier = keras.layers.Dense(self.classes, kernel_initializer="zeros")
        self.build()

    def classify(self, premise, hypothesis, noise):
        return self.classifier(
            self.drop(ops.ones((ops.shape(premise["length"])[0], 20_000)), noise)
        )


def test_each_replica_micro_batch_and_step_has_its_own_mask_at_the_steps_keep_rate():
    cluster = Cluster.find()
    with cluster.strategy.scope():
        model = MaskProbe(keep_rate=0.5, keep_decay=0.5, keep_decay_steps=1000)
    settings = find("gru-single").settings.changed(
        {"optimizer": "sgd", "learning_rate": 1e-9, "group_size": 1}
    )
    step = TrainingStep(model, settings, cluster, batching_for(model, settings))
    share = random_batch(model, [(1, 1)] * 2, np.random.default_rng(0)) | {"label": np.zeros(2)}

    def never_kept(*steps):
        model.set_weights([np.zeros_like(weight) for weight in model.get_weights()])
        for number in steps:
            step([share, share], number)
        return np.mean(model.classifier.kernel.numpy()[:, 0] == 0)

    assert never_kept(0) == pytest.approx(0.5**4, abs=0.01)
    assert never_kept(1000) == pytest.approx(0.75**4, abs=0.01)
    assert never_kept(1000, 1001) == pytest.approx(0.75**8, abs=0.01)
