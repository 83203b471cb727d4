"""`evaluate` and `predict`, and the run folders that they open."""

import csv
import io
import json
import shutil
from collections import Counter

import numpy as np
import pytest

import diin_tf
from tests.helpers import diin, finish, probabilities, read_jsonl, start, write_jsonl
from tests.paths import STORED


def test_evaluate_agrees_with_predict(toy, gru_run, tmp_path):
    rows = read_jsonl(toy.dev_file)
    file = write_jsonl(
        tmp_path / "f.jsonl", [*rows, {"premise": "zebra", "hypothesis": "", "label": -1}]
    )
    predicted = diin("predict", gru_run, file).lines()
    assert [p["id"] for p in predicted] == [*(row["id"] for row in rows), "32"]
    outcomes = [(row["label"], p["label"]) for row, p in zip(rows, predicted, strict=False)]
    correct = [gold == label for gold, label in outcomes]

    errors = tmp_path / "errors.jsonl"
    found, _ = diin("evaluate", gru_run, file, toy.train_file, "--json", "--errors", errors).lines()
    assert (found["accuracy"], found["pairs"], found["skipped"]) == (np.mean(correct), 31, 1)
    assert found["genres"]["a"] == {"accuracy": np.mean(correct[::2]), "pairs": 16}
    counts = Counter(outcomes)
    assert found["confusion"] == [[counts[g, p] for p in found["labels"]] for g in found["labels"]]
    wrong = [row["id"] for row, right in zip(rows, correct, strict=True) if not right]
    assert [row["id"] for row in read_jsonl(errors) if row["file"] == str(file)] == wrong
    assert "gold \\ predicted" in diin("evaluate", gru_run, file).out
    assert "overwrite" in diin("evaluate", gru_run, file, "--errors", file).refusal()


def test_formats_keep_text_as_text(gru_run, tmp_path):
    rows = [
        {"pairID": "9n", "sentence1": "=1+1", "sentence2": 'a,"b"\rc', "gold_label": "hidden"},
        {"pairID": "9n", "sentence1": "@x", "sentence2": "b", "gold_label": "hidden"},
    ]
    file = write_jsonl(tmp_path / "test.jsonl", rows)
    first, second = (p["label"] for p in diin("predict", gru_run, file).lines())
    out = {f: diin("predict", gru_run, "--format", f, file).out for f in ("csv", "kaggle", "glue")}
    assert out["kaggle"] == f"pairID,gold_label\n9n,{first}\n9n,{second}\n"
    assert out["glue"] == f"index\tprediction\n0\t{first}\n1\t{second}\n"
    table = list(csv.reader(io.StringIO(out["csv"], newline="")))
    assert [row[1:3] for row in table] == [
        ["premise", "hypothesis"],
        ["'=1+1", 'a,"b"\rc'],
        ["'@x", "b"],
    ]
    assert "no labelled pairs" in diin("evaluate", gru_run, file).refusal()


def test_standard_input_in_a_quiet_process(gru_run):
    process = start("predict", gru_run, stdin=-1)
    result = finish(process, "\ufeffTitle\r\n\r\nPREMISE;Hypothesis\r\nThe baker; is there\r\n")
    one = diin("predict", gru_run, "--premise", "The baker", "--hypothesis", "is there")
    assert (result.lines(), result.err) == (one.lines(), "")


def test_an_ensemble_averages(toy, gru_run, tmp_path):
    other = toy.train("gru-double", tmp_path / "other", labels="neutral,entailment,contradiction")
    first, second, both = (
        probabilities(diin("predict", run, toy.dev_file).lines())
        for run in (gru_run, other, f"{gru_run},{other}")
    )
    np.testing.assert_allclose(both, (first + second[:, [1, 0, 2]]) / 2, atol=1e-6)
    assert diin("evaluate", f"{gru_run},{other}", toy.dev_file, "--json").lines()[0]["pairs"] == 31


def test_explain(gru_run, tmp_path):
    pair = ["--premise", "The <b>$5 & $6</b> baker", "--hypothesis", r"$\x$ 咖"]
    picture = tmp_path / "why.png"
    assert diin("predict", STORED / "v1/demo", *pair, "--explain", picture).lines()
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "DIIN" in diin("predict", gru_run, *pair, "--explain", picture).refusal()


def test_the_python_interface_refuses_what_is_not_pairs(gru_run):
    predictor = diin_tf.load(gru_run)
    assert predictor.predict([]) == []
    for wrong in (("ab", "cd"), [("a", None)], [("a", "b", "c")]):
        with pytest.raises(diin_tf.UserError):
            predictor.predict(wrong)


def test_folders_that_cannot_be_opened(toy, gru_run, tmp_path):
    run = shutil.copytree(gru_run, tmp_path / "run")
    assert f"did you mean {run}" in diin("predict", tmp_path, toy.dev_file).refusal()
    (run / "best.keras").write_bytes(b"cut")
    assert "damaged" in diin("predict", run, toy.dev_file).refusal()
    record = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(record | {"format_version": 99}))
    assert "version 99" in diin("predict", run, toy.dev_file).refusal()
