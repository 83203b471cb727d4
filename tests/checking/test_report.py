"""What `diin check` shows and counts, and when its gate fails."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from diin_tf.checking.report.wording import figure
from tests.fake_models import overlap_model
from tests.helpers import diin, write_jsonl

PASSAGES = ["The pool is heated.", "Pets stay free."]
RIGHT, WRONG, ELSEWHERE = "The pool is heated.", "The pool is cold.", "Zebras eat grass."
NO_CLAIM = "I hope this helps!"
FORMATS = ("table", "json", "html")


@pytest.fixture(autouse=True)
def model(monkeypatch, tmp_path):
    model = overlap_model()
    monkeypatch.setattr("diin_tf.cli.checking.open_model", lambda *_: model)
    monkeypatch.chdir(tmp_path)
    Path("answer.md").write_text(RIGHT)
    Path("hotel.md").write_text(" ".join(PASSAGES))
    return model


def check(answers, *words, **columns):
    rows = [
        {"id": f"r{n}", "question": "What is there?", "contexts": PASSAGES, "answer": answer}
        | {name: values[n] for name, values in columns.items()}
        for n, answer in enumerate(answers)
    ]
    return diin("check", "any", write_jsonl(Path("log.jsonl"), rows), *words)


def check_text(*words):
    return diin("check", "any", "--text", "answer.md", "--source", "hotel.md", *words)


def summary_of(answers, *words, **columns):
    check(answers, "--summary", "summary.json", *words, **columns)
    return json.loads(Path("summary.json").read_text())


def test_the_summary_counts_each_kind_of_answer_apart():
    answers = [RIGHT, RIGHT, f"{RIGHT} {WRONG}", ELSEWHERE, NO_CLAIM, ""]
    summary = summary_of(answers, "--format=json")
    assert summary["answers"] == {
        "supported": 2,
        "contradicted": 1,
        "unsupported": 1,
        "no claims": 1,
        "not checked": 1,
    }
    assert summary["claims"] == {"supported": 3, "contradicted": 1, "unsupported": 1}
    assert [summary[key] for key in ("rows", "failing", "failing_share")] == [6, 3, 0.5]
    assert summary["interval"] == pytest.approx(binomtest(3, 6).proportion_ci(method="wilson"))
    assert check(answers).out.endswith("Failing: 3 of 6, or 50.0% (95% interval 18.8% to 81.2%)\n")
    assert "3 of 6; 95% interval 18.8% to 81.2%" in check(answers, "--format=html").out


@pytest.mark.parametrize(
    ("values", "groups"),
    [
        (["b", "a", None, "a"], {"a": 2, "b": 1, "(none)": 1}),
        ([10, 9, 20310503, 9], {"9": 2, "10": 1, "20310503": 1}),
        (
            ["2031-05-04T23:30:00-07:00", "2031-05-03 08:00", 1935576000, 1935576000123],
            {"2031-05-03": 3, "2031-05-04": 1},
        ),
    ],
)
def test_the_summary_is_split_by_a_column_and_times_by_their_day(values, groups):
    answers = [WRONG, RIGHT, RIGHT, RIGHT]
    found = summary_of(answers, "--by", "when", when=values)["groups"]
    assert [(name, group["rows"]) for name, group in found.items()] == list(groups.items())
    assert [group["rows"] for group in found.values() if group["failing"]] == [1]
    lines = check(answers, "--by", "when", when=values).out.splitlines()
    assert [line.split()[0] for line in lines[-len(groups) :]] == list(groups)


@pytest.mark.parametrize(
    ("answers", "words", "status"),
    [
        ([RIGHT, WRONG], "", 0),
        ([RIGHT, WRONG], "--threshold 0.9", 0),
        ([RIGHT, WRONG], "--fail-under 0.5", 3),
        ([RIGHT, WRONG], "--fail-under 0.001 --threshold 0.001", 0),
        ([RIGHT, WRONG], "--max-failing 0.5", 0),
        ([RIGHT, WRONG], "--max-failing 0.49", 3),
        ([RIGHT, WRONG], "--max-failing 0.5 --fail-under 0.99", 3),
        ([RIGHT, NO_CLAIM], "--fail-under 0.5", 0),
        ([NO_CLAIM, NO_CLAIM], "--max-failing 1", 3),
        ([RIGHT, ""], "--fail-under 0", 3),
        (["Pets stay free [1]."], "--fail-under 0.5", 0),
        (["Pets stay free [1]."], "--check-citations", 3),
        (["Pets stay free [2]."], "--check-citations", 0),
        (["Pets stay free [hotel.pdf]."], "--check-citations", 3),
    ],
)
def test_the_gate(answers, words, status):
    result = check(answers, "--summary", "summary.json", *words.split())
    assert result.status == status and ("The gate fails" in result.err) == bool(status)
    assert json.loads(Path("summary.json").read_text()).get("passes", True) == (not status)


@pytest.mark.parametrize(("least", "verdict"), [(0.6, "supported"), (0.8, "unsupported")])
def test_the_gates_score_decides_the_verdict_in_every_format(model, least, verdict):
    model.backend.logits = lambda pairs, _: np.log([[0.7, 0.2, 0.1]] * len(pairs))
    table, lines, page = (check([RIGHT], "--fail-under", least, "--format", f) for f in FORMATS)
    assert {table.status, lines.status, page.status} == {0 if verdict == "supported" else 3}
    assert f" {verdict} " in table.out.splitlines()[2]
    assert json.loads(lines.out)["verdict"] == verdict
    assert f'class="line claim {verdict}"' in page.out


@given(st.floats(0, 1), st.integers(0, 1000).map(lambda n: n / 1000))
def test_a_shown_figure_stays_on_its_side_of_the_threshold(probability, threshold):
    for value in (probability, max(threshold - 1e-7, 0), threshold):
        assert (float(figure(value, threshold)) >= threshold) == (value >= threshold)


def test_skipped_parts_unmatched_words_and_wrong_citations_are_shown():
    answer = f"The pool is very cold. Pets stay free [1]. Pets stay free [7]. {NO_CLAIM}"
    table, page = (check([answer], "--format", form).out for form in ("table", "html"))
    for shown in (table, page):
        assert "What is there?" in shown and NO_CLAIM in shown and "skipped" in shown
        assert "Wrong citation [1]: Source 1 does not support this" in shown
        assert "Wrong citation [7]: there is no such source" in shown
    assert "In no source: very cold\n" in table and '"In no source">very cold</b>' in page


def test_sources_that_disagree_are_both_quoted(model):
    Path("old.md").write_text(WRONG)
    for form in ("table", "html"):
        shown = check_text("old.md", "--format", form).out
        assert "line 1 (supports it)" in shown and "line 1 (contradicts it)" in shown


def test_a_source_file_that_was_not_read_is_named_in_every_format(model):
    Path("notes").mkdir()
    Path("notes/rain.txt").write_text("Rain fell.")
    Path("notes/scan.pdf").write_bytes(b"%PDF-1.4")
    for form in FORMATS:
        assert "scan.pdf is damaged" in check_text("notes", "--format", form).out
    (unread,) = model.check(RIGHT, [Path("notes")]).to_dict()["unread"]
    assert Path(unread["source"]).name == "scan.pdf"
    assert "unread" not in check_text("--format=json").lines()[0]


def test_a_very_long_string_is_cut_where_it_is_quoted():
    Path("hotel.md").write_text(f"The pool is heated {'x' * 50_000}")
    for form in ("table", "html"):
        shown = check_text("--format", form).out
        assert "x" * 100 in shown and "x" * 1000 not in shown


def test_a_text_takes_a_question_and_a_threshold(model):
    (line,) = check_text("--question", "Is it warm?", "--threshold", 0.99, "--format=json").lines()
    sources = {"hotel.md": " ".join(PASSAGES)}
    assert line == model.check(RIGHT, sources, "Is it warm?", 0.99).to_dict()
    assert (line["question"], line["verdict"]) == ("Is it warm?", "unsupported")


def test_options_that_cannot_be_followed_are_refused():
    for result, cause in [
        (check_text("--text", "hotel.md"), "--text is given more than once"),
        (check_text("--by", "day"), "are for a log"),
        (check_text("--where", "day=1"), "are for a log"),
        (check_text("--summary", "hotel.md"), "would overwrite the input"),
        (check([RIGHT], "--summary", "log.jsonl"), "would overwrite the input"),
        (check([RIGHT], "--question", "Why?"), "--question goes with --text"),
        (check([RIGHT], "--by", "dya", day=["Monday"]), "choose among 'day'"),
        (check([RIGHT], "--fail-under", 0.5, "--threshold", 0.6), "sets the threshold too"),
        (check([RIGHT], "--max-failing", 5), "from 0 to 1"),
    ]:
        assert cause in result.refusal() and not result.out


def test_the_page_holds_a_shared_source_once():
    page = check([ELSEWHERE] * 30, "--format=html").out
    assert page.count('class="source"') == len(PASSAGES) and page.count('class="answer"') == 30
    assert '<meta name="generator" content="diin-tf">' in page[:200]


def test_a_missing_model_and_a_text_or_url_in_place_of_a_file_are_named():
    assert "name a model first" in diin("check", "answer.md").refusal()
    for text, source in (RIGHT * 30, "hotel.md"), ("answer.md", "https://localhost/hotel"):
        result = diin("check", "any", "--text", text, "--source", source)
        assert "not a URL or the text itself" in result.refusal()
