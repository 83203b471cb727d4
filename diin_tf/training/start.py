"""A run from start to finish: setting it up or resuming it, the loop, and the final scores."""

from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from diin_data.progress import log
from diin_tf.engine.devices import Cluster, choose_gpus
from diin_tf.engine.fusing import fused
from diin_tf.engine.micro_batches import MicroBatching
from diin_tf.engine.process import using_tf32, warn_of_mixed_cuda
from diin_tf.engine.rendezvous import Rendezvous
from diin_tf.engine.step import TrainingStep
from diin_tf.errors import RunError, UserError
from diin_tf.runs.checkpoint import Checkpoint, Progress
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.models import build_model, check_best_model, count_parameters
from diin_tf.runs.origins import StoredFile, official_data
from diin_tf.runs.protection import check_run_folder, check_writable
from diin_tf.runs.record import Results, RunRecord
from diin_tf.training import weights
from diin_tf.training.data import Data
from diin_tf.training.inputs import Inputs, check_files, read_inputs, shared_facts
from diin_tf.training.job import Described, Job
from diin_tf.training.loop import Training, run_loop
from diin_tf.training.monitor import Monitor, Silent
from diin_tf.training.results import write_results
from diin_tf.training.scoring import Scorer
from diin_tf.training.stopping import Limits, StopRequests
from keras_models import PairClassifier


def train(job: Job, rendezvous: Rendezvous | None = None) -> Results | None:
    """Returns the final results; on a worker other than the chief, None."""
    run, is_chief = RunFolder(job.run_dir), not rendezvous or rendezvous.workers.index == 0
    if rendezvous:
        choose_gpus(job.settings.devices)
    else:
        Cluster.find(job.settings.devices)  # refuses wrong ones before anything slow
    if is_chief:
        check_writable(run.path)
    try:
        with run.locked() if is_chief else nullcontext(), using_tf32(job.settings.tf32):
            if is_chief:
                check_run_folder(run, chain.from_iterable(job.given.values()))
            cluster, results = _train(job, run, rendezvous)
        cluster.sum_over_workers(np.zeros(1))  # no worker leaves while another is still busy
    except tf.errors.OpError as error:
        cause = " ".join(error.message.split())[-200:]
        if isinstance(error, tf.errors.ResourceExhaustedError):
            advice = "if memory ran out, a smaller --set group_size changes no result"
            raise RunError(f"a resource ran out ({cause}); {advice}") from error
        if not rendezvous or isinstance(error, tf.errors.InvalidArgumentError):
            raise
        advice = "start all workers again to resume from the last checkpoint"
        raise RunError(
            f"another worker has stopped or cannot be reached ({rendezvous.cause(error.message)});"
            f" {advice}"
        ) from error
    return results


def _train(
    job: Job, run: RunFolder, rendezvous: Rendezvous | None
) -> tuple[Cluster, Results | None]:
    settings, resumes = job.settings, run.checkpoint_path.is_file()
    cluster, data, model, record, described = _prepare(job, run, resumes, rendezvous)
    if cluster.on_gpu:
        warn_of_mixed_cuda()

    batching = MicroBatching.choose(data.featuriser.inputs, settings, cluster.on_gpu)
    batching = replace(batching, soft_targets=bool(job.teacher or settings.rehearse))
    model.choose_kernels(cluster.on_gpu, batching.xla)
    model.choose_embedder_kernels(cluster.on_gpu, batching.xla, fused if batching.fuse else None)
    step = TrainingStep(model, settings, cluster, batching)
    checkpoint = Checkpoint(run, model, step.accumulators)
    progress = checkpoint.restore() if resumes else Progress()
    _check_workers_agree(run, progress, cluster)
    limits = Limits(settings, settings, data.epochs.steps)
    limits.renew_patience_if_extended(progress)

    if resumes:
        log.info(f"Resuming {run.path} at step {progress.step:,}")
    if limits.is_over(progress):
        log.info("This run has ended; a larger --steps extends it")
    else:  # the record tells how the run was trained, not what it was last asked
        record.settings = settings.model_dump(mode="json")
    log.info(
        f"Training {job.experiment.name} on {cluster.describe()}: {record.parameters:,}"
        f" parameters beside the embedding tables, {len(data.epochs.train):,} training pairs"
    )

    stop_requests = StopRequests(cluster)
    score = Scorer(model, batching, cluster, stop_requests.raise_if_any)
    monitor = Monitor(run, data, progress, limits) if cluster.is_chief else Silent()
    training = Training(data, step, score, checkpoint, limits, monitor, stop_requests)
    try:
        if cluster.is_chief:
            _open_run_folder(training, record, progress)
        if rendezvous:
            rendezvous.training_begins()
        with monitor, stop_requests:
            run_loop(training, progress)
            return cluster, _finish(training, progress, described)
    except (OSError, RunError) as error:
        cause = getattr(error, "strerror", None) or error
        place = f"cannot write to {run.path}: " if isinstance(error, OSError) else ""
        raise RunError(f"{place}{cause}. {_recovery_hint(run)}") from error


class _Prepared(NamedTuple):
    cluster: Cluster
    data: Data
    model: PairClassifier
    record: RunRecord
    files: Described


def _prepare(job: Job, run: RunFolder, resumes: bool, rendezvous: Rendezvous | None) -> _Prepared:
    """A worker finds bad input before it joins the others."""
    if not rendezvous:
        cluster, inputs = Cluster.find(job.settings.devices), read_inputs(job, run, resumes)
    elif job.init_from or job.teacher:  # TensorFlow cannot join once it has run a model
        cluster = Cluster.join(rendezvous, shared_facts(job, check_files(job, resumes), resumes))
        inputs = read_inputs(job, run, resumes)
    else:
        inputs = read_inputs(job, run, resumes)
        cluster = Cluster.join(rendezvous, shared_facts(job, inputs.files, resumes))
    return _reopen(job, run, inputs, cluster) if resumes else _start(job, inputs, cluster)


def _start(job: Job, inputs: Inputs, cluster: Cluster) -> _Prepared:
    settings, (data, described, parent) = job.settings, inputs
    word_width = parent.record.word_width if parent else settings.word_width
    if data.vectors:
        word_width = data.vectors.matrix.shape[1]
    arguments = parent.record.model_arguments if parent else {}
    with cluster.strategy.scope():
        model = build_model(settings, data.featuriser, word_width, **arguments)
    sizes = {
        role: [StoredFile(bytes=file.bytes, given=file.given) for file in files]
        for role, files in described.items()
    }
    record = RunRecord(
        runtime="keras",
        experiment=job.experiment.name,
        base=job.experiment.base_name,
        model=settings.model,
        settings=settings.model_dump(mode="json"),
        vocabulary_digest=data.featuriser.vocabulary.digest,
        word_width=word_width,
        model_arguments=arguments,
        temperature=1.0,
        corpus_pairs=data.corpus_pairs,
        train_pairs=len(data.epochs.train),
        train_majority=data.epochs.train.majority(),
        steps_per_epoch=data.epochs.steps,
        parameters=count_parameters(model),
        pretraining=weights.initialise(model, data, job, cluster),
        init_from=str(job.init_from) if job.init_from else None,
        init_from_digest=job.parent.weights_digest if parent else None,
        teacher=job.teacher,
        teacher_digest=data.teacher_digest,
        files=described,
        official=official_data(settings.corpus, data.corpus_pairs, settings.vectors, sizes),
        **job.reading_choices(),
    )
    # The model has its own copy of the vectors now.
    return _Prepared(cluster, replace(data, vectors=None), model, record, described)


def _reopen(job: Job, run: RunFolder, inputs: Inputs, cluster: Cluster) -> _Prepared:
    data, record = inputs.data, run.record
    with cluster.strategy.scope():
        model = build_model(
            job.settings, data.featuriser, record.word_width, **record.model_arguments
        )
    if run.best_model_path.is_file():
        check_best_model(run, model)
    record = record.model_copy(update={"teacher_digest": data.teacher_digest})
    return _Prepared(cluster, data, model, record, inputs.files)


def _check_workers_agree(run: RunFolder, progress: Progress, cluster: Cluster) -> None:
    total, squares = cluster.sum_over_workers(np.array([progress.step, progress.step**2]))
    if total**2 != cluster.workers * squares:  # the steps' variance is not zero
        raise UserError(f"the workers' checkpoints differ; all must see the same {run.path}")


def _open_run_folder(training: Training, record: RunRecord, progress: Progress) -> None:
    run = training.checkpoint.run
    results = run.latest_results()
    run.write_record(record)
    run.write_vocabulary(training.data.featuriser.vocabulary)
    if progress.is_at_best and (results is None or results.best_step != progress.best_step):
        training.checkpoint.save_best_model()  # the run may have died just before it did so
    if run.results_path.is_file() and not training.limits.is_over(progress):
        run.results_path.replace(run.earlier_results_path)


def _finish(training: Training, progress: Progress, described: Described) -> Results | None:
    """Scores the test sets with the best model, and writes the results."""
    data, run = training.data, training.checkpoint.run
    model, cluster = training.step.model, training.step.cluster
    if not progress.is_at_best:
        training.restore_best_weights()
    probabilities = dict(zip(data.dev, progress.best_probabilities, strict=True))
    probabilities |= {name: training.score(name, pairs) for name, pairs in data.test.items()}
    if not cluster.is_chief:
        return None
    results = write_results(run, data, described["test"], progress, probabilities)
    training.monitor.log_results(results, model)
    return results


def _recovery_hint(run: RunFolder) -> str:
    if run.checkpoint_path.is_file():
        return "The last good checkpoint is whole."
    return "There is no checkpoint yet."
