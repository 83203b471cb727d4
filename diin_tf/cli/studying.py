"""`study` and `report`."""

import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from diin_data.files import writing_to
from diin_data.progress import log
from diin_tf.cli.job_process import train_command, train_in_child
from diin_tf.cli.training import planned
from diin_tf.engine.process import start_tensorflow
from diin_tf.errors import UserError, nearest
from diin_tf.experiments import EXPERIMENTS, STUDIES, Experiment, from_config
from diin_tf.report.phenomena import read_annotations
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.protection import check_writable
from diin_tf.training.job import Described, Job


def _items(values: list[str] | None) -> list[str]:
    return list(dict.fromkeys(item for value in values or [] for item in value.split(",") if item))


def _experiments(names: list[str]) -> Iterator[Experiment]:
    for name in _items(names):
        if name in STUDIES:
            yield from STUDIES[name]
        elif name in EXPERIMENTS:
            yield EXPERIMENTS[name]
        elif name.endswith(".json"):
            yield from_config(Path(name))
        else:
            guess = nearest(name, [*STUDIES, *EXPERIMENTS])
            raise UserError(f"no study or experiment is named {name!r}; the nearest is {guess!r}")


def _plan(arguments: Namespace) -> list[Job]:
    """A whole table for one seed comes before the next seed. Every job is checked first."""
    rows = [planned(experiment, None, arguments) for experiment in _experiments(arguments.names)]
    _warn_of_other_corpora(rows)
    seeds = [{"seed": seed} for seed in _items(arguments.seeds)] or [{}]
    limits = [{} if n == "all" else {"limit": n} for n in _items(arguments.limits)] or [{}]
    blinded = [{}, {"hypothesis_only": True}] if arguments.hypothesis_only else [{}]
    plan = {}
    for seed, limit, row, blind in product(seeds, limits, rows, blinded):
        job = replace(row, changes={**row.changes, **seed, **limit, **blind})
        name = job.experiment.name + "-hypothesis-only" * job.settings.hypothesis_only
        size = f"-limit-{job.settings.limit}" if job.settings.limit else ""
        folder = arguments.run_dir / name / f"seed-{job.settings.seed}{size}"
        plan[folder] = replace(job, folder=folder)
    return list(plan.values())


def _warn_of_other_corpora(rows: list[Job]) -> None:
    first = rows[0].settings.corpus if rows else None
    others = [row.experiment.name for row in rows if row.settings.corpus != first]
    if others and "train" in rows[0].given:
        log.warning(
            f"the study's first row is for {first}, but not {', '.join(others)}; with --train, all"
            " get the same files"
        )


def _warn_of_another_run(job: Job) -> None:
    """A printed command may wait for hours in a queue before it is refused."""
    run = RunFolder(job.run_dir)
    if run.checkpoint_path.is_file() and (found := job.differences(run, _described(job))):
        log.warning(f"{run.path} holds another run, so its command will be refused: {found[0]}")


def _is_finished(job: Job) -> bool:
    run = RunFolder(job.run_dir)
    if (results := run.results()) is None:
        return False
    steps = job.settings.steps
    if steps != run.settings.steps and not (steps and steps <= results.step):
        return False
    if job.teacher != run.record.teacher:  # `train` can tell whether only its name has changed
        return False
    files = _described(job)
    is_tested = all(file.digest in run.record.digests("test") for file in files["test"])
    return is_tested and not job.differences(run, files)


def _described(job: Job) -> Described:
    if job.init_from:
        start_tensorflow()  # `differences` compares the parent's weights
    return job.describe(job.files(with_vectors=False))


def study(arguments: Namespace) -> int:
    if arguments.annotations:
        read_annotations(arguments.annotations)  # a wrong folder should not show only after days
    plan = _plan(arguments)
    unfinished = [job for job in plan if not _is_finished(job)]
    if arguments.print_commands:
        for job in unfinished:
            _warn_of_another_run(job)
            print(shlex.join(train_command(job, arguments.imports)))
        return 0

    check_writable(arguments.out or arguments.run_dir)
    log.info(f"{len(plan) - len(unfinished)} of {len(plan)} runs are finished")
    failed = []
    for number, job in enumerate(unfinished, 1):
        log.info(f"Run {number} of {len(unfinished)}: {job.run_dir}")
        if status := train_in_child(job, arguments.imports):
            log.warning(f"{job.run_dir} failed with status {status}; the study goes on")
            failed.append(job.run_dir)
    notes = [f"{folder} failed, and is left out." for folder in failed]
    if runs := [job.run_dir for job in plan if job.run_dir not in failed]:
        name = "+".join(Path(item).stem for item in _items(arguments.names))[:100]
        _write(runs, arguments.out or arguments.run_dir / f"report-{name}", arguments, notes=notes)
    else:
        log.warning("every run failed, so there is no report")
    return 1 if failed else 0


def report(arguments: Namespace) -> None:
    _write(arguments.runs, arguments.out, arguments, base=arguments.base)


def _write(
    runs: list[Path],
    out: Path,
    arguments: Namespace,
    base: Path | None = None,
    notes: Sequence[str] = (),
) -> None:
    from diin_tf.report.writing import write_report

    check_writable(out)
    annotations, all_tags = arguments.annotations, arguments.all_tags
    with writing_to(out):
        findings = write_report(runs, out, base, annotations, all_tags, notes)
    for finding in findings:
        log.info(finding)
    print(out / "report.html")
