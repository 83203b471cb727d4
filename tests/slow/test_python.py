"""The Python interface, as an engineer uses it."""

import json
import os
import random
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pandas as pd
import pytest

import diin_tf
from benchmarks.paths import ROOT
from benchmarks.samples import narrow
from diin_tf.cli.arguments import parse
from diin_tf.cli.training import job_of
from tests.forking import fork
from tests.helpers import (
    STORED,
    assert_same_weights,
    diin,
    eagerly,
    finish,
    probabilities,
    read_jsonl,
)

EXAMPLE = ROOT / "examples" / "own_model.py"


@pytest.fixture(scope="module")
def model(gru_run):
    return diin_tf.load(gru_run)


@pytest.fixture
def frame(toy):
    return pd.DataFrame(read_jsonl(toy.dev_file))


def test_training_from_frames_gives_the_commands_weights(toy, gru_run, frame, tmp_path):
    settings = dict(word.split("=") for word in narrow("gru-single")) | {"steps": 12}
    rows = [(row["premise"], row["hypothesis"], row["label"]) for row in read_jsonl(toy.train_file)]

    def train(name):
        data = {"train": iter(rows), "dev": frame, "vectors": toy.vectors}
        return diin_tf.train("gru-single", **data, run_dir=tmp_path / name, settings=settings)

    state = random.getstate()
    with ThreadPoolExecutor() as pool:
        in_thread = pool.submit(train, "thread")
        model = train("main")
        assert in_thread.result().labels == model.labels
    assert random.getstate() == state
    for name in ("main", "thread"):
        assert_same_weights(tmp_path / name, gru_run)
    rows.pop()
    with pytest.raises(diin_tf.UserError, match="the train data"):
        train("main")


@eagerly
def test_every_form_of_pairs_gives_the_commands_results(model, gru_run, toy, frame):
    (expected,) = diin("evaluate", gru_run, toy.dev_file, "--json").lines()
    assert model.evaluate(toy.dev_file) == expected
    renamed = frame.rename(columns={"premise": "a"})
    assert model.evaluate(renamed, columns={"premise": "a"}) == expected | {"file": "pairs"}
    results = model.predict(toy.dev_file)
    assert model.predict(frame) == model.predict(iter(toy.pairs)) == results
    assert model.predict([]) == []


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (("ab", "cd"), "not one pair"),
        ([("a", None)], "row 1: the hypothesis"),
        (
            pd.DataFrame({"premise": ["a", np.nan], "hypothesis": "b", "label": 0}),
            "row 2: the premise",
        ),
        (pd.DataFrame({"x": ["a"], "y": "b"}), "no premise column"),
        (7, "must be a path"),
    ],
)
def test_bad_pairs_are_refused_alike_everywhere(model, pairs, cause, tmp_path):
    def train(pairs):
        diin_tf.train("demo", train=pairs, vectors="none", run_dir=tmp_path)

    for use in (model.predict, model.evaluate, model.dataset, model.request, train):
        with pytest.raises(diin_tf.UserError, match=cause):
            use(pairs)


def test_a_fresh_process_trains_and_predicts_in_threads_and_is_left_as_it_was(
    shared, toy, tmp_path
):
    script = """
import gc, logging, os, sys, diin_tf
from concurrent.futures import ThreadPoolExecutor
import tensorflow as tf

def state():
    loggers = [logging.getLogger(name).level for name in ("", "absl", "tensorflow")]
    tf32 = tf.config.experimental.tensor_float_32_execution_enabled()
    ours = {name: value for name, value in os.environ.items() if name.startswith(("TF_", "KERAS"))}
    return gc.get_threshold(), loggers, tf32, ours

before, settings = state(), {"steps": 1, "exact_match": True, "hidden_width": 2, "word_width": 2}
model = diin_tf.train("sum-snli", train=sys.argv[1], vectors="none", settings=settings)
assert state() == before, (state(), before)
answers = list(ThreadPoolExecutor(8).map(model.predict, [[("Cats sat.", "A hound runs")]] * 8))
assert all(answer == answers[0] for answer in answers)
"""
    env = {k: v for k, v in os.environ.items() if not k.startswith(("TF_", "KERAS"))}
    command = [sys.executable, "-c", script, toy.train_file]
    env["PYTHONPATH"] = os.pathsep.join(map(str, (ROOT, ROOT / "preprocessing")))
    subprocess.run(command, cwd=tmp_path, env=env, check=True)


def test_another_keras_backend_is_refused_and_not_replaced(gru_run, monkeypatch):
    monkeypatch.setattr(keras.backend, "backend", lambda: "jax")
    with pytest.raises(diin_tf.UserError, match="KERAS_BACKEND=tensorflow"):
        diin_tf.load(gru_run)


@eagerly
def test_a_result_says_whether_its_pair_was_cropped(model):
    results = model.predict([("word " * 12, "a"), ("word " * 13, "a"), ("a", "word " * 13)])
    assert [result["cropped"] for result in results] == [False, True, True]


def test_the_network_trains_under_fit_with_stock_callbacks(gru_run, frame, tmp_path):
    model = diin_tf.load(gru_run)
    data, before = model.dataset(frame, batch_size=8), probabilities(model.predict(frame))
    labels = np.concatenate([y for _, y in data])
    assert [model.labels[label] for label in labels] == list(frame["label"])
    np.testing.assert_allclose(
        keras.ops.softmax(model.network.predict(data, verbose=0)), before, atol=1e-5
    )

    callbacks = [
        keras.callbacks.EarlyStopping(patience=9, restore_best_weights=True),
        keras.callbacks.ModelCheckpoint(tmp_path / "fitted.keras"),
        keras.callbacks.LearningRateScheduler(lambda epoch: 0.01),
    ]
    history = model.network.fit(
        data, validation_data=data, epochs=3, callbacks=callbacks, verbose=0
    )
    assert history.history["val_loss"][-1] < history.history["val_loss"][0]
    assert np.abs(probabilities(model.predict(frame)) - before).max() > 1e-3
    assert keras.models.load_model(tmp_path / "fitted.keras").compiled


@eagerly
def test_encode_gives_the_vectors_that_the_classifier_reads(model, toy):
    premises, hypotheses = zip(*toy.pairs, strict=True)
    x = np.hstack([model.encode(premises), model.encode(hypotheses, side="hypothesis")])
    for layer in (*model.network.hidden, model.network.classifier):
        x = layer(x)
    np.testing.assert_allclose(
        keras.ops.softmax(x), probabilities(model.predict(toy.pairs)), atol=1e-5
    )
    assert model.encode([]).shape == (0, 8)
    with pytest.raises(diin_tf.UserError, match="on its own"):
        diin_tf.load(STORED / "v1/demo").encode(["a"])


@eagerly
def test_an_explanation_has_tokens_and_scores_and_draws_itself():
    model, pair = diin_tf.load(STORED / "v1/demo"), ("The calm nurse is reading.", "The nurse is")
    why, (result,) = model.explain(*pair), model.predict([pair])
    assert why.tokens["hypothesis"] == ["The", "nurse", "is"]
    assert (why.scores.shape, why.attention["premise"].shape) == ((6, 3), (6, 6))
    assert why.scores.any()
    assert why.probabilities == pytest.approx(result["probabilities"], abs=1e-5)
    assert why._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(diin_tf.UserError, match="single run folder"):
        diin_tf.load(STORED / "v1/export").explain(*pair)


def test_fine_tuning_takes_the_network_and_fits_its_recipe_to_the_pairs(
    toy, gru_run, trained, tmp_path
):
    def words(parent):
        return ["train", "--init-from", str(parent), "--train", str(toy.train_file)]

    def settings(name, *flags):
        flags += ("--run-dir", tmp_path / name, "--set", "devices=CPU:0")
        result = diin(*words(trained("sum-snli")), *flags)
        assert result.status == 0 and "from scratch" not in result.err, result.err
        return json.loads((tmp_path / name / "run.json").read_text())["settings"]

    whole, larger = settings("whole", "--limit", 12), job_of(parse(words(gru_run))).settings
    assert (larger.hidden_width, larger.tokenizer, larger.vectors) == (8, "alphanumeric", "none")
    assert whole["steps"] == whole["anneal_steps"] < larger.steps
    extended = settings("whole", "--limit", 12, "--steps", whole["steps"] + 1)
    assert extended == whole | {"steps": whole["steps"] + 1}
    assert "--train" in diin("train", "--init-from", gru_run).refusal()


def test_a_model_of_ones_own_trains_resumes_exports_and_is_reported(toy, registry, tmp_path):
    run, own = tmp_path / "runs/mine", ["--import", EXAMPLE]
    words = [*own, "aligned-words", *toy.files, "--set", "width=5", "devices=CPU:0", "--steps"]
    assert diin(*words, 2, "--run-dir", run).status == 0
    assert "Resuming" in diin(*words, 5, "--run-dir", run).err
    assert diin(*words, 5, "--run-dir", tmp_path / "undisturbed").status == 0
    assert_same_weights(run, tmp_path / "undisturbed")
    assert keras.models.load_model(run / "best.keras").project.units == 5

    assert diin("export", run, tmp_path / "export", *own).status == 0
    ours, served = (
        diin("predict", path, toy.dev_file, *own).lines() for path in (run, tmp_path / "export")
    )
    np.testing.assert_allclose(probabilities(served), probabilities(ours), atol=1e-5)
    assert finish(fork("report", run, "--out", tmp_path)).status == 0  # without --import
    assert "width=5" in (tmp_path / "runs.csv").read_text()
    assert "toy_dev,mine,31" in (tmp_path / "scores.csv").read_text()
    assert f"--import {EXAMPLE}" in diin("study", "aligned-words", *own, "--print-commands").out

    message = finish(fork("predict", run, toy.dev_file)).refusal()
    assert "AlignedWords" in message and "--import" in message
    for missing in ("absent.py", "absent"):
        assert missing in diin("list", "--import", missing).refusal()


def test_registering_keeps_our_names(registry):
    own = runpy.run_path(str(EXAMPLE))["AlignedWords"]
    with pytest.raises(diin_tf.UserError, match="must be new"):
        diin_tf.register("diin")(own)
    with pytest.raises(diin_tf.UserError, match="no subclass"):
        diin_tf.register("mine")(dict)
