"""Builds a model from settings, and opens a stored one."""

import zipfile

import keras

import keras_models
from diin_tf.errors import UserError
from diin_tf.experiments.settings import Settings
from diin_tf.runs.folder import RunFolder
from keras_models import PairClassifier
from preprocessing.features import Featuriser

_POLICIES = {"float32": "float32", "bfloat16": "mixed_bfloat16"}


def build_model(settings: Settings, featuriser: Featuriser, word_width: int) -> PairClassifier:
    keras.utils.set_random_seed(settings.seed)
    try:
        return getattr(keras_models, settings.model)(
            classes=len(settings.labels),
            word_width=word_width,
            train_words=settings.train_words,
            keep_rate=settings.keep_rate,
            keep_decay=settings.keep_decay,
            keep_decay_steps=settings.keep_decay_steps,
            dtype=_POLICIES[settings.precision],
            **featuriser.sizes,
            **settings.network(),
        )
    except ValueError as error:
        # Keras wraps the message of an error inside a layer in a long report, in bold.
        cause = str(error).split("\x1b[1m")[-1].split("\x1b[0m")[0]
        raise UserError(f"these settings give no model: {cause}") from error


def load_best_model(run: RunFolder) -> PairClassifier:
    """In float32, however it was trained."""
    path = run.best_model_path
    if not path.is_file():
        raise UserError(f"{run.path} has no model yet: one is kept at the first evaluation")
    try:
        model = keras.saving.load_model(path, compile=False)
    except (ValueError, OSError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is damaged: {str(error).splitlines()[0]}") from error
    if model.compute_dtype == "float32":
        return model
    in_float32 = type(model).from_config(model.get_config() | {"dtype": "float32"})
    in_float32.set_weights(model.get_weights())
    return in_float32
