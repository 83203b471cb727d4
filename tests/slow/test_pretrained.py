"""The model in the package, and the packing that makes it small."""

import gzip
import json
import shutil
from itertools import islice

import numpy as np
import pytest

import diin_tf
from benchmarks.paths import corpus_file
from diin_tf.experiments import find
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.packing import pack_run
from diin_tf.runs.stored_model import READY_MODELS, StoredModel
from tests.helpers import diin, eagerly, probabilities, read_jsonl

CLEAR_CASES = [
    ("A man plays a guitar on a stage.", "A man is making music.", "entailment"),
    ("A man is not sleeping.", "A man is sleeping.", "contradiction"),
    ("A girl wears a red coat.", "A girl wears a blue coat.", "contradiction"),
    ("A woman buys a ticket.", "A woman buys a ticket to visit her brother.", "neutral"),
    ("Zorvath opened a shop in Quillam last year.", "Zorvath opened a shop.", "entailment"),
    ("A DOG RUNS IN THE PARK.", "An animal is outside.", "entailment"),
]


@pytest.fixture(scope="module")
def model():
    return diin_tf.load("pretrained")


def test_it_is_small_and_follows_its_recipe(model):
    assert sum(path.stat().st_size for path in READY_MODELS["pretrained"].iterdir()) <= 12e6
    assert StoredModel.named("pretrained").settings.fixed() == find("ready").settings.fixed()
    assert model.featuriser.nltk_resources == []


def test_it_answers_clear_cases(model):
    assert [r["label"] for r in model.predict(CLEAR_CASES)] == [case[2] for case in CLEAR_CASES]


def test_it_reaches_the_accuracy_of_its_model_card(model, shared):
    accuracy = model.evaluate(corpus_file("snli", "dev"))["accuracy"]
    assert accuracy == pytest.approx(0.848, abs=0.001)


def test_it_is_calibrated_on_pairs_that_did_not_set_its_temperature(model, shared):
    with gzip.open(corpus_file("multinli", "dev_mismatched")) as lines:
        rows = list(map(json.loads, islice(lines, 3000)))
    assert model.evaluate(rows)["calibration_error"] < 0.03


def test_it_splits_long_premises_unless_told_to_crop(model):
    pair = "Prices rose. The museum was closed on Monday. We took a train.", "The museum was open."
    (split,), (cropped,) = model.predict([pair]), model.predict([pair], long_premise="crop")
    assert split["evidence"] == "The museum was closed on Monday."
    assert "evidence" not in cropped
    assert model.explain(*pair).tokens["premise"][1:3] == ["The", "museum"]
    (line,) = diin("predict", "pretrained", "--premise", pair[0], "--hypothesis", pair[1]).lines()
    assert (line["evidence"], line["label"]) == (split["evidence"], "contradiction")


@pytest.mark.parametrize("denial", ["wasn't", "wasn’t"])
def test_a_contraction_does_not_choose_the_evidence(model, denial):
    premise = f"The train {denial} late. The museum was closed. Prices rose."
    (result,) = model.predict([(premise, f"The museum {denial} busy.")])
    assert result["evidence"] == "The museum was closed."


@eagerly
def test_fine_tuning_starts_from_it_and_adds_no_word_without_a_vector(model, tmp_path):
    start = "Rain fell. Bo left. A DOG sees a florb"
    pairs = [(f"{start}{end}", "A dog sees.", "entailment") for end in (".", " a", " b")]
    settings = {"steps": 1, "learning_rate": 1e-9, "calibrate": False, "devices": "CPU:0"}
    tuned = diin_tf.train(
        init_from=model, train=pairs, dev=pairs, run_dir=tmp_path, settings=settings
    )
    assert json.loads((tmp_path / "run.json").read_text())["init_from"] == "pretrained"
    assert tuned.featuriser.vocabulary.words == model.featuriser.vocabulary.words
    found, expected = (probabilities(m.predict(CLEAR_CASES)) for m in (tuned, model))
    np.testing.assert_allclose(found, expected, atol=1e-4)
    # It keeps the rules for text, and reads whole what it was tuned on.
    denial = "A man is **not** sleeping."
    longer = [
        (f"Rain fell. {more}Bo left. {denial}", "A man is sleeping.") for more in ("", "Hi. ")
    ]
    whole, part = tuned.predict(longer)
    assert (whole["evidence"], part["evidence"]) == (longer[0][0], denial)
    assert part["label"] == "contradiction"


def test_a_folder_of_that_name_comes_first(gru_run, tmp_path, monkeypatch):
    shutil.copytree(gru_run, tmp_path / "pretrained")
    monkeypatch.chdir(tmp_path)
    assert diin_tf.load("pretrained").digest == diin_tf.load(gru_run).digest
    (tmp_path / "pretrained/run.json").unlink()
    with pytest.raises(diin_tf.UserError, match="rename this folder"):
        diin_tf.load("pretrained")


def test_a_copy_answers_as_it_does(model, tmp_path):
    copy = diin_tf.load(shutil.copytree(READY_MODELS["pretrained"], tmp_path / "copy"))
    assert (copy.digest, copy.long_premise) == (model.digest, "split")


def test_nothing_is_written_over_it(toy, tmp_path):
    copy = shutil.copytree(READY_MODELS["pretrained"], tmp_path / "copy")
    assert "holds a model" in diin("train", "demo", "--run-dir", copy).refusal()
    errors = ["--errors", copy / "weights.npz"]
    assert "would overwrite" in diin("evaluate", copy, toy.dev_file, *errors).refusal()


@eagerly
def test_a_packed_run_gives_nearly_the_same_answers(toy, gru_run, tmp_path):
    with pytest.raises(diin_tf.UserError, match="holds a run"):
        pack_run(RunFolder(gru_run), RunFolder(gru_run))
    pack_run(RunFolder(gru_run), packed := RunFolder(tmp_path))
    rows = read_jsonl(toy.dev_file)
    found, expected = (probabilities(diin_tf.load(r).predict(rows)) for r in (tmp_path, gru_run))
    assert np.abs(found - expected).max() < np.ptp(expected, axis=0).max() / 4
    weights = packed.packed_weights_path
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(diin_tf.UserError, match=r"weights\.npz is damaged"):
        diin_tf.load(tmp_path)
