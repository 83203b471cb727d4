"""What each of the manual's commands must show. `toy` holds the rows of the files that it reads."""

import csv
import html
import io
import json
import re
from pathlib import Path

import numpy as np

import diin_tf
from diin_tf.cli.training import job_of
from diin_tf.experiments import EXPERIMENTS
from tests.helpers import diin, probabilities, read_jsonl

FEW = 6  # the rows of each file but pairs.csv, which has the next 40
# The labels that a trained model may give the pairs that the pages spell out, by hypothesis.
RIGHT = {
    "The museum was open.": {"contradiction"},
    "The baker is reading.": {"contradiction"},
    "The city sued the bank.": {"contradiction", "neutral"},
}
FERRY_LOG = {"crossing": "supported", "bicycles": "supported", "parking": "contradicted"}


def few_rows(toy):
    rows = read_jsonl(toy.train_file)[:FEW]
    return [(row["premise"], row["hypothesis"]) for row in rows], [row["label"] for row in rows]


def predict(arguments, words, result, toy):
    if arguments.hypothesis:
        assert result.lines()[0]["label"] in RIGHT[arguments.hypothesis]
        assert not arguments.explain or b"PNG" in Path(arguments.explain).read_bytes()[:4]
        return
    pairs, _ = few_rows(toy)
    expected = diin_tf.load(arguments.run).predict(pairs)
    if arguments.format == "csv":
        rows = list(csv.DictReader(io.StringIO(result.out)))
        assert [(row["premise"], row["hypothesis"]) for row in rows] == pairs
    else:
        rows = result.lines()
        np.testing.assert_allclose(probabilities(rows), probabilities(expected), atol=1e-4)
    assert [row["label"] for row in rows] == [row["label"] for row in expected]


def evaluate(arguments, words, result, toy):
    pairs, gold = few_rows(toy)
    found = [row["label"] for row in diin_tf.load(arguments.run).predict(pairs)]
    if "not_entailment" in (arguments.labels or ()):
        gold, found = ([label == "entailment" for label in labels] for labels in (gold, found))
    right = sum(np.equal(gold, found))
    if arguments.json:
        assert result.lines()[0]["accuracy"] == right / FEW
    else:
        assert f"accuracy {right / FEW:.2%} on {FEW} pairs" in result.out
    if arguments.errors:
        assert len(list(csv.DictReader(io.StringIO(arguments.errors.read_text())))) == FEW - right


def check(arguments, words, result, toy):
    """The ferry's answers have true claims and a false one, and every format shows them."""
    results = list(map(json.loads, diin(*words, "--format", "json").out.splitlines()))
    claims = [claim for found in results for claim in found["claims"]]
    if arguments.file:
        verdicts = {found["id"]: found["verdict"] for found in results}
        assert verdicts and verdicts == {name: FERRY_LOG[name] for name in verdicts}
        assert arguments.where or verdicts == FERRY_LOG
    else:
        assert {"supported", "contradicted"} <= {claim["verdict"] for claim in claims}
    shown = html.unescape(re.sub(r"</?\w[^>]*>", "", result.out))
    assert all(claim["text"] in shown for claim in claims if claim["verdict"] == "contradicted")


def classify(arguments, words, result, toy):
    assert [row["label"] for row in result.lines()] == ["billing", "delivery"]


def inspect(arguments, words, result, toy):
    rows = read_jsonl(toy.train_file)
    first, count = (rows[FEW], 40) if arguments.file == "pairs.csv" else (rows[0], FEW)
    assert re.search(rf"Pairs +{count},", result.out)
    assert re.search(rf"{first['premise'][:20]}.*{first['hypothesis'][:20]}", result.out)


def train(arguments, words, result, toy):
    job = job_of(arguments)
    record, results = (
        json.loads((job.run_dir / name).read_text()) for name in ("run.json", "results.json")
    )
    assert record["settings"] == job.settings.model_dump(mode="json")
    assert record["teacher"] == arguments.teacher
    assert results["step"] == 2 and results["scores"]
    assert all(f"{score['accuracy']:.2%}" in result.out for score in results["scores"].values())


def export(arguments, words, result, toy):
    """The page goes on to use it."""
    assert result.out == f"{arguments.folder}\n"
    graph = "model.onnx" if arguments.format == "onnx" else "saved_model.pb"
    assert (arguments.folder / graph).is_file()


def list_experiments(arguments, words, result, toy):
    first_words = set(re.findall(r"^\S+", result.out, re.M))
    names = EXPERIMENTS[arguments.name].settings.model_dump() if arguments.name else EXPERIMENTS
    assert set(names) <= first_words


def report(arguments, words, result, toy):
    scores = json.loads(Path("runs/demo/seed-0/results.json").read_text())["scores"]
    page = Path(result.out.strip()).read_text("utf-8")
    assert "demo" in page and f"{100 * scores['synthetic_test']['accuracy']:.1f}" in page


OF_COMMAND = {f.__name__: f for f in (predict, evaluate, check, classify, inspect, train, export)}
OF_COMMAND |= {"list": list_experiments, "report": report}
