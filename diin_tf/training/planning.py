"""From what a user asks for, on the command line or in Python, to a checked job."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from diin_data.downloads import data_folder
from diin_data.progress import log
from diin_data.reading.formats.memory import Pairs, PathName, as_source
from diin_data.reading.sources import Source
from diin_tf.errors import UserError
from diin_tf.experiments import EXPERIMENTS, Experiment
from diin_tf.experiments.groups import Changes, ignored_if
from diin_tf.inference.predictor import Predictor
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.migration import EARLIER_WEIGHTS
from diin_tf.training import fine_tuning
from diin_tf.training.answers import with_claims
from diin_tf.training.job import Job


def plan_job(
    experiment: Experiment | None,
    *,
    changes: Changes,
    files: Mapping[str, Pairs | None],
    run_dir: PathName | None,
    init_from: PathName | Predictor | None,
    teacher: PathName | Predictor | None,
    data_dir: PathName | None,
    columns: Mapping[str, str],
    label_map: Mapping[str, str],
    where: Mapping[str, Mapping[str, Sequence[str]]],
) -> Job:
    """`files` has, for each role, None, paths, or pairs in memory.

    Without an experiment, `init_from` is fine-tuned.
    """
    if isinstance(vectors := files["vectors"], str) and vectors == "none":
        changes, files = {**changes, "vectors": "none"}, {**files, "vectors": None}
    given = {role: _sources(role, value) for role, value in files.items() if value is not None}
    models = {"init_from": init_from, "teacher": teacher}
    loaded = {role: model for role, model in models.items() if isinstance(model, Predictor)}
    init_from, teacher = (x.name if isinstance(x, Predictor) else x for x in models.values())
    init_from, teacher = _as_begun(run_dir, init_from), _as_begun(run_dir, teacher)
    parent = Path(os.path.expanduser(init_from)) if init_from else None
    if experiment is None and not (parent and "train" in given):
        raise UserError(
            "name an experiment (see `diin list`), or give --config; to fine-tune without one,"
            " give both --init-from and --train"
        )
    job = Job(
        experiment or fine_tuning.experiment_from(parent),  # type: ignore[arg-type]
        changes,
        given,
        Path(run_dir) if run_dir else None,
        data_folder(Path(data_dir) if data_dir else None),
        parent,
        os.fspath(teacher) if teacher else None,
        loaded,
        columns,
        label_map,
        {role: conditions for role, conditions in where.items() if conditions},
    )
    job.check_files_exist()
    job = with_claims(job)
    if job.answers and job.answers.only_threshold:
        return job
    if experiment is None:
        job = replace(job, experiment=fine_tuning.with_recipe(job))
    is_own_variant = experiment is not None and experiment.name not in EXPERIMENTS
    _warn_of_ignored_settings(job, [*(job.experiment.changes if is_own_variant else ()), *changes])
    return job


def _as_begun(run_dir: PathName | None, model: PathName | None) -> PathName | None:
    """A run that began with a ready model's earlier weights resumes with those."""
    earlier, run = EARLIER_WEIGHTS.get(str(model)), RunFolder(Path(run_dir or "").expanduser())
    resumes = earlier and run_dir and run.checkpoint_path.is_file()
    return earlier if resumes and earlier in (run.record.init_from, run.record.teacher) else model


def _sources(role: str, value: Pairs) -> list[Source]:
    if role == "vectors":
        if not isinstance(value, str | os.PathLike):
            raise UserError(f"vectors is the path of a file, or 'none', not {value!r:.80}")
        return [Source.named(os.fspath(value))]
    if isinstance(value, list) and value and all(isinstance(x, str | os.PathLike) for x in value):
        return [as_source(path, role) for path in value]
    return [as_source(value, role)]


def _warn_of_ignored_settings(job: Job, chosen: Sequence[str]) -> None:
    ignored = job.settings.ignored() | ignored_if(
        ("dev" in job.given, "--dev", "holdout holdout_seed"),
        ("vectors" in job.given, "--vectors", "word_width"),
        (not job.teacher, "no --teacher", "teacher_weight"),
    )
    if "vectors" in job.given:
        chosen = [*chosen, "vectors"]
    for name in dict.fromkeys(chosen):
        if name in ignored:
            log.warning(f"the setting {name} has no effect with {ignored[name]}")
