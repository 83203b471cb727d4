"""Builds a model from settings, and opens a stored one."""

import json
import random
import threading
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.util._pywrap_util_port import IsMklEnabled  # there is no public form

import keras_models
from diin_data.featurisers import Featuriser
from diin_tf.errors import UserError
from diin_tf.experiments import USER_MODELS
from diin_tf.experiments.groups import Value
from diin_tf.experiments.settings import Settings
from diin_tf.runs.packed_weights import unpack_weights
from diin_tf.runs.record import reading
from diin_tf.runs.stored_model import StoredModel
from keras_models import PairClassifier
from keras_models.structure import stored_weights, sublayers

_POLICIES = {"float32": "float32", "bfloat16": "mixed_bfloat16"}
_GLOBAL_SEEDS = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Keras draws first weights from the process's generators. The caller's state is put back."""
    with _GLOBAL_SEEDS:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        random.seed(seed)
        np.random.seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def build_model(
    settings: Settings, featuriser: Featuriser, word_width: int, **arguments: Value
) -> PairClassifier:
    if (backend := keras.backend.backend()) != "tensorflow":
        raise UserError(
            f"Keras runs on {backend} in this process, and diin-tf needs it on TensorFlow; set"
            " KERAS_BACKEND=tensorflow"
        )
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
            dtype=_POLICIES[chosen_precision(settings.precision)],
            **featuriser.model_arguments,
            **settings.network(),
            **arguments,
        )
        model.build()
        if "pieces" in model.embedders:
            model.embedders["pieces"].encoder.freeze(settings.frozen_layers)
    model.start_from(featuriser.pretrained_weights(settings.labels))
    model.choose_kernels(on_gpu=False, xla=False)
    return model


def chosen_precision(precision: str) -> str:
    """Settles `auto`. Without the CPU's instructions and oneDNN, bfloat16 is far slower."""
    if precision != "auto":
        return precision
    cpu = Path("/proc/cpuinfo")
    has_instructions = cpu.is_file() and "avx512_bf16" in cpu.read_text()
    is_fast = has_instructions and IsMklEnabled() and not tf.config.get_visible_devices("GPU")
    return "bfloat16" if is_fast else "float32"


def count_parameters(model: PairClassifier) -> int:
    tables = (layer for _, layer in sublayers(model) if isinstance(layer, keras.layers.Embedding))
    return model.count_params() - sum(table.count_params() for table in tables)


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


def load_best_model(run: StoredModel, featuriser: Featuriser) -> PairClassifier:
    """In float32, however it was trained."""
    if not run.has_model:
        raise UserError(f"{run.path} has no model yet: one is kept at the first evaluation")
    settings = run.settings.changed({"precision": "float32"})
    model = build_model(settings, featuriser, run.record.word_width, **run.record.model_arguments)
    if run.best_model_path.is_file():
        load_best_weights(run, model)
    else:
        with reading(run.packed_weights_path):
            weights = stored_weights(model)
            for name, array in unpack_weights(run.packed_weights_path, list(weights)).items():
                weights[name].assign(array)
    return model


def load_best_weights(run: StoredModel, model: PairClassifier) -> None:
    check_best_model(run, model)
    with reading(run.best_model_path):
        model.load_weights(run.best_model_path)


def check_best_model(run: StoredModel, model: PairClassifier) -> None:
    """Refuses a `best.keras` of another vocabulary or network than the model's."""
    path = run.best_model_path
    with reading(path):
        with zipfile.ZipFile(path) as archive:
            stored = json.loads(archive.read("config.json"))["config"]
        for key in ("vocabulary_digest", "word_count", "char_count"):
            if stored.get(key) and stored[key] != model.get_config().get(key):
                raise run.foreign_vocabulary_error()
        for key, value in json.loads(json.dumps(model.get_config())).items():
            if key == "features" and _checkpoints(stored.get(key)) != _checkpoints(value):
                raise UserError(
                    f"{run.path} was trained on other weights than {run.settings.encoder_name}"
                    " has now;"
                    " put those back, or name their revision as OWNER/NAME@REVISION in run.json"
                )
            if stored.get(key, value) != value and key not in ("name", "dtype"):
                raise UserError(f"{path} does not belong to {run.record_path}: their {key} differs")


def _checkpoints(features: Mapping[str, Mapping[str, Value]] | None) -> list[Value]:
    options = (features or {}).values()
    return [own["checkpoint_digest"] for own in options if "checkpoint_digest" in own]
