"""`study` and `report`."""

import operator
import shlex
import signal
import subprocess
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from diin_tf.cli.arguments import parse, training_flags
from diin_tf.cli.training import checked, job_of, program
from diin_tf.errors import Interrupted, UserError, nearest
from diin_tf.experiments import EXPERIMENTS, STUDIES
from diin_tf.report.phenomena import read_annotations
from diin_tf.runs.folder import RunFolder
from diin_tf.training.data import describe_files
from diin_tf.training.job import Job
from preprocessing.progress import log


class _Planned(NamedTuple):
    job: Job
    command: list[str]


def _items(values: list[str] | None) -> list[str]:
    return list(dict.fromkeys(item for value in values or [] for item in value.split(",") if item))


def _experiments(names: list[str]) -> Iterator[tuple[str, ...]]:
    """The words after `train` that name each experiment."""
    for name in _items(names):
        if name in STUDIES:
            yield from ((experiment.name,) for experiment in STUDIES[name])
        elif name in EXPERIMENTS:
            yield (name,)
        elif name.endswith(".json"):
            yield ("--config", name)
        else:
            guess = nearest(name, [*STUDIES, *EXPERIMENTS])
            raise UserError(f"no study or experiment is named {name!r}; the nearest is {guess!r}")


def _plan(arguments: Namespace) -> list[_Planned]:
    """A whole table for one seed comes before the next seed. Each command is checked first."""
    seeds = [["--seed", seed] for seed in _items(arguments.seeds)] or [[]]
    limits = [[] if n == "all" else ["--limit", n] for n in _items(arguments.limits)] or [[]]
    plan = {}
    for seed, limit, experiment in product(seeds, limits, _experiments(arguments.names)):
        words = ["train", *experiment, *training_flags(arguments), *seed, *limit]
        job = job_of(parse(words))
        size = f"-limit-{job.settings.limit}" if job.settings.limit else ""
        folder = arguments.run_dir / job.experiment.name / f"seed-{job.settings.seed}{size}"
        command = [*program(), *words, "--run-dir", str(folder)]
        plan[folder] = _Planned(checked(replace(job, run_dir=folder)), command)
    return list(plan.values())


def _is_finished(job: Job) -> bool:
    run = RunFolder(job.run_dir)
    if (results := run.results()) is None:
        return False
    steps = job.settings.steps
    if steps != run.settings.steps and not (steps and steps <= results["step"]):
        return False
    files = describe_files(job, job.files(with_vectors=False))
    tests = ([file["digest"] for file in of["test"]] for of in (files, run.record["files"]))
    return operator.eq(*tests) and not run.differences(job, files)


def _run(command: list[str]) -> int:
    """Passes Ctrl-C and SIGTERM on to the run, and waits while it saves."""
    received = []

    def forward(number: int, _: object) -> None:
        received.append(number)
        process.terminate()

    with subprocess.Popen(command, stdout=2) as process:
        previous = {n: signal.signal(n, forward) for n in (signal.SIGINT, signal.SIGTERM)}
        status = process.wait()
    for number, handler in previous.items():
        signal.signal(number, handler)
    if received:
        raise Interrupted("the study was interrupted; the same command continues it", received[0])
    return status


def study(arguments: Namespace) -> int:
    if arguments.annotations:
        read_annotations(arguments.annotations)  # a wrong folder should not show only after days
    plan = _plan(arguments)
    unfinished = [planned for planned in plan if not _is_finished(planned.job)]
    if arguments.print_commands:
        for planned in unfinished:
            print(shlex.join(planned.command))
        return 0

    log.info(f"{len(plan) - len(unfinished)} of {len(plan)} runs are finished")
    failed = []
    for number, (job, command) in enumerate(unfinished, 1):
        log.info(f"\nRun {number} of {len(unfinished)}: {job.run_dir}")
        if status := _run(command):
            log.warning(f"{job.run_dir} failed with status {status}; the study goes on")
            failed.append(job.run_dir)
    notes = [f"{folder} failed, and is left out." for folder in failed]
    if runs := [RunFolder(job.run_dir) for job, _ in plan if job.run_dir not in failed]:
        name = "+".join(Path(item).stem for item in _items(arguments.names))[:100]
        _write(runs, arguments.out or arguments.run_dir / f"report-{name}", arguments, notes)
    else:
        log.warning("every run failed, so there is no report")
    return 1 if failed else 0


def report(arguments: Namespace) -> None:
    from diin_tf.report.variants import find_runs

    _write(find_runs(arguments.runs), arguments.out, arguments, [])


def _write(runs: list[RunFolder], out: Path, arguments: Namespace, notes: list[str]) -> None:
    from diin_tf.report.writing import write_report

    print(write_report(runs, out, arguments.annotations, arguments.all_tags, notes))
