"""Writes a run's best model as a SavedModel that needs nothing of this project."""

import tempfile
from pathlib import Path

import tensorflow as tf

from diin_tf.engine.devices import grouping_for
from diin_tf.engine.groups import grouped_logits
from diin_tf.errors import UserError
from diin_tf.export import serving
from diin_tf.runs.folder import FORMAT_VERSION, RunFolder, write_json
from diin_tf.runs.models import load_best_model
from diin_tf.training.job import features_of


def export(run: RunFolder, folder: Path) -> None:
    settings, vocabulary = run.settings.for_inference(), run.vocabulary()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder")
    features, model = features_of(settings), load_best_model(run)
    logits = grouped_logits(model, grouping_for(settings, on_gpu=False))

    root = tf.Module()
    root.model_weights = [weight.value for weight in model.weights]
    root.featuriser = serving.GraphFeaturiser(features, vocabulary)

    @tf.function(autograph=False)
    def serve(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        probabilities = tf.nn.softmax(logits(root.featuriser(inputs)))
        label = tf.gather(settings.labels, tf.argmax(probabilities, axis=1))
        return {"probabilities": probabilities, "label": label}

    function = serve.get_concrete_function(**serving.signature(features))
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    # A server that watches the folder must never see half an export.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
        partial = Path(scratch, "export")
        tf.saved_model.save(root, str(partial), {"serving_default": function})
        described = {key: run.record[key] for key in ("experiment", "model", "settings")}
        write_json(partial / serving.RECORD, {"format_version": FORMAT_VERSION, **described})
        vocabulary.save(partial / serving.VOCABULARY)
        partial.replace(folder)
