"""Reads and checks what a run is given, whether it starts or resumes."""

from collections.abc import Mapping
from typing import NamedTuple

from diin_data.vocabulary import Vocabulary
from diin_tf.errors import UserError
from diin_tf.experiments.groups import Value
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.record import PAIR_ROLES
from diin_tf.runs.stored_model import StoredModel
from diin_tf.training.data import Data, prepare
from diin_tf.training.job import Described, Job
from diin_tf.training.weights import parent_run

_OF_ONE_MACHINE = {"devices", "group_size", "cpu_group_size", "encoder_name"}


class Inputs(NamedTuple):
    data: Data
    files: Described
    parent: StoredModel | None = None  # of a run that starts


def read_inputs(job: Job, run: RunFolder, resumes: bool) -> Inputs:
    if not resumes:
        parent, files = parent_run(job), job.files()
        described = job.describe(files)
        known = parent.vocabulary() if parent else Vocabulary()
        return Inputs(prepare(job, files, known), described, parent)

    files = job.files(with_vectors=False)
    described = job.describe(files)
    if differences := job.differences(run, described):
        raise UserError(
            f"{run.path} holds another run: {'; '.join(differences)}. To start afresh, choose"
            " another --run-dir"
        )
    data = prepare(job, files, run.vocabulary(), extend=False)
    digest = run.record.teacher_digest
    if data.teacher_digest != digest if digest else job.teacher != run.record.teacher:
        raise UserError(
            f"the teacher {job.teacher} has changed since {run.path} began. To start afresh, choose"
            " another --run-dir"
        )
    return Inputs(data, described)


def check_files(job: Job, resumes: bool) -> Described:
    """Finds what is wrong with the pairs, without opening a parent or a teacher."""
    files = job.files(with_vectors=not resumes)
    for role in PAIR_ROLES:
        for source in files[role]:
            file = job.pair_file(role, source)
            file.is_quiet = True  # `read_inputs` gives its warnings
            job.cache.survey(file, job.settings.featuriser())
    return job.describe(files)


def shared_facts(job: Job, files: Described, resumes: bool) -> Mapping[str, Value]:
    """What must be the same on all workers, as JSON."""
    roles = PAIR_ROLES if resumes else files
    return (
        job.settings.model_dump(mode="json", exclude=_OF_ONE_MACHINE)
        | {f"--{role}": [file.digest for file in files[role]] for role in roles}
        | {"--init-from": bool(job.init_from), "--teacher": bool(job.teacher)}
        | {"the checkpoint in --run-dir": resumes}
    )
