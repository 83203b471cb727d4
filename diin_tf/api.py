"""`diin_tf.load` and `diin_tf.train`."""

import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from diin_data.downloads import data_folder
from diin_data.errors import needing_full_install
from diin_data.progress import log, show_progress
from diin_data.reading.formats.memory import Pairs, PathName
from diin_tf.backends.opening import open_predictor
from diin_tf.engine.process import borrowed_process
from diin_tf.engine.rendezvous import meeting_workers
from diin_tf.errors import Interrupted, UserError
from diin_tf.experiments import find
from diin_tf.experiments.groups import Changes
from diin_tf.inference.predictor import Predictor

Where = Mapping[str, Any]  # a column, and the value or values that a row must have there


def load(
    path: str | Path, *, data_dir: str | Path | None = None, labels: Sequence[str] | None = None
) -> Predictor:
    """Opens a trained model.

    Args:
        path: "pretrained", "pretrained-large", "pretrained-xl", a run folder, an export,
            `hub:OWNER/NAME` or `hub:FOLDER`. Several joined by commas are an ensemble.
        data_dir: For downloads and caches. By default `DIIN_DATA_DIR`, else the user's cache
            folder.
        labels: The outputs, in order, of a hub model whose config does not name them.

    Example:
        model = diin_tf.load("pretrained")
        model.predict([("A dog runs.", "An animal moves.")])
    """
    model = open_predictor(path, data_folder(data_dir), labels=labels)
    if labels is not None and not model.is_labelled_by_user:
        raise UserError(f"{path} has its own labels, {','.join(model.labels)}; leave out labels=")
    return model


def train(
    name: str | None = None,
    *,
    train: Pairs | None = None,
    dev: Pairs | None = None,
    test: Pairs | None = None,
    mix: Pairs | None = None,
    vectors: PathName | None = None,
    init_from: PathName | Predictor | None = None,
    teacher: PathName | Predictor | None = None,
    run_dir: PathName | None = None,
    settings: Changes | None = None,
    labels: Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    label_map: Mapping[Any, str] | None = None,
    where: Where | None = None,
    dev_where: Where | None = None,
    test_where: Where | None = None,
    data_dir: PathName | None = None,
) -> Predictor:
    """Trains, as `diin train` does, and returns the best model. The same call resumes a run.

    Args:
        name: An experiment. Without one, `init_from` is fine-tuned by a short recipe.
        train, dev, test, mix: Pairs: a path, a list of paths, tuples, dicts, a frame or a dataset.
        vectors: A file of word vectors, or "none". By default the experiment's GloVe.
        init_from: The run to start from: its folder, or a loaded model with its present weights.
        teacher: A model to learn from: any name that `load` takes, or a loaded model.
        run_dir: By default `runs/NAME/seed-N`.
        settings: Any of the keys that `diin list NAME` shows.
        labels: Your task's classes, in the order of their numbers.
        columns: The column of a `premise`, `hypothesis`, `label` or `id`, where it is not found.
        label_map: Other names of the classes.
        where, dev_where, test_where: Which rows of `train`, `dev` and `test` to read.
        data_dir: For downloads and caches.

    Example:
        tuned = diin_tf.train(init_from="runs/gru", train="pairs.jsonl", settings={"steps": 3})
    """
    with needing_full_install("training"):
        from diin_tf.training.planning import plan_job
        from diin_tf.training.threshold import fit_threshold

    show_progress()
    filters = {"train": where, "dev": dev_where, "test": test_where}
    try:
        with meeting_workers(run_dir) as rendezvous:
            job = plan_job(
                None if name is None else find(name),
                changes=dict(settings or {}) | ({} if labels is None else {"labels": labels}),
                files={"train": train, "dev": dev, "test": test, "mix": mix, "vectors": vectors},
                run_dir=run_dir,
                init_from=init_from,
                teacher=teacher,
                data_dir=data_dir,
                columns=columns or {},
                label_map=label_map or {},
                where={role: conditions or {} for role, conditions in filters.items()},
            )
            is_chief = True
            if not (job.answers and job.answers.only_threshold):
                with needing_full_install("training"), borrowed_process(job.settings.onednn):
                    from diin_tf.training import start

                    is_chief = start.train(job, rendezvous) is not None
            if job.answers and is_chief:
                log.info(fit_threshold(job, job.answers))
    except Interrupted as interruption:
        log.warning(str(interruption))
        if interruption.signal_number == signal.SIGINT:
            raise KeyboardInterrupt from None
        raise SystemExit(128 + interruption.signal_number) from None
    return load(job.run_dir, data_dir=job.data_dir)
