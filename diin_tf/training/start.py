"""Starts a run, or takes it up where its folder stands."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from diin_tf.engine.devices import Cluster
from diin_tf.engine.step import TrainingStep
from diin_tf.errors import RunError, UserError
from diin_tf.runs.checkpoint import Checkpoint, Progress
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.models import build_model
from diin_tf.training import weights
from diin_tf.training.data import Data, describe_files, prepare
from diin_tf.training.job import Job
from diin_tf.training.loop import Training
from keras_models import PairClassifier
from preprocessing.progress import log
from preprocessing.vocabulary import Vocabulary


def train(job: Job) -> dict[str, Any] | None:
    """Returns the final results; on a worker other than the chief, None."""
    cluster = Cluster.find(job.settings.devices)
    run = RunFolder(job.run_dir)
    try:
        with run.locked() if cluster.is_chief else nullcontext():
            results = _set_up(job, run, cluster).run()
        cluster.sum_over_workers(np.zeros(1))  # no worker leaves while another is still busy
    except tf.errors.OpError as error:
        cause = " ".join(error.message.split())[-200:]
        if isinstance(error, tf.errors.ResourceExhaustedError):
            advice = "if memory ran out, a smaller --set group_size changes no result"
            raise RunError(f"a resource ran out ({cause}); {advice}") from error
        if cluster.workers == 1 or isinstance(error, tf.errors.InvalidArgumentError):
            raise
        advice = "start all workers again to resume from the last checkpoint"
        raise RunError(
            f"another worker has stopped or cannot be reached ({cause}); {advice}"
        ) from error
    return results if cluster.is_chief else None


def _set_up(job: Job, run: RunFolder, cluster: Cluster) -> Training:
    settings = job.settings
    resumes = run.checkpoint_path.is_file()
    if not resumes and run.best_model_path.exists():
        raise UserError(f"{run.path} holds a model but no checkpoint; choose another --run-dir")
    if not resumes and run.metrics_path.exists() and not run.record_path.exists():
        raise UserError(f"{run.path} holds another program's metrics.jsonl")
    files = job.files(with_vectors=not resumes)
    described = describe_files(job, files)

    if resumes:
        if differences := run.differences(job, described):
            raise UserError(
                f"{run.path} holds another run: {'; '.join(differences)}. To start afresh, choose"
                " another --run-dir"
            )
        data = prepare(job, files, run.vocabulary(), extend=False)
        record = run.record | {"files": run.record["files"] | {"test": described["test"]}}
    else:
        parent = weights.parent_run(job)
        data = prepare(job, files, parent.vocabulary() if parent else Vocabulary())
        record = _new_record(job, data, parent) | {"files": described}

    with cluster.strategy.scope():
        model = build_model(settings, data.featuriser, record["word_width"])
    step = TrainingStep(model, settings, cluster)
    checkpoint = Checkpoint(run.checkpoint_path, model, step.accumulators)
    if resumes:
        progress = checkpoint.restore()
        log.info(f"Resuming {run.path} at step {progress.step:,}")
    else:
        progress = Progress()
        record["pretraining"] = weights.initialise(model, data, settings, parent, cluster)
        data = replace(data, vectors=None)  # the model has its own copy now
    steps = cluster.sum_over_workers(np.array([progress.step, progress.step**2]))
    if steps[0] ** 2 != cluster.workers * steps[1]:
        raise UserError(f"the workers' checkpoints differ; all must see the same {run.path}")

    training = Training(RunFolder(run.path), job, data, cluster, step, checkpoint, progress)
    if training.is_over:
        log.info("This run has ended; a larger --steps extends it")
    else:  # the record tells how the run was trained, not what it was last asked
        record |= {"settings": settings.model_dump(mode="json"), "parameters": _parameters(model)}
    log.info(
        f"Training {job.experiment.name} on {cluster.describe()}: {record['parameters']:,}"
        f" parameters beside the embedding tables, {len(data.epochs.train):,} training pairs"
    )
    if cluster.is_chief:
        run.write_record(record, data.featuriser.vocabulary)
    return training


def _new_record(job: Job, data: Data, parent: RunFolder | None) -> dict[str, Any]:
    width = parent.record["word_width"] if parent else job.settings.word_width
    return {
        "experiment": job.experiment.name,
        "base": job.experiment.base_name,
        "model": job.settings.model,
        "word_width": data.vectors.matrix.shape[1] if data.vectors else width,
        "corpus_pairs": sum(map(len, data.epochs.train.tables)),
        "train_pairs": len(data.epochs.train),
        "steps_per_epoch": data.epochs.steps,
        "columns": dict(job.columns),
        "init_from": str(job.init_from) if job.init_from else None,
    }


def _parameters(model: PairClassifier) -> int:
    tables = (layer for layer in model.layers if isinstance(layer, keras.layers.Embedding))
    return model.count_params() - sum(table.count_params() for table in tables)
