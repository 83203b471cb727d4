"""The settings that the earlier systems' recipes need, which any model can use."""

import csv
import json

import numpy as np
import pytest
import tensorflow as tf

import diin_tf
from benchmarks.samples import narrow, random_batch
from diin_tf.engine import optimizers
from diin_tf.engine.devices import Cluster
from diin_tf.engine.step import TrainingStep
from diin_tf.experiments import find
from diin_tf.runs.folder import RunFolder
from keras_models import BowmanEncoders
from tests.forking import fork
from tests.helpers import (
    assert_same_weights,
    batching_for,
    checkpoint_arrays,
    diin,
    eagerly,
    finish,
    probabilities,
    write_jsonl,
)

ONE_DEVICE = {"devices": "CPU:0"}


def rates(run):
    return [line["learning_rate"] for line in RunFolder(run).metrics() if "learning_rate" in line]


def test_adagrad_divides_by_the_root_of_a_tenth_plus_all_squares_so_far():
    rule, weight = optimizers.RULES["adagrad"], tf.Variable([0.0])
    state = [tf.Variable([value]) for value in rule.initial_accumulators]
    for gradient in (3.0, 4.0):
        constants = optimizers.Constants(0, 1e-10, 1)
        optimizers.update(weight, tf.constant([gradient]), state, rule, 0.5, constants)
    assert weight.numpy() == pytest.approx([-0.5 * (3 / 9.1**0.5 + 4 / 25.1**0.5)])


@eagerly
def test_setbacks_cut_the_rate_restore_the_best_weights_and_end_the_run(toy, tmp_path):
    # One pair under all three labels is always a third right, so only the first evaluation gains.
    dev = [{"premise": "The baker", "hypothesis": "sings", "label": label} for label in range(3)]
    files = ["--train", toy.train_file, "--dev", write_jsonl(tmp_path / "dev.jsonl", dev)]
    changes = "eval_every=2 log_every=1 rate_cut=0.5 restore_best=true max_setbacks=3".split()

    def train(run, steps):
        flags = ["--vectors", toy.vectors, "--run-dir", tmp_path / run, "--steps", steps]
        result = diin("train", "sum-snli", *files, *flags, "--set", *narrow("sum-snli"), *changes)
        assert result.status == 0, result.err
        return result.err

    assert "3 evaluations have brought no gain" in train("whole", 50)
    assert rates(tmp_path / "whole") == [1, 1, 1, 1, 0.5, 0.5, 0.25, 0.25]
    best = diin_tf.load(tmp_path / "whole").network.classifier.kernel.numpy()
    last = checkpoint_arrays(tmp_path / "whole")["weight/classifier/kernel"]
    np.testing.assert_array_equal(last, best)
    train("resumed", 5), train("resumed", 50)
    assert_same_weights(tmp_path / "resumed", tmp_path / "whole")


def test_the_rate_decays_by_epochs_until_it_is_too_small(toy, tmp_path):
    changes = {"rate_decay": 0.1, "rate_decay_epochs": 2, "min_learning_rate": 0.05, "log_every": 6}
    assert rates(toy.train("sum-snli", tmp_path, 99, **changes)) == [1, 1, 0.1, 0.1]


def test_each_gradient_is_clipped_alone_and_l2_can_reach_a_whole_table():
    class WithPenalisedTable(BowmanEncoders):
        l2_kernels = property(lambda self: [self.word_table.embeddings])

    model = WithPenalisedTable(length=4, word_count=99, word_width=2, dense_layers=0)
    changes = {"optimizer": "sgd", "learning_rate": 100, "clip_norm": 1e-4, "clip_each": True}
    settings, before = find("sum-snli").settings.changed(changes | {"l2": 1}), model.get_weights()
    step = TrainingStep(model, settings, Cluster(), batching_for(model, settings))
    step([random_batch(model, [(3, 2)], np.random.default_rng(0))], 0)
    moves = [new - old for new, old in zip(model.get_weights(), before, strict=True)]
    assert list(map(np.linalg.norm, moves)) == pytest.approx([0.01] * 5, rel=1e-2)
    assert moves[0].any(axis=1).all()


def test_given_words_stay_frozen_at_unit_length_while_the_others_learn(toy, tmp_path):
    changes = {"freeze_given_words": True, "unit_vectors": True, "markers": "start"}
    run = toy.train("sum-snli", tmp_path / "run", **changes)
    ids = RunFolder(run).vocabulary().word_ids
    word, *numbers = next(x for x in map(str.split, toy.vectors.open()) if x[0] == "baker")
    table, given = diin_tf.load(run).network.word_table.embeddings.numpy(), np.array(numbers, float)
    np.testing.assert_allclose(table[ids[word]], given / np.linalg.norm(given), atol=1e-6)
    assert 1e-5 < abs(np.linalg.norm(table[ids["<s>"]]) - 1) < 0.1


@eagerly
def test_fine_tuning_keeps_weights_that_belong_to_no_layer(toy, trained, tmp_path):
    parent, changes = (
        trained("word-attention-snli"),
        {"steps": 1, "learning_rate": 1e-9, "seed": 1, "calibrate": False, "rehearse": 0}
        | ONE_DEVICE,
    )
    tuned = diin_tf.train(
        init_from=parent, train=toy.train_file, run_dir=tmp_path, settings=changes
    )
    before, after = (probabilities(m.predict(toy.pairs)) for m in (diin_tf.load(parent), tuned))
    np.testing.assert_allclose(after, before, atol=1e-6)


@eagerly
def test_training_can_shorten_or_drop_long_pairs(toy, tmp_path):
    def classifier(name, first_words, **changes):
        rows = [
            {"premise": f"The baker {word}", "hypothesis": "The baker", "label": label}
            for label, word in zip("ec", first_words.split(), strict=True)
        ]
        flags = ["--train", write_jsonl(tmp_path / f"{name}.jsonl", rows), "--dev", toy.dev_file]
        flags += ["--vectors", toy.vectors, "--run-dir", tmp_path / name, "--steps", 1]
        assert diin("sum-snli", *flags, "--set", *narrow("sum-snli"), "train_length=2").status == 0
        return checkpoint_arrays(tmp_path / name)["weight/classifier/kernel"]

    np.testing.assert_array_equal(classifier("a", "is sad"), classifier("b", "sad is"))
    result = diin("prepare", "esim", *toy.files, "--train", toy.odd_file)
    assert "drop_cropped drops 3 of 108 training pairs" in result.err


@eagerly
def test_fine_tuning_keeps_the_later_of_two_models_that_tie(toy, trained, tmp_path):
    dev = [("The baker", "sings", label) for label in range(3)]  # always a third right

    def best_step(name, **changes):
        options = {"run_dir": tmp_path / name, "settings": {"steps": 3, "eval_every": 1} | changes}
        options["settings"] |= ONE_DEVICE
        diin_tf.train(init_from=trained("sum-snli"), train=toy.train_file, dev=dev, **options)
        return RunFolder(tmp_path / name).results().best_step

    assert best_step("default") == 3
    assert best_step("earlier", later_wins_ties=False) == 1


@eagerly
def test_a_tiny_held_out_set_gets_a_warning(toy, trained, tmp_path):
    flags = ["--init-from", trained("sum-snli"), "--train", toy.train_file, "--steps", 1]
    flags += ["--set", "devices=CPU:0"]
    assert "by chance" in diin("train", *flags, "--run-dir", tmp_path / "few").err
    result = diin("train", *flags, "holdout=0.5", "--run-dir", tmp_path / "more")
    assert result.status == 0 and "by chance" not in result.err


def test_a_study_sets_each_model_beside_its_hypothesis_only_twin(toy, tmp_path):
    flags = [*toy.files, "--run-dir", tmp_path, "--steps", 30, "--set", *narrow("sum-snli")]
    assert finish(fork("study", "sum-snli", "--hypothesis-only", *flags)).status == 0
    blind = tmp_path / "sum-snli-hypothesis-only/seed-0"
    answers = diin_tf.load(blind).predict([(premise, "The baker") for premise, _ in toy.pairs])
    assert np.ptp(probabilities(answers), axis=0).max() < 1e-6

    assert not np.allclose(*diin_tf.load(blind).encode(["The baker", "is singing"]))
    with pytest.raises(diin_tf.UserError, match="hides the premise"):
        diin_tf.load(blind).explain("The baker", "is singing")

    def table(name):
        with (tmp_path / f"report-sum-snli/{name}.csv").open(encoding="utf-8-sig") as file:
            return {row["Experiment"]: row for row in csv.DictReader(file)}

    accuracy = json.loads((blind / "results.json").read_text())["scores"]["toy_dev"]["accuracy"]
    scores, comparison = table("scores"), table("comparison")
    assert float(scores["sum-snli"]["Hypothesis only"]) == round(100 * accuracy, 2)
    assert scores["sum-snli-hypothesis-only"]["Base"] == "sum-snli"
    assert comparison["sum-snli"]["Published"] == "test 75.3"
    assert comparison["sum-snli-hypothesis-only"]["Published"] == ""
    assert int(comparison["sum-snli"]["Parameters"]) == RunFolder(blind).record.parameters
    assert [comparison["sum-snli"][key] for key in ("As published", "Steps")] == ["no", "30"]
    assert int(comparison["sum-snli"]["Pairs a second"]) > 0
