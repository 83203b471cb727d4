"""Builds a model from settings, and opens a stored one."""

import json
import random
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import keras
import numpy as np

import keras_models
from diin_tf.errors import UserError
from diin_tf.experiments import USER_MODELS
from diin_tf.experiments.settings import Settings
from diin_tf.runs.folder import RunFolder, foreign_vocabulary_error
from diin_tf.runs.packed_weights import unpack_weights
from diin_tf.runs.record import reading
from keras_models import PairClassifier
from preprocessing.featurisers import Featuriser

_POLICIES = {"float32": "float32", "bfloat16": "mixed_bfloat16"}
_GLOBAL_SEEDS = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Keras draws first weights from the process's generators. The caller's state is put back."""
    with _GLOBAL_SEEDS:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        keras.utils.set_random_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def build_model(settings: Settings, featuriser: Featuriser, word_width: int) -> PairClassifier:
    model_class = USER_MODELS.get(settings.model) or getattr(keras_models, settings.model)
    with seeded(settings.seed), _plain_errors():
        model = model_class(
            classes=len(settings.labels),
            word_width=word_width,
            train_words=settings.train_words,
            freeze_given_words=settings.freeze_given_words,
            keep_rate=settings.keep_rate,
            keep_decay=settings.keep_decay,
            keep_decay_steps=settings.keep_decay_steps,
            vocabulary_digest=featuriser.vocabulary.digest,
            dtype=_POLICIES[settings.precision],
            **featuriser.model_arguments,
            **settings.network(),
        )
        model.build()
    model.choose_kernels(on_gpu=False, xla=False)
    return model


@contextmanager
def _plain_errors() -> Iterator[None]:
    """With its traceback filtering on, Keras wraps a layer's message in a long report."""
    was_filtering = keras.config.is_traceback_filtering_enabled()
    keras.config.disable_traceback_filtering()
    try:
        yield
    except ValueError as error:
        raise UserError(f"these settings give no model: {error}") from error
    finally:
        if was_filtering:
            keras.config.enable_traceback_filtering()


def load_best_model(run: RunFolder, featuriser: Featuriser) -> PairClassifier:
    """In float32, however it was trained."""
    if not run.has_model:
        raise UserError(f"{run.path} has no model yet: one is kept at the first evaluation")
    settings = run.settings.changed({"precision": "float32"})
    model = build_model(settings, featuriser, run.record.word_width)
    if run.best_model_path.is_file():
        load_best_weights(run, model)
    else:
        with reading(run.packed_weights_path):
            model.set_weights(unpack_weights(run.packed_weights_path))
    return model


def load_best_weights(run: RunFolder, model: PairClassifier) -> None:
    path = run.best_model_path
    with reading(path):
        with zipfile.ZipFile(path) as archive:
            stored = json.loads(archive.read("config.json"))["config"]
        # A model of format version 1 knows only the vocabulary's sizes.
        for key in ("vocabulary_digest", "word_count", "char_count"):
            if stored.get(key) and stored[key] != model.get_config().get(key):
                raise foreign_vocabulary_error(run.vocabulary_path)
        for key, value in json.loads(json.dumps(model.get_config())).items():
            if stored.get(key, value) != value and key not in ("name", "dtype", "chars_per_word"):
                raise UserError(f"{path} does not belong to {run.record_path}: their {key} differs")
        model.load_weights(path)
