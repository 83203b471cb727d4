"""Runs a study's job in another process: a child, or a command for a job array."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from diin_data.downloads import data_folder
from diin_tf.cli import exit_status
from diin_tf.cli.importing import import_user_code
from diin_tf.cli.training import program, train_job
from diin_tf.engine.rendezvous import meeting_workers
from diin_tf.errors import Interrupted
from diin_tf.experiments import EXPERIMENTS
from diin_tf.training.job import Job

WHERE_OPTIONS = {"train": "--where", "dev": "--dev-where", "test": "--test-where"}


def train_command(job: Job, imports: Sequence[str]) -> list[str]:
    experiment = job.experiment
    name = [experiment.name] if experiment.name in EXPERIMENTS else ["--config", experiment.source]
    options: list[tuple[str, object]] = [("--import", module) for module in imports]
    options += [(f"--{role}", source) for role, sources in job.given.items() for source in sources]
    options += [("--set", f"{key}={value}") for key, value in job.changes.items()]
    options += [(f"--{role}-column", column) for role, column in job.columns.items()]
    options += [("--label-map", f"{old}={new}") for old, new in job.label_map.items()]
    options += [
        (WHERE_OPTIONS[role], f"{column}={','.join(values)}")
        for role, conditions in job.where.items()
        for column, values in conditions.items()
    ]
    options += [("--init-from", job.init_from)] if job.init_from else []
    options += [("--teacher", job.teacher)] if job.teacher else []
    options += [("--data-dir", job.data_dir)] if job.data_dir != data_folder() else []
    options.append(("--run-dir", job.run_dir))
    words = [*program(), "train", *name]
    for flag, value in options:
        words += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    return words


def train_in_child(job: Job, imports: Sequence[str]) -> int:
    """Returns the exit status. A crash, and the memory, stay with the child.

    Passes Ctrl-C and SIGTERM on, and waits while the run saves.
    """
    received = []

    def forward(number: int, _: object) -> None:
        received.append(number)
        child.terminate()

    # The child can unpickle a user's experiment only after it has imported their code.
    arguments = pickle.dumps(replace(job)), job.run_dir, imports
    child = multiprocessing.get_context("spawn").Process(target=_train, args=arguments)
    child.start()
    previous = {n: signal.signal(n, forward) for n in (signal.SIGINT, signal.SIGTERM)}
    child.join()
    for number, handler in previous.items():
        signal.signal(number, handler)
    if received:
        raise Interrupted("the study was interrupted; the same command continues it", received[0])
    return child.exitcode or 0


def _train(job: bytes, run_dir: Path, imports: Sequence[str]) -> None:
    def command() -> None:
        with meeting_workers(run_dir) as rendezvous:
            for name in imports:
                import_user_code(name)
            train_job(pickle.loads(job), rendezvous)

    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # the study's result is its report
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.exit(exit_status(command))


def _end_with_parent() -> None:
    """Also if the parent is killed, and so cannot pass a signal on."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
