"""After training on answers: fits the threshold, and sets the model beside its parent."""

import filecmp
import shutil
from itertools import chain

from tabulate import tabulate

from diin_data.progress import printable
from diin_tf.backends.opening import open_predictor
from diin_tf.checking.evaluation import AnswerEvaluation, AnswerScores
from diin_tf.checking.scoring import best_threshold, in_words
from diin_tf.errors import UserError
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.protection import check_run_folder
from diin_tf.runs.stored_model import StoredModel
from diin_tf.training.job import Job, LabelledAnswers

_ROWS = {"auc": "AUC", "false_alarms": "false alarms", "misses": "misses"}


def fit_threshold(job: Job, answers: LabelledAnswers) -> str:
    """Stores it with the run, and returns what to tell the user."""
    run, parent = RunFolder(job.run_dir), None
    if job.init_from:
        parent = AnswerEvaluation(job.parent, answers.held_out, "").run()
    before = parent.summary() if parent else None
    models = {str(job.init_from): before} if before else {}
    if parent and not answers.only_threshold:  # so that tuning gets no credit for the threshold
        parent.threshold = best_threshold(parent.answers)
        models["with a fitted threshold"] = parent.summary()
    with run.locked():
        if parent and answers.only_threshold:
            child = parent
            _copy_parent(job, run)
        else:
            child = AnswerEvaluation(
                open_predictor(run.path, job.data_dir), answers.held_out, ""
            ).run()
        if not (answers.only_threshold and _has_a_best_threshold(child)):
            child.threshold = best_threshold(child.answers)
        run.write_record(run.record.model_copy(update={"threshold": child.threshold}))
    after = child.summary()

    models[str(job.run_dir)] = after
    kind = "labelled" if answers.only_threshold else "held-out"
    lines = [
        f"On the {len(answers.held_out):,} {kind} answers:",
        _side_by_side({printable(name): scores for name, scores in models.items()}),
        "The new threshold was fitted on these answers, so expect somewhat more errors on others.",
    ]
    if before and answers.only_threshold and after["threshold"] == before["threshold"]:
        lines[-1] = printable(f"No threshold does better on them than that of {job.init_from}.")
    elif answers.only_threshold:
        lines.append("Only the threshold was fitted. The weights are the parent's.")
    elif before and _auc(after) <= _auc(before):
        lines.append(
            printable(f"The tuned model is no better than {job.init_from}. Keep using that.")
        )
    return "\n".join(lines)


def _has_a_best_threshold(evaluation: AnswerEvaluation) -> bool:
    """On a few answers many thresholds tie, and the model's own rests on more."""
    scores = evaluation.summary()["answers"]
    best = scores["thresholds"]["best balanced accuracy"]
    return scores["balanced_accuracy"] >= best["balanced_accuracy"]


def _auc(scores: AnswerScores) -> float:
    return (scores["claims"] or scores["answers"])["auc"]


def _side_by_side(models: dict[str, AnswerScores]) -> str:
    rows = [["threshold", *(str(scores["threshold"]) for scores in models.values())]]
    for unit in ("answers", "claims"):
        each = [
            scores["answers"] if unit == "answers" else scores["claims"]
            for scores in models.values()
        ]
        rows += (
            [f"{unit}: {title}", *(in_words(scores, name) for scores in each if scores)]
            for name, title in _ROWS.items()
            if all(each)
        )
    return tabulate(rows, ["", *models], disable_numparse=True)


def _copy_parent(job: Job, run: RunFolder) -> None:
    """A folder that has the same weights is left as it is, so a threshold can be fitted again."""
    parent = StoredModel.named(str(job.init_from))
    if not parent.has_model:
        raise UserError(f"--init-from needs a run folder or a ready model, not {parent.path}")
    if run.record_path.exists():
        names = [file.name for file in parent.model_files]
        if filecmp.cmpfiles(parent.path, run.path, names, shallow=False)[0] != names:
            raise UserError(
                f"{run.path} holds another model than {job.init_from}; choose another --run-dir"
            )
        return
    check_run_folder(run, chain.from_iterable(job.given.values()))
    for file in parent.model_files:
        shutil.copyfile(file, run.path / file.name)
    run.write_record(parent.record.model_copy(update={"init_from": str(job.init_from)}))
