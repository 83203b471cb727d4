"""The command that runs a job, for job arrays."""

import sys
from collections.abc import Sequence
from pathlib import Path

from diin_data.downloads import data_folder
from diin_tf.experiments import EXPERIMENTS
from diin_tf.training.job import Job

WHERE_OPTIONS = {"train": "--where", "dev": "--dev-where", "test": "--test-where"}


def program() -> list[str]:
    """The words that start this program again, whether or not it is installed or on the path."""
    script = Path(sys.argv[0])
    if script.name == "run_experiment.py":
        return [sys.executable, str(script)]
    return [str(script)] if script.name == "diin" else [sys.executable, "-m", "diin_tf"]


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
