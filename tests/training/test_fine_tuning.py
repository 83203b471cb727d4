"""What a fine-tuned model takes from its parent, and what it knows of it."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diin_tf
from diin_data.reading.labels import NLI_LABELS, label_order
from diin_data.reading.pairs import Pair
from diin_tf.experiments import find
from diin_tf.inference.calibration import fit_temperature, softmax
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.stored_model import StoredModel
from diin_tf.training.job import Job
from diin_tf.training.planning import plan_job
from diin_tf.training.rehearsal import general_pairs
from tests.helpers import diin, eagerly, probabilities, randomise

STILL = {"steps": 1, "learning_rate": 1e-9, "devices": "CPU:0"}


@eagerly
def test_it_starts_from_a_loaded_model_as_it_is_and_is_then_calibrated(toy, trained, tmp_path):
    parent = diin_tf.load(trained("sum-snli"))
    kernel = randomise(parent.network, np.random.default_rng(0)).classifier.kernel
    kernel.assign(kernel * 5)  # sure of itself, and wrong
    options = {"train": toy.train_file, "dev": toy.dev_file, "run_dir": tmp_path, "settings": STILL}
    child = diin_tf.train(init_from=parent, **options)

    assert child.temperature > 1.5
    expected = softmax(np.log(probabilities(parent.predict(toy.pairs))), child.temperature)
    np.testing.assert_allclose(probabilities(child.predict(toy.pairs)), expected, atol=1e-5)
    stored = RunFolder(tmp_path).predictions("toy_dev", len(toy.pairs))
    np.testing.assert_allclose(probabilities(stored), expected, atol=1e-5)
    with pytest.raises(diin_tf.UserError, match="other weights"):
        diin_tf.train(init_from=trained("sum-snli"), **options)


@eagerly
def test_a_parent_is_known_by_its_weights_and_not_by_its_folder(toy, trained, tmp_path):
    parent = shutil.copytree(trained("sum-snli"), tmp_path / "parent")
    words = [*toy.command("sum-snli", tmp_path / "sum-snli/seed-0", 1), "missing_vectors=random"]
    study = ["study", *toy.command("sum-snli", tmp_path, 1), "--print-commands"]
    assert diin(*words, "--init-from", parent).status == 0
    assert diin(*study, "--init-from", trained("sum-snli"))[:2] == (0, "")

    network = randomise(diin_tf.load(parent).network, np.random.default_rng(0))
    network.save(parent / "best.keras")
    assert "other weights" in diin(*words, "--init-from", parent).refusal()
    assert "seed-0" in diin(*study, "--init-from", parent).out


@settings(max_examples=10)
@given(st.floats(0.4, 3), st.integers(0, 99))
def test_the_fitted_temperature_is_the_one_that_made_the_labels(temperature, seed):
    random = np.random.default_rng(seed)
    logits = random.normal(0, 2, (20_000, 3))
    gold = (logits / temperature + random.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_temperature(logits, np.eye(3)[gold] > 0) == pytest.approx(temperature, rel=0.06)


def test_a_few_right_answers_do_not_make_a_model_certain():
    assert 0.4 < fit_temperature(2 * np.eye(3), np.eye(3) > 0) < 1


def test_rehearsal_keeps_the_parents_answers_on_other_text(tmp_path):
    captions = general_pairs()[:300]
    settings = {"hidden_width": 16, "dense_layers": 0, "word_width": 8, "devices": "CPU:0"}
    recipe = {"optimizer": "adam", "learning_rate": 0.02, "steps": 40, "later_wins_ties": True}
    known = [(*pair, "contradiction") for pair in captions]
    options = {"vectors": "none", "run_dir": tmp_path / "parent", "settings": settings | recipe}
    parent = diin_tf.train("sum-snli", train=known, dev=known[:9], **options)
    own = [(f"zib {n} zob", f"zab {n}", "neutral") for n in range(60)]

    def scores(name, **changes):
        options = {"run_dir": tmp_path / name, "settings": recipe | {"devices": "CPU:0"} | changes}
        child = diin_tf.train(init_from=parent, train=own, dev=own[:9], **options)
        return child.evaluate(known)["accuracy"], child.evaluate(own)["accuracy"]

    (kept, learned), (kept_without, _) = scores("default"), scores("plain", rehearse=0)
    assert learned == 1 and kept > 0.9 > 0.5 > kept_without


@pytest.mark.parametrize(("steps", "falls_over"), [(100, 3600), (3600, 3600), (20_000, 20_000)])
def test_the_rate_falls_over_the_whole_of_a_longer_run(steps, falls_over, tmp_path):
    job = Job(find("diin-quick"), {"steps": steps}, folder=tmp_path)
    assert job.settings.anneal_steps == falls_over


@pytest.mark.parametrize(("words", "doubts"), [("zorbt quilm vrask", False), ("is sad now", True)])
def test_the_recipe_lets_a_model_read_the_text_that_it_is_tuned_on(words, doubts, tmp_path):
    labels = ["SUPPORTS", "NEI", "REFUTES"]  # the parent's task, in other words
    pairs = [(f"He {words} {n}", f"He {words}", labels[n % 3]) for n in range(30)]
    job = plan_job(
        None,
        changes={"labels": labels},
        files={"train": pairs, "vectors": None},
        **{"run_dir": tmp_path, "init_from": "pretrained", "teacher": None, "data_dir": None},
        **{"columns": {}, "label_map": {}, "where": {}},
    )
    featuriser = job.settings.featuriser(StoredModel.named("pretrained").vocabulary())
    assert featuriser.is_mostly_unknown(Pair.of_text("Er frubt glimp.", "Er frubt.")) == doubts
    assert job.settings.rehearse == 1


def test_labels_in_another_spelling_are_the_same_classes():
    assert label_order(NLI_LABELS, ["REFUTES", "SUPPORTS", "NEI"]) == [2, 0, 1]
    assert label_order(["a", "b"], ["b", "a"]) == [1, 0]
    assert label_order(NLI_LABELS, ["x", "y", "z"]) is label_order(["a", "b"], ["c", "d"]) is None
