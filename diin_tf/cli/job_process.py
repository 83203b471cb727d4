"""Trains a job in a process of its own, so that its crash and its memory stay with it."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from diin_tf.cli import exit_status
from diin_tf.cli.importing import import_user_code
from diin_tf.cli.training import train_job
from diin_tf.engine.rendezvous import meeting_workers
from diin_tf.errors import Interrupted
from diin_tf.training.job import Job


def train_in_child(job: Job, imports: Sequence[str]) -> int:
    """Returns the exit status. Passes Ctrl-C and SIGTERM on, and waits while the run saves."""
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
