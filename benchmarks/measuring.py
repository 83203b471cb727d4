"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from benchmarks.paths import DATA, ROOT


class Measured(NamedTuple):
    out: str
    seconds: float
    peak_gb: float


def use_shared_data():
    if not DATA.is_dir():
        print(f"Skipped: this benchmark needs the corpora and vectors in {DATA}")
        sys.exit(0)
    os.environ["NLTK_DATA"] = str(DATA / "nltk_data")


def in_process(module, *words):
    """A process of its own has its own threads and its own peak of memory."""
    started = time.perf_counter()
    command = [sys.executable, "-m", module, *map(str, words)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        out = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed with status {process.returncode}")
    return Measured(out, time.perf_counter() - started, peak_gb(usage))


def peak_gb(usage):
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def seconds_for(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started
