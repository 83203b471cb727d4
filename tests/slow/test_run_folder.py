"""A run folder stays whole and consistent, or says what is wrong with it."""

import json
import shutil

import pytest

from tests.helpers import STORED, checkpoint_arrays, diin, eagerly


@pytest.fixture
def run(gru_run, tmp_path):
    return shutil.copytree(gru_run, tmp_path / "run")


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def test_test_scores_stay_exactly_as_long_as_the_best_model(toy, tmp_path):
    def scores(steps, *flags):
        toy.train(
            "sum-snli",
            run,
            steps,
            flags,
            optimizer="adam",
            learning_rate=0.03,
            patience_epochs=99,
        )
        results = json.loads((run / "results.json").read_text())
        stored = {path.name.removesuffix(".jsonl.gz") for path in (run / "predictions").iterdir()}
        assert stored == results["scores"].keys()
        tests = json.loads((run / "run.json").read_text())["files"]["test"]
        assert [file["name"] for file in tests] == ["toy_train.jsonl"] * ("toy_train" in stored)
        return results["best_step"], results["scores"].get("toy_train")

    run = tmp_path / "run"
    first = scores(6, "--test", toy.train_file)
    assert first[1]["pairs"] == 90
    assert scores(6) == first
    best_step, test = scores(90)
    assert best_step > 6 and test is None
    later = scores(90, "--test", toy.train_file)
    assert scores(91) == later  # one more step brings no better model


@eagerly
def test_frozen_weights_are_stored_once(gru_run, toy, tmp_path):
    names = checkpoint_arrays(gru_run)
    assert "weight/grus/0/0/cell/kernel" in names
    assert not [name for name in names if "word_table" in name]
    assert not [n for n in checkpoint_arrays(toy.train("gru-single", tmp_path, 1)) if "table" in n]


@eagerly
def test_no_output_replaces_an_input_or_a_part_of_a_run(run, toy, tmp_path):
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    (link := tmp_path / "link.csv").symlink_to(run / "run.json")
    export = shutil.copytree(STORED / "v1/export", tmp_path / "export")
    for path in (
        run / "best.keras",
        run / "predictions/new.jsonl.gz",
        link,
        export / "saved_model.pb",
    ):
        assert "overwrite" in diin("evaluate", run, toy.dev_file, "--errors", path).refusal()
    assert before == {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}

    source = shutil.copy(toy.dev_file, tmp_path / "x.partial.jsonl")
    assert diin("evaluate", run, source, "--errors", tmp_path / "x.jsonl").status == 0
    assert source.read_bytes() == toy.dev_file.read_bytes()
    assert diin("evaluate", run, source, "--errors", run / "wrong.csv").status == 0

    own = run / "predictions/toy_dev.jsonl.gz"
    assert (
        "overwrite the input"
        in diin(*toy.command("gru-single", run, 12, ["--test", own])).refusal()
    )
    (tmp_path / "results.json").write_text("mine")
    assert "holds results.json" in diin(*toy.command("gru-single", tmp_path)).refusal()


def test_a_vocabulary_of_another_model_is_refused(run, toy, tmp_path):
    edit_json(run / "vocabulary.json", lambda content: content["words"].reverse())
    for words in (
        ["predict", run, toy.dev_file],
        ["export", run, tmp_path / "out"],
        toy.command("gru-single", run, 13),
    ):
        assert "vocabulary.json does not belong" in diin(*words).refusal()

    old = shutil.copytree(STORED / "v1/demo", tmp_path / "old")
    edit_json(old / "vocabulary.json", lambda content: content["words"].pop())
    assert "vocabulary.json does not belong" in diin("predict", old, toy.dev_file).refusal()


def test_a_record_without_any_one_key_is_named_or_harmless(run, toy):
    whole = (run / "run.json").read_text()
    optional = {"train_majority", "label_map", "where", "int8", "threshold"}
    optional |= {"teacher", "teacher_digest", "init_from_digest", "reader_version"}
    for key in json.loads(whole).keys() - optional:
        edit_json(run / "run.json", lambda record, key=key: record.pop(key))
        message = diin("predict", run, toy.dev_file).refusal()
        assert f"{run / 'run.json'} is damaged" in message and key in message
        (run / "run.json").write_text(whole)
    edit_json(run / "run.json", lambda record: record["settings"].pop("tokenizer"))
    assert "settings.tokenizer" in diin("predict", run, toy.dev_file).refusal()


@pytest.mark.parametrize(
    ("name", "command"),
    [
        *((name, "predict") for name in ("run.json", "vocabulary.json", "best.keras")),
        *(
            (name, "report")
            for name in ("results.json", "predictions/toy_dev.jsonl.gz", "metrics.jsonl")
        ),
        ("checkpoint.npz", "train"),
    ],
)
def test_a_cut_file_is_named(name, command, run, toy, tmp_path):
    path = run / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    words = {
        "predict": ["predict", run, toy.dev_file],
        "report": ["report", run, "--out", tmp_path],
        "train": toy.command("gru-single", run, 13),
    }
    assert f"{path} is damaged" in diin(*words[command]).refusal()


def test_folders_that_cannot_be_opened(toy, run, tmp_path):
    assert f"did you mean {run}" in diin("predict", tmp_path, toy.dev_file).refusal()
    edit_json(run / "run.json", lambda record: record.update(format_version=99))
    assert "version 99" in diin("predict", run, toy.dev_file).refusal()


@eagerly
def test_a_folder_that_cannot_be_written_is_named(toy, gru_run, tmp_path):
    (tmp_path / "file").touch()  # unlike permissions, this stops root too
    out, pair = tmp_path / "file/out", ["--premise", "The baker", "--hypothesis", "sings"]
    for words in (
        toy.command("gru-single", out),
        ["study", *toy.command("gru-single", out)],
        ["export", gru_run, out],
        ["report", gru_run, "--out", out],
        ["evaluate", gru_run, toy.dev_file, "--errors", out],
        ["predict", STORED / "v1/demo", *pair, "--explain", out.with_suffix(".png")],
    ):
        assert f"cannot write to {tmp_path / 'file'}" in diin(*words).refusal(), words
