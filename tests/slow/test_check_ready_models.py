"""Checking and classifying with the real models."""

import json

import pytest

from benchmarks import checked_answer, classifying
from tests.helpers import diin


@pytest.fixture
def large(pretrained_large, monkeypatch):
    """The commands share one copy of it."""
    opened = {"pretrained-large": pretrained_large}
    monkeypatch.setattr("diin_tf.cli.checking.open_model", lambda words, _: opened[words.run])
    return pretrained_large


def test_the_commands_open_the_small_model(tmp_path):
    text, source = tmp_path / "text.txt", tmp_path / "source.txt"
    text.write_text("A dog is running. The dog is sleeping. Inflation rose in Peru.")
    source.write_text("A brown dog is running in a field.")
    (line,) = diin(
        "check", "pretrained", "--text", text, "--source", source, "--format=json"
    ).lines()
    verdicts = [claim["verdict"] for claim in line["claims"]]
    assert verdicts == ["supported", "contradicted", "unsupported"]
    options = "--labels", "a car,an animal", "--template", "There is {}."
    assert diin("classify", "pretrained", source, *options).lines()[0]["label"] == "an animal"


def test_a_markdown_answer_against_twelve_sources(large):
    shares = checked_answer.shares(checked_answer.compared(large))
    cut, verdicts, sources = (right / count for right, count in shares.values())
    assert cut == 1 and verdicts >= 0.8 and sources >= 0.95


def test_four_topics_of_news(large):
    assert classifying.accuracy(large, classifying.news()) >= 0.7


def test_the_evidence_of_the_collected_cases(large, shared):
    folder = shared / "inputs/sources"
    cases = json.loads((folder / "expected.json").read_text())
    cases = {name: case for name, case in cases.items() if "evidence_contains" in case}
    assert cases
    for name, case in cases.items():
        lines = diin(
            "check", "pretrained-large", folder / name, "--format=json", *case["flags"]
        ).lines()
        expected = case["evidence_contains"], case["evidence_lacks"]
        for line, wanted, unwanted in zip(lines, *expected, strict=True):
            first = line["claims"][0]["evidence"][0]["text"]
            assert wanted in first and unwanted not in first, name
