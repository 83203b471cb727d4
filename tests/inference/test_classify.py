import csv
import io
from pathlib import Path

import pandas
import pytest

from diin_tf import UserError
from tests.fake_models import overlap_model
from tests.helpers import diin

LABELS = ["Billing", "late delivery", "login"]
TEXTS = ["My billing is wrong, sadly; help", "=A late delivery", "Login and billing"]


@pytest.fixture
def model(monkeypatch, tmp_path):
    model = overlap_model()
    monkeypatch.setattr("diin_tf.cli.classifying.open_model", lambda *_, eager: model)
    monkeypatch.chdir(tmp_path)
    return model


def classify(*words):
    return diin("classify", "any", "--labels", ",".join(LABELS), "--template", "It is {}.", *words)


def test_each_text_gets_the_label_that_it_entails(model):
    results = model.classify(iter(TEXTS[:2] * 100), LABELS, "It is {}.")
    assert [result["label"] for result in results] == LABELS[:2] * 100
    assert list(results[0]["probabilities"]) == LABELS
    assert sum(results[0]["probabilities"].values()) == pytest.approx(1)
    assert model.classify([], LABELS) == []
    model.classify("One text", LABELS)
    assert model.backend.seen[-1] == ("One text", "This text is about login.")


def test_several_labels_are_judged_apart(model):
    both, none = model.classify([TEXTS[2], "Rain"], LABELS, "It is {}.", multi_label=True)
    assert (both["labels"], none["labels"]) == (["Billing", "login"], [])
    assert sum(both["probabilities"].values()) > 1.8


@pytest.mark.parametrize("clean_text", [True, False])
def test_an_empty_text_gets_no_label(clean_text):
    (result,) = overlap_model(clean_text=clean_text).classify([" "], LABELS)
    assert result["label"] is None
    assert list(result["probabilities"].values()) == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((TEXTS, ["one"]), "two or more different"),
        ((TEXTS, ["a", "A"]), "two or more different"),
        ((TEXTS, ["a", ""]), "two or more different"),
        ((TEXTS, LABELS, "About it."), "needs {} for the label"),
        ((["a", None], LABELS), "text 2 must be"),
        ((pandas.DataFrame({"text": TEXTS}), LABELS), "one column of a frame"),
    ],
)
def test_bad_input_is_refused(model, arguments, cause):
    with pytest.raises(UserError, match=cause):
        model.classify(*arguments)


@pytest.mark.parametrize("name", ["one.csv", "more.csv", "rows.jsonl", "lines.txt", "sheet.xlsx"])
def test_the_command_reads_a_column_or_lines(model, name):
    frame = pandas.DataFrame({"text": TEXTS[::2], "label": ["x", "y"]})
    frame[["text"]].to_csv("one.csv", index=False)
    frame.to_csv("more.csv", sep=";", index=False, encoding="utf-8-sig")
    frame.to_json("rows.jsonl", orient="records", lines=True)
    frame.to_excel("sheet.xlsx")
    Path("lines.txt").write_text("\n".join(TEXTS[::2]))
    results = model.classify(frame["text"], LABELS, "It is {}.")
    assert classify(name).lines() == [{"id": str(n), **r} for n, r in enumerate(results, 1)]


def test_the_command_names_its_own_options_and_writes_no_formula(model):
    pandas.DataFrame({"ticket": list("abc"), "body": TEXTS}).to_csv("tickets.csv", index=False)
    assert "--text-column" in classify("tickets.csv").refusal()
    options = "--text-column body --id-column ticket --format csv --multi-label".split()
    rows = list(csv.DictReader(io.StringIO(classify("tickets.csv", *options).out)))
    assert [(row["id"], row["labels"]) for row in rows] == [
        ("a", "Billing"),
        ("b", "late delivery"),
        ("c", "Billing,login"),
    ]
    assert rows[1]["text"] == "'=A late delivery"
