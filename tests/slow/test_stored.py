"""Runs and exports that earlier releases wrote. Their caches are gone. Never make them anew."""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

import diin_tf
from diin_tf.cli.arguments import parse
from diin_tf.cli.training import job_of
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.migration import FORMAT_VERSION
from diin_tf.runs.stored_model import READY_MODELS
from keras_models.structure import weights_by_path
from tests.conftest import _need
from tests.helpers import (
    STORED,
    assert_same_weights,
    checkpoint_arrays,
    diin,
    eagerly,
    probabilities,
    read_jsonl,
)

PAIRS = STORED / "pairs.jsonl"
NOT_LARGE = shutil.ignore_patterns("large-*")


def stored(pattern):
    return pytest.mark.parametrize(
        "record",
        sorted(STORED.glob(pattern)),
        ids=lambda p: "-".join(p.relative_to(STORED).parts[:2]),
    )


def settings_of(record, request):
    settings = json.loads(record.read_text())["settings"]
    if settings["tags"] or settings["exact_match"]:
        request.getfixturevalue("shared")
    return settings


def resume(run, steps):
    record = json.loads((run / "run.json").read_text())
    sets = [
        f"{key}={','.join(value) if isinstance(value, list) else value}"
        for key, value in record["settings"].items()
    ]
    files = ["--train", PAIRS, "--dev", PAIRS, "--run-dir", run]
    result = diin("train", record["experiment"], *files, "--steps", steps, "--set", *sets)
    assert result.status == 0 and "Resuming" in result.err, result.err


def assert_recorded_predictions(folder, run, tolerance=1e-5):
    found, expected = diin("predict", folder, PAIRS).lines(), read_jsonl(run / "expected.jsonl")
    np.testing.assert_allclose(probabilities(found), probabilities(expected), atol=tolerance)


@stored("v?/*/results.json")
@eagerly
def test_a_stored_run_predicts_and_resumes(record, tmp_path, request):
    settings_of(record.with_name("run.json"), request)
    run = shutil.copytree(record.parent, tmp_path / "run")
    assert_recorded_predictions(run, run)
    resume(run, 3)
    assert json.loads((run / "run.json").read_text())["format_version"] == FORMAT_VERSION
    assert json.loads((run / "results.json").read_text())["step"] == 3


@stored("v?/*/assets.extra/export.json")
def test_a_stored_export_predicts(record, request):
    settings_of(record, request)
    folder = record.parent.parent
    name = "demo" if folder.name == "export" else folder.name.removesuffix("-export")
    assert_recorded_predictions(folder, folder.with_name(name))


@stored("v?/*/expected-checkpoint.npz")
@eagerly
def test_a_stopped_run_resumes_to_the_weights_of_an_undisturbed_one(record, tmp_path):
    run = shutil.copytree(record.parent, tmp_path / "run")
    assert_recorded_predictions(run, run)
    resume(run, 10)
    # Version 1 keys the weights by position. The frozen ones are now in the best model alone.
    weights = weights_by_path(diin_tf.load(run).network)
    found = checkpoint_arrays(run)
    assert "weight/word_table/embeddings" not in found
    with np.load(record) as expected:
        for index, (path, best) in enumerate(weights.items()):
            latest = found.get(f"weight/{path}", best.numpy())
            np.testing.assert_allclose(latest, expected[f"weight/{index}"], atol=1e-6, err_msg=path)


def test_stored_runs_make_a_report_and_open_in_plain_keras(tmp_path):
    assert (
        diin("report", STORED / "v1/demo", STORED / "v1/gru-double", "--out", tmp_path).status == 0
    )
    for name in ("demo", "gru-double", "cafe-no-syntax"):
        ours = diin_tf.load(STORED / "v1" / name).network.get_weights()
        plain = keras.models.load_model(STORED / "v1" / name / "best.keras").get_weights()
        assert all(map(np.array_equal, ours, plain))


def test_a_stored_run_exports(tmp_path):
    assert diin("export", STORED / "v1/gru-double", tmp_path / "export").status == 0
    assert_recorded_predictions(tmp_path / "export", STORED / "v1/gru-double")


@eagerly
def test_a_packed_model_and_a_run_fine_tuned_from_pretrained(tmp_path):
    family = shutil.copytree(STORED / "v2-family", tmp_path / "family")
    for name in ("packed", "tuned"):
        assert_recorded_predictions(family / name, family / name)
    flags = ["--train", PAIRS, "--dev", PAIRS, "--steps", 4, "--set", "devices=CPU:0"]
    result = diin("train", "--init-from", "pretrained", "--run-dir", family / "tuned", *flags)
    assert result.status == 0 and "Resuming" in result.err, result.err
    assert_same_weights(family / "tuned", family / "extended", tolerance=1e-6)


@eagerly
def test_a_taught_run_of_a_users_model_that_left_out_the_characters(
    registry, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(STORED / "v2-family", tmp_path / "family"))
    assert diin("list", "--import", "words_only.py").status == 0
    assert_recorded_predictions("own", Path("own"))
    assert keras.models.load_model("own/best.keras").char_table is None
    words = ["words-only", "--train", PAIRS, "--dev", PAIRS, "--run-dir", "own", "--steps", 3]
    words += [
        "--vectors",
        "none",
        "--set",
        "chars=true",
        "word_width=6",
        "length=12",
        "devices=CPU:0",
    ]
    assert "teacher packed has changed" in diin(*words, "--teacher", "packed").refusal()
    assert "Resuming" in diin(*words, "--teacher", "tuned").err


@eagerly
def test_a_run_with_a_users_feature_and_its_onnx_export(registry, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "v3-family", tmp_path / "family", ignore=NOT_LARGE))
    assert "--import" in diin("predict", "shaped", PAIRS).refusal()
    assert diin("list", "--import", "word_shape.py").status == 0
    for name in ("shaped", "shaped-onnx"):
        assert_recorded_predictions(name, Path(name))
    resume(Path("shaped"), 3)
    assert json.loads(Path("shaped/results.json").read_text())["step"] == 3


@eagerly
def test_a_run_tuned_from_pretrained_large_answers_without_it(tmp_path, monkeypatch):
    """It is stored without its checkpoint, which has 17 MB."""
    monkeypatch.setitem(READY_MODELS, "pretrained-large", tmp_path / "absent")
    run = STORED / "v3-family/large-tuned"
    assert json.loads((run / "run.json").read_text())["init_from"] == "pretrained-large"
    result = diin("predict", run, PAIRS)
    _need("cannot be reached" not in result.err, "needs the Hugging Face hub")
    expected = probabilities(read_jsonl(run / "expected.jsonl"))
    np.testing.assert_allclose(probabilities(result.lines()), expected, atol=1e-4)


def test_a_run_tuned_from_the_earlier_pretrained_large_resumes_with_those_weights(
    pretrained_large, tmp_path
):
    run = shutil.copytree(STORED / "v3-family/large-tuned", tmp_path / "run")
    (run / "checkpoint.npz").touch()
    files = ["--train", PAIRS, "--dev", PAIRS, "--run-dir", run]
    job = job_of(parse(list(map(str, ["train", "--init-from", "pretrained-large", *files]))))
    assert job.parent.weights_digest != pretrained_large.weights_digest
    assert job.differences(RunFolder(run), job.describe(job.files())) == []


@eagerly
def test_a_run_trained_on_answers_and_its_int8_export_keep_their_threshold():
    for name, tolerance in ("answers", 1e-5), ("answers-int8", 1e-3):  # processors round apart
        assert_recorded_predictions(folder := STORED / "v4-family" / name, folder, tolerance)
        model = diin_tf.load(folder)
        assert model.reads_context
        assert model.check("A dog runs.", "A dog runs.").threshold == pytest.approx(0.1667574)
