"""`train` and `prepare`."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from diin_tf.cli.arguments import chosen_columns
from diin_tf.engine.process import start_tensorflow
from diin_tf.errors import UserError
from diin_tf.experiments import Experiment, find, from_config
from diin_tf.runs.folder import RunFolder
from diin_tf.training import data
from diin_tf.training.job import ROLES, Job
from preprocessing.downloads import data_folder
from preprocessing.progress import log
from preprocessing.reading.sources import Source
from preprocessing.vocabulary import Vocabulary

_MIX_SHARE = 0.15


def _job_for(experiment: Experiment, arguments: Namespace) -> Job:
    """The order of overrides: the experiment, its `--config` file, `--set`, then named flags."""
    changes: dict[str, Any] = {}
    if arguments.mix and not experiment.settings.mix:
        changes["mix"] = _MIX_SHARE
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

    names = {role: getattr(arguments, role) for role in ROLES}
    if arguments.vectors == "none":
        changes["vectors"], names["vectors"] = "none", None
    elif arguments.vectors:
        names["vectors"] = [arguments.vectors]
    settings = experiment.settings.changed(changes)
    return Job(
        experiment,
        settings,
        arguments.run_dir or Path("runs", experiment.name, f"seed-{settings.seed}"),
        data_folder(arguments.data_dir),
        {role: [Source.named(name) for name in given] for role, given in names.items() if given},
        chosen_columns(arguments),
        arguments.init_from,
    )


def job_of(arguments: Namespace) -> Job:
    if arguments.config:
        experiment = from_config(arguments.config)
        if arguments.name not in (None, experiment.name, experiment.base_name):
            raise UserError(f"{arguments.config} describes {experiment.name}, not {arguments.name}")
    elif arguments.name:
        experiment = find(arguments.name)
    else:
        raise UserError("name an experiment (see `diin list`), or give --config")
    return _job_for(experiment, arguments)


def checked(job: Job) -> Job:
    """Finds a mistyped name before anything slow begins. A run that resumes needs no vectors."""
    resumes = RunFolder(job.run_dir).checkpoint_path.is_file()
    for role, sources in job.given.items():
        for source in sources:
            if not (source.path.exists() or source.is_stdin or (role == "vectors" and resumes)):
                raise UserError(f"--{role}: there is no file {source}")
    return job


def prepare(arguments: Namespace) -> None:
    job = checked(job_of(arguments))
    known = RunFolder(job.init_from).vocabulary() if job.init_from else Vocabulary()
    data.prepare(job, job.files(), known)
    print(job.cache.folder)


def train(arguments: Namespace) -> None:
    job = checked(job_of(arguments))
    is_demo = job.settings.corpus == "synthetic" and "train" not in job.given
    if is_demo:
        log.info("This corpus is synthetic: its scores say nothing about real language.")
    start_tensorflow()
    from diin_tf.training import start

    if (results := start.train(job)) is None:
        return
    print(f"Best model: step {results['best_step']:,} of {results['step']:,}, in {job.run_dir}")
    for name, score in results["scores"].items():
        line = f"{score['role']} accuracy on {name}: {score['accuracy']:.2%} of {score['pairs']:,}"
        if known := score.get("known_words"):
            line += f"; {known['accuracy']:.2%} of the {known['pairs']:,} without unknown words"
        print(line)
    if is_demo:
        _print_next_steps(job.run_dir)


def program() -> list[str]:
    """The words that start this program again, whether or not it is installed or on the path."""
    script = Path(sys.argv[0])
    if script.name == "run_experiment.py":
        return [sys.executable, str(script)]
    return [str(script)] if script.name == "diin" else [sys.executable, "-m", "diin_tf"]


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
