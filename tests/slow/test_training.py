import json
import shutil

import keras
import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import diin_tf
from benchmarks.samples import narrow
from diin_tf.runs.folder import RunFolder
from diin_tf.training.board import Board
from tests.helpers import (
    assert_same_weights,
    checkpoint_arrays,
    diin,
    eagerly,
    probabilities,
    read_jsonl,
    write_jsonl,
)


def evaluations(run):
    return [line for line in read_jsonl(run / "metrics.jsonl") if "dev_accuracy" in line]


def results(run):
    return json.loads((run / "results.json").read_text())


def test_the_demo_learns_and_says_what_it_is(demo_run):
    assert results(demo_run)["scores"]["synthetic_test"]["accuracy"] > 0.9
    said = demo_run.with_suffix(".log").read_text()
    assert all(
        part in said for part in ("was synthetic", "Expected duration", f"predict {demo_run}")
    )


@eagerly
def test_the_seed_decides_the_run(toy, tmp_path):
    first, same, other = (
        toy.train("sum-snli", tmp_path / str(n), 2, seed=seed) for n, seed in enumerate([0, 0, 1])
    )
    assert_same_weights(first, same)
    ours, theirs = map(checkpoint_arrays, (first, other))
    assert any((array != theirs[name]).any() for name, array in ours.items())


def test_tensorboard_has_every_part(gru_run):
    events = EventAccumulator(str(gru_run / "tensorboard")).Reload()
    tags = set(events.Tags()["tensors"])
    assert tags >= {
        *(f"loss/{part}" for part in ("total", "cross_entropy", "l2", "difference")),
        *("schedule/keep_rate", "schedule/l2_coefficient"),
        *("step/gradient_norm", "step/pairs_per_second"),
        *("accuracy/train", "accuracy/toy_dev", "confusion/toy_dev", "mistakes/toy_dev"),
    }
    assert any(tag.startswith("weights/") for tag in tags)
    assert b"hidden_width" in b"".join(events.PluginTagToContent("hparams").values())
    words, vectors = ((gru_run / f"tensorboard/{n}.tsv").read_text() for n in ("words", "vectors"))
    assert words.startswith("baker\n")
    assert words.count("\n") == vectors.count("\n")


@eagerly
def test_tensorboard_forgets_the_steps_that_a_resumed_run_repeats(toy, gru_run, tmp_path):
    run = shutil.copytree(gru_run, tmp_path / "run")
    toy.train("gru-single", run, 14, log_every=1)
    for name in ("checkpoint.npz", "best.keras"):
        shutil.copy(gru_run / name, run)  # as if it had been killed before it saved
    toy.train("gru-single", run, 15, log_every=1)
    events = EventAccumulator(str(run / "tensorboard"), {"tensors": 0}).Reload()
    assert [event.step for event in events.Tensors("loss/total")] == [12, 13, 14, 15]


def test_tensorboard_forgets_them_however_soon_the_run_resumes(gru_run, tmp_path):
    folder = RunFolder(shutil.copytree(gru_run, tmp_path / "run"))
    for _ in range(3):
        with Board(folder, first_step=12) as board:
            board.add_step(13, {"loss": 1.0})
    events = EventAccumulator(str(folder.tensorboard_path), {"tensors": 0}).Reload()
    assert [event.step for event in events.Tensors("loss/total")] == [12, 13]


@eagerly
def test_tensorboard_has_the_pictures_of_the_best_model(toy, tmp_path):
    ties = {"learning_rate": 1e-9, "eval_every": 1, "later_wins_ties": True}
    run = toy.train("sum-snli", tmp_path, 3, **ties)
    events = EventAccumulator(str(run / "tensorboard"), {"tensors": 0}).Reload()
    for tag in ("confusion/toy_dev", "mistakes/toy_dev"):
        assert events.Tensors(tag)[-1].step == results(run)["best_step"] == 3


def test_a_small_corpus_stops_early_keeps_the_best_and_can_be_extended(toy, tmp_path):
    options = {"learning_rate": 1e-9, "eval_every": 1000, "patience": 35_000, "patience_epochs": 2}
    run = toy.train("sum-snli", tmp_path, 100, sgd_after=6, log_every=6, **options)
    assert [line["step"] for line in evaluations(run)] == [6, 12, 18]
    assert (results(run)["best_step"], results(run)["stopped_early"]) == (6, True)
    rates = [line["learning_rate"] for line in read_jsonl(run / "metrics.jsonl") if "loss" in line]
    assert rates == [1e-9, 1e-9, 3e-4]
    best = keras.models.load_model(run / "best.keras").get_weights()[-1]
    assert not any(np.array_equal(best, array) for array in checkpoint_arrays(run).values())

    toy.train("sum-snli", run, 100, sgd_after=6, **options)
    assert results(run)["step"] == 18
    toy.train("sum-snli", run, 101, sgd_after=6, **options)
    assert results(run)["step"] > 18


def test_patience_waits_for_the_warm_up(toy, tmp_path):
    run = toy.train("sum-snli", tmp_path, 100, learning_rate=1e-9, patience=6, warmup_steps=12)
    assert (results(run)["best_step"], results(run)["step"]) == (6, 18)


def test_test_files_are_scored_with_the_best_model(toy, tmp_path):
    # Every model gets one of these right, so the first stays the best while the weights move on.
    tie = [{"premise": "a", "hypothesis": "b", "label": label} for label in range(3)]
    files = ["--train", toy.train_file, "--vectors", toy.vectors, "--test", toy.dev_file]
    files += [
        "--dev",
        write_jsonl(tmp_path / "tie.jsonl", tie),
        "--run-dir",
        run := tmp_path / "run",
    ]
    sets = [*narrow("sum-snli"), "optimizer=adam", "learning_rate=0.03"]
    assert diin("sum-snli", *files, "--steps", 12, "--set", *sets).status == 0
    assert results(run)["best_step"] == 6
    stored, best = (
        RunFolder(run).predictions("toy_dev", 31),
        diin("predict", run, toy.dev_file).lines(),
    )
    np.testing.assert_allclose(probabilities(stored), probabilities(best), atol=1e-6)


@eagerly
def test_word_vectors_start_from_the_file(toy, tmp_path):
    run = toy.train("demo", tmp_path, 1, train_words=False, precision="bfloat16", dense_blocks=1)
    predictor = diin_tf.load(run)
    table = predictor.network.word_table.embeddings.numpy()
    word, *numbers = toy.vectors.read_text().splitlines()[3].split()
    row = table[predictor.featuriser.vocabulary.word_ids[word]]
    assert row.tolist() == pytest.approx([float(number) for number in numbers])
    assert not table[0].any()
    assert predictor.network.compute_dtype == "float32"


@eagerly
def test_starting_from_a_run(toy, gru_run, tmp_path):
    (tmp_path / "v.txt").write_text("baker" + " 9" * 8 + "\nzebra" + " 7" * 8 + "\n")
    rows = [
        {"question1": f"baker {'zebra ' * i}", "question2": "baker", "is_duplicate": i % 2}
        for i in range(12)
    ]
    own = write_jsonl(tmp_path / "own.jsonl", rows)
    words = ["gru-single", "--init-from", gru_run, "--steps", 1, "--vectors", tmp_path / "v.txt"]
    words += ["--set", *narrow("gru-single"), "learning_rate=1e-9", "calibrate=false"]
    parent = diin_tf.load(gru_run)

    result = diin(*words, "--train", own, "--labels", "no,yes", "--run-dir", tmp_path / "a")
    assert "the classifier is new" in result.err
    child = diin_tf.load(tmp_path / "a")
    assert child.predict([("a", "b")])[0]["probabilities"].keys() == {"no", "yes"}
    old, new = (p.network.word_table.embeddings.numpy() for p in (parent, child))
    np.testing.assert_array_equal(new, [*old, [7] * 8])
    np.testing.assert_allclose(
        child.network.hidden[0].kernel, parent.network.hidden[0].kernel, atol=1e-6
    )

    reordered = ["--labels", ",".join(parent.labels[::-1]), "--run-dir", tmp_path / "b"]
    assert diin(*words, "--train", toy.train_file, *reordered).status == 0
    ours, theirs = (
        probabilities(p.predict(toy.pairs)) for p in (diin_tf.load(tmp_path / "b"), parent)
    )
    np.testing.assert_allclose(ours[:, ::-1], theirs, atol=1e-5)

    wider = ["hidden_width=9", "--train", toy.train_file, "--run-dir", tmp_path / "c"]
    assert "hidden_width=8" in diin(*words, *wider).refusal()
