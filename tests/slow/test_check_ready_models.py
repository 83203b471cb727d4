"""Checking and classifying with the real models."""

import base64
import json

import pytest

from benchmarks import classifying
from benchmarks.paths import SHARED
from tests.helpers import diin


@pytest.fixture
def large(checker, monkeypatch):
    """Each checker in turn answers the commands that name `pretrained-large`."""
    opened = {"pretrained-large": checker}
    monkeypatch.setattr("diin_tf.cli.checking.open_model", lambda words, _: opened[words.run])
    return checker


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


CASES = sorted((SHARED / "inputs" / "answers").glob("*.json")) or [None]


@pytest.mark.parametrize("path", CASES, ids=lambda path: path and path.stem)
def test_the_collected_answers_documents_and_logs(large, shared, path, tmp_path, monkeypatch):
    case = json.loads(path.read_text("utf-8"))
    monkeypatch.chdir(tmp_path)
    for name, text in case["files"].items():
        (tmp_path / name).write_text(text, "utf-8")
    for name, content in case.get("binary_files", {}).items():
        (tmp_path / name).write_bytes(base64.b64decode(content))
    result = diin(*case["args"])
    if result.status == 2 or "expect" not in case:
        assert all(word in result.refusal() for word in case["refused"])
        return
    rows = result.lines()
    for expected in case["expect"]:
        own = [rows[expected["row"]]] if "row" in expected else rows
        if "contains" not in expected:
            assert own[0]["verdict"] in ("unsupported", "contradicted"), expected
            continue
        claims = [c for row in own for c in row["claims"] if expected["contains"] in c["text"]]
        found = {"supported" if c["verdict"] == "supported" else "not supported" for c in claims}
        assert (found or {"no claim"}) == {expected["verdict"]}, expected
        if "page" in expected:
            assert claims[0]["evidence"][0]["page"] == expected["page"]
        if "citations" in expected:
            assert [cited["supports"] for cited in claims[0]["citations"]] == expected["citations"]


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
