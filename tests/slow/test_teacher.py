"""Training on another model's probabilities, and on pairs that rules make."""

import json
import shutil
from unittest.mock import patch

import numpy as np
import pytest

import diin_tf
from benchmarks.samples import narrow
from diin_tf.inference.predictor import Predictor
from diin_tf.runs.folder import RunFolder
from diin_tf.training import teaching
from tests.helpers import assert_same_weights, diin, eagerly, probabilities, read_jsonl, write_jsonl


def test_the_loss_mixes_the_teachers_answer_with_any_gold_label(toy, trained, tmp_path):
    teacher = diin_tf.load(trained("sum-snli"))
    rows = read_jsonl(toy.train_file)[:8]
    rows[:3] = [row | {"label": None} for row in rows[:3]]
    order = teacher.labels[::-1]
    settings = dict(word.split("=") for word in narrow("sum-snli"))
    settings |= {"steps": 1, "learning_rate": 1e-12, "keep_rate": 1, "teacher_weight": 0.25}
    data = {"train": rows, "dev": toy.dev_file, "vectors": toy.vectors, "labels": order}
    student = diin_tf.train(
        "sum-snli", **data, teacher=teacher, run_dir=tmp_path, settings=settings
    )

    targets = probabilities(teacher.predict(rows))[:, ::-1]
    gold = np.eye(3)[[order.index(row["label"]) for row in rows[3:]]]
    targets[3:] = 0.25 * targets[3:] + 0.75 * gold
    expected = -np.sum(targets * np.log(probabilities(student.predict(rows)))) / len(rows)
    assert RunFolder(tmp_path).metrics()[0]["cross_entropy"] == pytest.approx(expected, abs=1e-5)


@eagerly
def test_answers_survive_an_interruption_and_a_taught_run_resumes(toy, trained, tmp_path):
    teacher = shutil.copytree(trained("sum-snli"), tmp_path / "teacher")
    texts = [
        {key: row[key] for key in ("premise", "hypothesis")} for row in read_jsonl(toy.train_file)
    ]
    flags = ["--train", write_jsonl(tmp_path / "texts.jsonl", texts), "--teacher", teacher]
    flags += ["--dev", toy.dev_file, "--vectors", toy.vectors, "--data-dir", tmp_path / "data"]
    asked, score = [], Predictor.probabilities

    def counting(self, pairs, features):
        asked.append(len(pairs))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return score(self, pairs, features)

    def train(name, steps):
        sets = ["--steps", steps, "--set", *narrow("sum-snli")]
        return diin("sum-snli", *flags, "--run-dir", tmp_path / name, *sets)

    with (
        patch.object(teaching, "_BLOCK", 50),
        patch.object(Predictor, "probabilities", counting),
    ):
        assert train("a", 2).status == 130
        assert [train(*run).status for run in (("a", 2), ("a", 4), ("b", 4))] == [0, 0, 0]
    assert asked == [50, 40, 40]
    assert_same_weights(tmp_path / "a", tmp_path / "b")

    flags += ["--teacher", f"{teacher}/"]
    result = train("a", 4)
    assert result.status == 0 and "The teacher labels 90 of 90 training pairs" in result.err
    shutil.rmtree(teacher)
    shutil.copytree(tmp_path / "b", teacher)
    assert "has changed" in train("a", 6).refusal()


@eagerly
def test_a_study_does_not_count_another_teachers_run_as_finished(toy, trained, tmp_path):
    teacher, run = trained("sum-snli"), tmp_path / "sum-snli/seed-0"
    toy.train("sum-snli", run, 1, ["--teacher", teacher])
    words = ["study", *toy.command("sum-snli", tmp_path, 1), "--print-commands", "--teacher"]
    assert diin(*words, teacher)[:2] == (0, "")
    assert str(run) in diin(*words, "pretrained").out


@eagerly
def test_augmented_pairs_join_the_training_data(shared, toy, tmp_path):
    flags = ["--data-dir", tmp_path / "data"]
    run = toy.train("sum-snli", tmp_path / "run", 1, flags, augment=40)
    record = json.loads((run / "run.json").read_text())
    assert (record["corpus_pairs"], record["train_pairs"]) == (90, 90 + 40)
    (added,) = tmp_path.glob("data/private-*/augmented-*.jsonl")
    sentences = {row[side] for row in read_jsonl(added) for side in ("premise", "hypothesis")}
    assert sentences.isdisjoint(text for pair in toy.pairs for text in pair)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "augment=5"], "augment needs --dev"),
        (["--set", "augment=5", "--labels", "yes,no"], "augment makes pairs with the labels"),
        (["--teacher", "TEACHER", "--labels", "yes,no"], "the teacher's labels are"),
        (["--teacher", "absent"], "absent is not a run folder"),
    ],
)
@eagerly
def test_mistakes_are_named(words, cause, toy, trained):
    words = [trained("sum-snli") if word == "TEACHER" else word for word in words]
    flags = ["--train", toy.train_file, "--vectors", "none"]
    assert cause in diin("prepare", "sum-snli", *flags, *words).refusal()
