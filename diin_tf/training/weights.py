"""A new run's first weights: word vectors, an earlier run's weights, and any pretrained part."""

from collections.abc import Sequence

import numpy as np

from diin_data.progress import log
from diin_data.reading.labels import label_order
from diin_data.vocabulary import PADDING, UNKNOWN
from diin_tf.engine.devices import Cluster
from diin_tf.errors import UserError
from diin_tf.experiments.feature_settings import WordSettings
from diin_tf.inference.predictor import Predictor
from diin_tf.runs.models import build_model, seeded
from diin_tf.runs.stored_model import StoredModel
from diin_tf.training.data import Data
from diin_tf.training.job import Job
from keras_models import PairClassifier
from keras_models.structure import stored_weights

_PRETRAINING_PAIRS = 20_000
_PRETRAINING_BLOCK = 500
_MAY_DIFFER = ("ignore_parses", "hypothesis_only", "clean_text", "doubts_unknown")  # from a parent


def parent_run(job: Job) -> StoredModel | None:
    """The run of `--init-from`, if it has the same network and features."""
    if job.init_from is None:
        return None
    parent = StoredModel.named(job.init_from)
    if not parent.has_model and parent.record.runtime != "keras":
        raise UserError(
            f"--init-from needs a run folder or a ready model, not the export {parent.path}"
        )
    theirs, ours = (
        {"model": s.model, "tokenizer": s.tokenizer, **s.network(), **s.featuriser().options}
        for s in (parent.settings, job.settings)
    )
    differing = (key for key in theirs if ours.get(key) != theirs[key] and key not in _MAY_DIFFER)
    if differences := [f"{key}={theirs[key]}" for key in differing]:
        raise UserError(
            f"--init-from needs the same network, but {parent.path} is a run of"
            f" {parent.record.experiment} with {', '.join(differences)}"
        )
    return parent


def initialise(model: PairClassifier, data: Data, job: Job, cluster: Cluster) -> dict[str, float]:
    """Returns what pretraining has to report."""
    settings = job.settings
    _set_word_vectors(model, data, settings)
    if job.init_from:
        _inherit(model, job.parent, settings.labels)
        return {}

    # Pretraining uses Keras's own loop, which must not meet distributed variables.
    local = model
    if cluster.is_distributed:
        local = build_model(settings, data.featuriser, _width(model))
        local.set_weights(model.get_weights())
    sample = data.epochs.train.sample(_PRETRAINING_PAIRS, settings.seed)
    with seeded(settings.seed):
        report = local.pretrain(block.read() for block in sample.blocks(_PRETRAINING_BLOCK))
    if report and local is not model:
        model.set_weights([cluster.from_chief(array) for array in local.get_weights()])
    for name, value in report.items():
        log.info(f"{name.replace('_', ' ')}: {value:.2%}")
    return report


def _set_word_vectors(model: PairClassifier, data: Data, settings: WordSettings) -> None:
    if model.word_table is None:
        return
    table = model.word_table.embeddings.numpy() * settings.missing_std
    table[PADDING] = 0
    if settings.missing_vectors == "unknown":
        table[UNKNOWN] = 0
    ids = data.featuriser.vocabulary.word_ids
    given = [ids[word] for word in data.vectors.words] if data.vectors else []
    if data.vectors:
        table[given] = data.vectors.matrix
    if settings.unit_vectors:
        table /= np.linalg.norm(table, axis=1, keepdims=True).clip(min=1e-12)
    model.word_table.embeddings.assign(table)
    if settings.freeze_given_words:
        is_trained = np.ones((len(table), 1), table.dtype)
        is_trained[given] = 0
        model.word_table.is_trained.assign(is_trained)


def _inherit(model: PairClassifier, parent: Predictor, labels: Sequence[str]) -> None:
    """The vocabulary extends the parent's, so a table's first rows are the trained ones."""
    trained = parent.backend.network_tools("init_from").model
    if trained.word_table is not None and (width := trained.word_table.output_dim) != _width(model):
        raise UserError(f"{parent.name} has word vectors of width {width}, not {_width(model)}")
    order, old_weights = label_order(parent.labels, labels), stored_weights(trained)
    if order is None:
        log.info(f"The labels differ from those of {parent.name}: the classifier is new")
    of_classifier = set(map(id, model.classifier.weights if hasattr(model, "classifier") else ()))
    for name, weight in stored_weights(model).items():
        old = old_weights[name].numpy()
        if id(weight) in of_classifier:
            if order is not None:
                weight.assign(old[..., order] / parent.temperature)  # so it starts calibrated
        elif old.shape == weight.shape:
            weight.assign(old)
        else:
            weight.assign(np.concatenate([old, weight.numpy()[len(old) :]]))


def _width(model: PairClassifier) -> int:
    return 0 if model.word_table is None else model.word_table.output_dim
