"""`evaluate` and `predict`, on the command line."""

import csv
import io
import json
import shutil
from collections import Counter

import numpy as np
import pytest

from tests.helpers import (
    STORED,
    diin,
    eagerly,
    finish,
    probabilities,
    read_jsonl,
    start,
    write_jsonl,
)

pytestmark = eagerly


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
    other = toy.train(
        "gru-double", tmp_path / "other", 1, labels="neutral,entailment,contradiction"
    )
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


def test_two_way_files_score_neutral_and_contradiction_as_not_entailed(toy, demo_run, tmp_path):
    rows = read_jsonl(toy.dev_file)[:16]
    said = [
        p["label"] == "entailment" for p in diin("predict", demo_run, toy.dev_file).lines()[:16]
    ]
    gold = [(row["label"] == "entailment") != (i < 3) for i, row in enumerate(rows)]
    assert 0 < sum(said) < len(said)
    for names, flags in (
        (("non-entailment", "entailment"), []),
        ((0, 1), ["--labels", "not_entailment,entailment"]),
    ):
        relabelled = [row | {"label": names[g]} for row, g in zip(rows, gold, strict=True)]
        file = write_jsonl(tmp_path / "rte.jsonl", relabelled)
        (found,) = diin("evaluate", demo_run, file, "--json", *flags).lines()
        assert found["accuracy"] == np.mean(np.equal(said, gold))
        assert found["labels"] == ["entailment", "not_entailment"]
        assert found["per_label"]["entailment"]["support"] == sum(gold)
    assert "--labels" in diin("evaluate", demo_run, file).err
    assert "threshold for entailment" in diin("evaluate", demo_run, file, *flags).out


@pytest.mark.parametrize("labels", ["Entailment,Neutral,Contradiction", "supports,nei,refutes"])
def test_two_way_scores_do_not_depend_on_how_a_run_spells_entailment(
    labels, toy, gru_run, tmp_path
):
    renamed = shutil.copytree(gru_run, tmp_path / "run")
    record = json.loads((renamed / "run.json").read_text())
    record["settings"]["labels"] = labels.split(",")
    (renamed / "run.json").write_text(json.dumps(record))
    rows = [
        row if row["label"] == "entailment" else row | {"label": "not_entailment"}
        for row in read_jsonl(toy.dev_file)
    ]
    file = write_jsonl(tmp_path / "rte.jsonl", rows)
    expected, found = (diin("evaluate", run, file, "--json").lines() for run in (gru_run, renamed))
    assert found == expected


def test_inspect_crops_as_the_experiment_does(tmp_path):
    rows = [{"premise": "a " * count, "hypothesis": "b"} for count in (99, 100)]
    rows.append({"premise": "a " * 200, "premise_parse": "(ROOT (DT a))", "hypothesis": "b"})
    file = write_jsonl(tmp_path / "long.jsonl", rows)
    for name, cropped in (("esim-snli", 1), ("ready", 2)):  # `ready` ignores parses
        (found,) = diin("inspect", file, "--experiment", name, "--json").lines()
        assert found["cropped"] == cropped


def test_predict_needs_no_labels_of_its_own_task(gru_run, tmp_path):
    file = write_jsonl(tmp_path / "f.jsonl", [{"premise": "a", "hypothesis": "b", "label": "spam"}])
    assert len(diin("predict", gru_run, file).lines()) == 1


def test_terminal_escapes_stay_text(gru_run, tmp_path):
    escape = "\x1b]0;title\x07\x9b2J"
    rows = [
        {"premise": escape, "hypothesis": "b", "label": "neutral", "genre": escape, "id": escape}
    ]
    file = write_jsonl(tmp_path / f"f{escape}.jsonl", rows)
    for words in (
        ["evaluate", gru_run, file],
        ["inspect", file],
        ["inspect", f"{file}.absent"],
        ["prepare", "demo", "--train", file, "--dev", file],
    ):
        _, out, err = diin(*words)
        assert r"\x1b]0;title\x07\x9b2J" in out + err
        assert not {"\x1b", "\x07", "\x9b"} & set(out + err)


def test_the_reported_cases(shared, gru_run, toy):
    folder = shared / "inputs/reported"
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        words = [folder / name, *case.get("flags", [])]
        if "inspect" in case:
            (found,) = diin("inspect", *words, "--json").lines()
            assert {key: found[key] for key in case["inspect"]} == case["inspect"], name
        elif "entailed" in case:
            said = [p["label"] == "entailment" for p in diin("predict", gru_run, *words).lines()]
            (found,) = diin("evaluate", gru_run, *words, "--json").lines()
            assert found["accuracy"] == np.mean(np.equal(said, case["entailed"])), name
        elif "predictions" in case:
            assert len(diin("predict", gru_run, *words).lines()) == case["predictions"]
        elif "vectors" in case:
            assert (
                diin("prepare", "demo", "--train", toy.train_file, "--vectors", *words).status == 0
            )
        else:
            (found,) = diin("inspect", *words, "--json").lines()
            counts = case["premise_tokens"]
            assert found["lengths"]["premise"] == {"mean": np.mean(counts), "max": max(counts)}
