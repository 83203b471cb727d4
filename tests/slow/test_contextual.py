"""Models on a pretrained encoder: training, storing, tuning and exporting them."""

import json
import shutil

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf
from tokenizers import Tokenizer

import diin_tf
from benchmarks.tiny_encoders import tiny_encoder, write_encoder
from diin_tf.engine import optimizers, schedules
from diin_tf.engine.gradients import not_entailed_loss
from diin_tf.experiments import find
from diin_tf.runs.folder import RunFolder
from keras_models.structure import stored_weights
from tests.helpers import (
    ODD_PAIRS,
    checkpoint_arrays,
    diin,
    eagerly,
    probabilities,
    write_jsonl,
)


def test_a_run_holds_the_adapter_and_no_copy_of_its_base(trained):
    run = trained("ready-large")
    names = {name.split("/")[-1] for name in checkpoint_arrays(run) if "/encoder/" in name}
    assert names == {"down", "up", "0", "1"}
    shutil.unpack_archive(run / "best.keras", unpacked := run.parent / "unpacked-large", "zip")
    sizes = []
    with h5py.File(unpacked / "model.weights.h5") as file:
        file.visititems(lambda _, item: sizes.append(getattr(item, "size", 0)))
    network = diin_tf.load(run).network
    assert sum(sizes) == sum(np.prod(weight.shape) for weight in network.trainable_weights)
    with pytest.raises(ValueError, match="only the trained weights"):
        keras.saving.load_model(run / "best.keras")


@eagerly
def test_tuning_on_answers_teaches_the_context_and_stores_a_threshold(trained, tmp_path):
    rows = [  # short, since this model reads twelve pieces
        {
            "question": "b",
            "sources": [f"a {n // 2}"],
            "answer": "cd"[n % 2],
            "spans": [[0, 1]] * (n % 2),
        }
        for n in range(20)
    ]
    file, run = write_jsonl(tmp_path / "log.jsonl", rows), tmp_path / "run"
    words = "--init-from", trained("ready-large"), "--train", file, "--run-dir", run
    result = diin("train", *words, "--steps", 1, "--set", "rehearse=0")
    assert "On the 4 held-out answers" in result.out and "claims: AUC" in result.out
    model, (scores,) = diin_tf.load(run), RunFolder(run).results().scores.values()
    assert model.reads_context and model.threshold != 0.5
    learned = RunFolder(run).predictions("held-out claims", scores.pairs)
    assert all(row["hypothesis"].startswith("b «") for row in learned)
    checked = {
        c["probabilities"]["entailment"]
        for r in rows
        for c in model.check(r["answer"], r["sources"], r["question"]).claims
    }
    for row in learned:  # training scored the very pairs that `check` reads
        assert any(
            p == pytest.approx(row["probabilities"]["entailment"], abs=1e-6) for p in checked
        )


def test_a_run_refuses_another_base(trained, tmp_path):
    run = shutil.copytree(trained("ready-large"), tmp_path / "run")
    record = json.loads((run / "run.json").read_text())
    record["settings"]["encoder_name"] = str(
        write_encoder(tmp_path / "other", "deberta", seed=1, num_hidden_layers=1)
    )
    (run / "run.json").write_text(json.dumps(record))
    with pytest.raises(diin_tf.UserError, match="trained on other weights"):
        diin_tf.load(run)


def test_an_export_takes_ids_and_needs_no_checkpoint(trained, toy, tmp_path):
    run = shutil.copytree(trained("diin-contextual"), tmp_path / "run")
    record = json.loads((run / "run.json").read_text())
    encoder = shutil.copytree(tiny_encoder("bert"), tmp_path / "private" / "bert")
    record["settings"] |= {"encoder_name": str(encoder), "long_premise": "crop"}
    (run / "run.json").write_text(json.dumps(record))
    model, pairs = diin_tf.load(run), toy.pairs[:3] + ODD_PAIRS
    expected = probabilities(model.predict(pairs))
    model.export(export := tmp_path / "export")
    shutil.rmtree(encoder)

    assert "private" not in (export / "assets.extra" / "export.json").read_text()
    opened = diin_tf.load(export)
    np.testing.assert_allclose(probabilities(opened.predict(pairs)), expected, atol=1e-5)
    tokenizer = Tokenizer.from_file(str(export / "tokenizer.json"))
    tokenizer.enable_padding()
    rows = [0, 1, 2, 5, 8]  # one has no word, and one is longer than the model reads
    encoded = tokenizer.encode_batch([pairs[row] for row in rows])
    serve = tf.saved_model.load(export).signatures["serving_default"]
    inputs = {
        "input_ids": tf.constant([e.ids for e in encoded]),
        "token_type_ids": tf.constant([e.type_ids for e in encoded]),
        "attention_mask": tf.constant([e.attention_mask for e in encoded]),
    }
    for extra in (0, 600):  # as TensorFlow Serving pads
        padded = {
            k: tf.pad(x, [(0, 0), (0, extra)], "CONSTANT", x[0, 0]) for k, x in inputs.items()
        }
        np.testing.assert_allclose(serve(**padded)["probabilities"], expected[rows], atol=1e-5)


@pytest.mark.parametrize("name", ["diin-contextual", "ready-large"])
def test_an_explanation_scores_each_pair_of_pieces(name, trained):
    explanation = diin_tf.load(trained(name)).explain("The man sleeps.", "A dog")
    assert explanation.tokens["premise"] == ["[CLS]", "the", "man", "sleeps", ".", "[SEP]"]
    assert explanation.scores.shape == (6, 3)
    # A cell can be zero: behind a dead ReLU, or where no later layer reads its token.
    assert explanation.scores.any(axis=0).all() and np.isfinite(explanation.scores).all()


def test_an_adapter_resumes_on_two_devices(trained, toy, tmp_path):
    run = shutil.copytree(trained("ready-large"), tmp_path / "run")
    before = checkpoint_arrays(run)
    toy.train("ready-large", run, 3, ["--train", toy.odd_file], devices="CPU:0,CPU:1")
    changes = [
        np.abs(array - before[name]).max()
        for name, array in checkpoint_arrays(run).items()
        if name.startswith("weight")
    ]
    assert 0 < min(changes) <= max(changes) < 2 * find("ready-large").settings.learning_rate


@eagerly
def test_tuning_starts_from_the_adapter_and_takes_two_way_rows_and_a_teacher(
    trained, toy, tmp_path
):
    parent = diin_tf.load(trained("ready-large"))
    labels = ["not_entailment" if index % 3 else "entailment" for index in range(len(toy.pairs))]
    pairs = [(*pair, label) for pair, label in zip(toy.pairs, labels, strict=True)]
    tuned = diin_tf.train(
        init_from=parent,
        teacher=parent,
        train=pairs,
        dev=pairs,
        run_dir=tmp_path,
        settings={"steps": 1, "learning_rate": 1e-9, "devices": "CPU:0"},
    )
    before, after = stored_weights(parent.network), stored_weights(tuned.network)
    assert before.keys() == after.keys()
    for path in (path for path in before if not path.startswith("classifier")):
        np.testing.assert_allclose(after[path], before[path], atol=1e-7)

    run = RunFolder(tmp_path)
    ((name, score),) = run.results().scores.items()
    rows = run.predictions(name, len(pairs))
    assert [row["gold_label"] for row in rows] == labels
    right = [(row["label"] == "entailment") == (row["gold_label"] == "entailment") for row in rows]
    assert score.accuracy == pytest.approx(np.mean(right))


def test_a_two_way_row_costs_the_log_of_the_summed_probability():
    logits = tf.math.log([[0.5, 0.2, 0.3], [0.1, 0.8, 0.1]]) + 7
    np.testing.assert_allclose(not_entailed_loss(logits, 1), -np.log([0.8, 0.2]), rtol=1e-5)


def test_adamw_is_that_of_keras_and_spares_vectors():
    random, theirs = np.random.default_rng(0), keras.optimizers.AdamW(0.1, 0.3, epsilon=1e-12)
    starts = [random.normal(size=shape).astype("float32") for shape in ((2, 3), (3,))]
    ours, expected = map(tf.Variable, starts), list(map(keras.Variable, starts))
    theirs.exclude_from_weight_decay(expected[1:])
    states = [(w, [tf.Variable(tf.zeros_like(w)) for _ in range(2)]) for w in ours]
    for step in (1, 2, 3):
        slopes = [tf.constant(random.normal(size=s.shape), tf.float32) for s in starts]
        theirs.apply(slopes, expected)
        constants = optimizers.Constants(0.9, 1e-12, tf.constant(step), 0.3)
        for (weight, state), slope in zip(states, slopes, strict=True):
            optimizers.update(weight, slope, state, optimizers.RULES["adamw"], 0.1, constants)
    for (weight, _), other in zip(states, expected, strict=True):
        np.testing.assert_allclose(weight, other, atol=1e-5)


def test_the_rate_rises_for_six_percent_of_the_epoch_and_then_falls():
    ramp = [schedules.epoch_ramp(find("diin-contextual").settings, s, 1000) for s in range(1000)]
    assert ramp[0] < 0.02 and 55 <= np.argmax(ramp) <= 60
    assert (ramp[500], ramp[999]) == pytest.approx((0.5, 0.02))


@eagerly
def test_frozen_layers_keep_the_parents_adapters_also_after_resuming(toy, tmp_path):
    encoder = write_encoder(tmp_path / "encoder", "deberta", num_hidden_layers=2)
    parent = toy.train("ready-large", tmp_path / "parent", 2, encoder_name=encoder)
    flags, frozen = ["--init-from", parent], {"frozen_layers": 1, "later_wins_ties": True}
    for steps in (1, 2):
        toy.train("ready-large", tmp_path / "run", steps, flags, encoder_name=encoder, **frozen)
    before, after = (stored_weights(diin_tf.load(r).network) for r in (parent, tmp_path / "run"))
    ups = {path: weight for path, weight in before.items() if path.endswith("widen/up")}
    assert all(np.any(weight) for weight in ups.values())
    assert [np.array_equal(weight, after[path]) for path, weight in ups.items()] == [True, False]
