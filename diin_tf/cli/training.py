"""`train` and `prepare`."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from diin_data.progress import log, printable
from diin_data.vocabulary import Vocabulary
from diin_tf.backends.opening import needs_tensorflow
from diin_tf.cli.reading_options import reading_choices, row_filter
from diin_tf.engine.process import start_tensorflow
from diin_tf.engine.rendezvous import Rendezvous, meeting_workers
from diin_tf.errors import UserError
from diin_tf.experiments import Experiment, find, from_config
from diin_tf.experiments.groups import Value
from diin_tf.runs.record import ROLES
from diin_tf.runs.stored_model import StoredModel
from diin_tf.training import data
from diin_tf.training.job import Job
from diin_tf.training.planning import plan_job
from diin_tf.training.threshold import fit_threshold


def planned(experiment: Experiment | None, run_dir: Path | None, arguments: Namespace) -> Job:
    """From the options that `train` and `study` share. Named flags win over `--set`."""
    changes: dict[str, Value] = {}
    for assignment in arguments.set:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, not {assignment!r}")
        changes[key.strip()] = value.strip()
    for flag in ("steps", "limit", "seed", "labels"):
        if getattr(arguments, flag) is not None:
            changes[flag] = getattr(arguments, flag)
    if arguments.ignore_parses:
        changes["ignore_parses"] = True
    choices = reading_choices(arguments)
    dev, test = row_filter(arguments.dev_where), row_filter(arguments.test_where)
    return plan_job(
        experiment,
        changes=changes,
        files={role: getattr(arguments, role) for role in ROLES},
        run_dir=run_dir,
        init_from=arguments.init_from,
        teacher=arguments.teacher,
        data_dir=arguments.data_dir,
        columns=choices["columns"],
        label_map=choices["label_map"],
        where={"train": choices["where"], "dev": dev, "test": test},
    )


def job_of(arguments: Namespace) -> Job:
    experiment: Experiment | None = None
    if arguments.config:
        experiment = from_config(arguments.config)
        if arguments.name not in (None, experiment.name, experiment.base_name):
            raise UserError(f"{arguments.config} describes {experiment.name}, not {arguments.name}")
    elif arguments.name:
        experiment = find(arguments.name)
    return planned(experiment, arguments.run_dir, arguments)


def prepare(arguments: Namespace) -> None:
    job = job_of(arguments)
    if job.teacher and needs_tensorflow(job.teacher):
        start_tensorflow()
    known = StoredModel.named(job.init_from).vocabulary() if job.init_from else Vocabulary()
    data.prepare(job, job.files(), known)
    print(job.cache.folder)


def train(arguments: Namespace) -> None:
    with meeting_workers(arguments.run_dir) as rendezvous:
        train_job(job_of(arguments), rendezvous)


def train_job(job: Job, rendezvous: Rendezvous | None) -> None:
    if job.answers and job.answers.only_threshold:
        print(fit_threshold(job, job.answers))
        return
    is_demo = job.settings.corpus == "synthetic" and "train" not in job.given
    if is_demo:
        log.info("This corpus is synthetic: its scores say nothing about real language.")
    start_tensorflow(job.settings.onednn)
    from diin_tf.training import start

    if (results := start.train(job, rendezvous)) is None:
        return
    print(
        printable(f"Best model: step {results.best_step:,} of {results.step:,}, in {job.run_dir}")
    )
    for name, score in results.scores.items():
        line = f"{score.role} accuracy on {name}: {score.accuracy:.2%} of {score.pairs:,}"
        if score.majority:
            line += f" (majority baseline {score.majority:.2%})"
        if known := score.known_words:
            line += f"; {known.accuracy:.2%} of the {known.pairs:,} without unknown words"
        if score.in_training:
            line += f"; {score.in_training:,} of these pairs are also training pairs"
        print(printable(line))
    if job.answers:
        print(fit_threshold(job, job.answers))
    if is_demo:
        _print_next_steps(job.run_dir)


def _print_next_steps(run_dir: Path) -> None:
    diin = shlex.join(program())
    tensorboard = shlex.quote(str(Path(sys.executable).with_name("tensorboard")))
    run = shlex.quote(str(run_dir))
    pair = '--premise "The sad baker is singing." --hypothesis "The baker is reading."'
    print(
        "\nThe corpus was synthetic. What to run next:\n"
        f"  {diin} predict {run} {pair}\n"
        f"  {tensorboard} --logdir {run}\n"
        f"  {diin} list\n"
        f"  {diin} train diin-quick    # real SNLI; downloads 2.3 GB"
    )


def program() -> list[str]:
    """The words that start this program again, whether or not it is installed or on the path."""
    script = Path(sys.argv[0])
    if script.name == "run_experiment.py":
        return [sys.executable, str(script)]
    return [str(script)] if script.name == "diin" else [sys.executable, "-m", "diin_tf"]
