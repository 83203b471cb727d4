"""Checking and classifying with the real models, and the commands that the manual shows."""

import json
import re
import shlex

import pytest

from benchmarks import checked_answer, classifying
from benchmarks.paths import ROOT
from tests.helpers import diin


@pytest.fixture
def large(pretrained_large, monkeypatch):
    """The commands and `load` share one copy of it."""
    opened = {"pretrained-large": pretrained_large}
    monkeypatch.setattr("diin_tf.cli.checking.open_model", lambda words, _: opened[words.run])
    monkeypatch.setattr("diin_tf.load", opened.__getitem__)
    monkeypatch.chdir(ROOT)
    return pretrained_large


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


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


def test_the_guide(large):
    commands = "".join(blocks("checking_in_ci.md", "sh")).splitlines()
    results = [diin(*shlex.split(line.split(" > ")[0], comments=True)[1:]) for line in commands]
    assert [result.status for result in results] == [0, 0, 3, 0]
    table, page, failure, _ = results
    assert re.search(r"contradicted +0\.\d\d  Parking there is free.\n.*costs €6 a day", table.out)
    assert page.out.count("<section") == 3
    assert failure.err.endswith("1 of 3: parking\n")
    exec(blocks("checking_in_ci.md", "python")[-1], {})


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
