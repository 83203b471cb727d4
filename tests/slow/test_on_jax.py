"""A job goes to JAX and comes back as a run, which has learnt what `diin train` would."""

import os
import subprocess
import sys

import numpy as np

import diin_tf
from benchmarks.paths import ROOT
from benchmarks.tiny_encoders import write_encoder
from diin_data.reading.labels import NOT_ENTAILED
from diin_data.reading.pairs import Pair, Sentence
from diin_tf.experiments import find
from diin_tf.inference.calibration import softmax
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.models import load_best_model
from diin_tf.runs.packing import pack_run
from keras_models.structure import stored_weights
from recipes.on_jax import packing
from recipes.on_jax.files import Trained

ROWS = [
    ("the man sleeps", "a man sleeps", "entailment", 0),
    ("the dog is not a man", "the dog is a man", "contradiction", 2),
    ("the man sleeps", "a dog", "neutral", 1),
    ("a dog", "the man is not a dog", "not_entailment", NOT_ENTAILED),
]
THERE = """
import sys; sys.modules["tensorflow"] = None
from pathlib import Path
import numpy as np
from recipes.on_jax.files import Part
from recipes.on_jax.training import Trainer
job = Path(sys.argv[1])
trainer, part = Trainer(job, [16], policy="float32"), Part.load(job, "rows")
trainer.train({"rows": part}, {"rows": 2}, learning_rate=0.1)  # must leave no trace
trained = trainer.train({"rows": part}, {"rows": 1})
trained.save(job / "trained")
np.save(job / "logits", trainer.logits(part, trained))
"""


def test_a_trial_under_jax_gives_the_run_that_tensorflow_trains(tmp_path):
    job, experiment = tmp_path / "job", find("ready-large")
    changes = {"encoder_name": str(write_encoder(tmp_path / "encoder", "deberta")), "length": 12}
    changes |= {"batch_size": 4, "max_epochs": 3, "anneal_epochs": 3, "learning_rate": 0.01}
    changes |= {"precision": "float32", "onednn": False, "calibrate": False, "adapter_rank": 0}
    changes |= {"long_premise": "crop", "later_wins_ties": True}
    settings = experiment.settings.changed(changes)
    pairs = [Pair(Sentence(p), Sentence(h), label) for p, h, _, label in ROWS]
    part = packing.tokenised(pairs, settings.featuriser())
    part.save(job, "rows")
    packing.pack_model(job, settings)
    packing.pack_checkpoint(job, settings, [part])
    quick = os.environ | {"KERAS_BACKEND": "jax", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    subprocess.run([sys.executable, "-c", THERE, job], cwd=ROOT, env=quick, check=True)

    run = packing.unpack(Trained.load(job / "trained"), experiment, settings, tmp_path / "run")
    answers = diin_tf.load(run.path).predict([row[:2] for row in ROWS])
    found = [list(answer["probabilities"].values()) for answer in answers]
    np.testing.assert_allclose(found, softmax(np.load(job / "logits.npy")), atol=5e-3)
    pack_run(run, RunFolder(tmp_path / "packed"))

    rows = [{"premise": p, "hypothesis": h, "label": label} for p, h, label, _ in ROWS]
    tied = [rows[0] | {"label": label} for label in settings.labels]  # so the last step is best
    own = RunFolder(tmp_path / "own")
    diin_tf.train(experiment.name, train=rows, dev=tied, run_dir=own.path, settings=changes)
    ours, theirs = (stored_weights(load_best_model(r, r.featuriser())) for r in (run, own))
    for path in ("classifier/kernel", "embedders/pieces/encoder/blocks/0/widen/kernel"):
        np.testing.assert_allclose(ours[path], theirs[path], atol=1e-3)
