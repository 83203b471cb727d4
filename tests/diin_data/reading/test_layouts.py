"""The columns and labels of public data sets, and the options that choose among them."""

import json
import logging
import shlex
from argparse import ArgumentError
from collections import Counter
from dataclasses import asdict

import pytest

from diin_data.progress import log
from diin_data.reading.labels import NLI_LABELS, NOT_ENTAILED
from tests.reading_helpers import opened, read, refusal, triples, warnings_of, written


def labelled(folder, *labels):
    return written(folder, "premise,hypothesis,label\n" + "".join(f"p,h,{x}\n" for x in labels))


def classes(*given, **reading):
    return [row[2] for row in read(*given, **reading)]


LAYOUTS = {
    "RTE": ("index\tsentence1\tsentence2\tlabel\n0\tp\th\tnot_entailment\n", NOT_ENTAILED),
    "HANS": ("gold_label\tsentence1\tsentence2\tpairID\nnon-entailment\tp\th\tex0\n", NOT_ENTAILED),
    "QNLI": ("index\tquestion\tsentence\tlabel\n0\th\tp\tentailment\n", 0),
    "MRPC": ("\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\n2\t7\t8\tp\th\n", 2),
    "SciTail": ('{"premise": "p", "hypothesis": "h", "label": "entails"}', 0),
    "ANLI": ('{"context": "p", "hypothesis": "h", "label": "c", "model_label": "n"}', 2),
    "FEVER": ('{"query": "h", "context": "p", "label": "NOT ENOUGH INFO"}', 1),
    "ChaosNLI": ('{"majority_label": "c", "example": {"premise": "p", "hypothesis": "h"}}', 2),
    "WANLI": ('{"premise": "p", "hypothesis": "h", "gold": "neutral"}', 1),
    "XNLI": ("premise\thypo\tlabel\np\th\tcontradictory\n", 2),
    "Keras": ("similarity,sentence1,sentence2\nneutral,p,h\n", 1),
    "STS": ("similarity,sentence1,sentence2\n3.8,p,h\n", -1),
    "NumPy": ("premise,hypothesis,label\np,h,2.000e+00\n", 2),
    "pandas": ('{"premise": "p", "hypothesis": "h", "label": NaN}', -1),
    "usual names first": ("context,premise,hypo,hypothesis,gold,label\nx,p,x,h,e,n\n", 1),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_public_layouts(name, tmp_path):
    text, label = LAYOUTS[name]
    assert read(written(tmp_path, text), two_way=True) == [("p", "h", label)]


@pytest.mark.parametrize(
    "header", ["index\tquestion\tsentence\tlabel", "#1 ID\t#2 String\t#1 String\tQuality"]
)
def test_quotes_are_text_in_qnli_and_mrpc(header, tmp_path):
    assert read(written(tmp_path, f'{header}\n0\t"h"\t"p"\te\n')) == [('"p"', '"h"', 0)]


def test_scores_are_no_labels_though_some_are_whole_numbers(tmp_path):
    file = opened(written(tmp_path, "sentence1,sentence2,similarity\np,h,1.0\np,h,4.2\n"))
    assert [pair.label for pair in file] == [-1, -1] and "label" not in file.columns


def test_dotted_paths(tmp_path):
    path = written(tmp_path, '{"a": {"b": {"left": "p"}, "right": "h"}, "y": {"z": 2}}')
    assert "'a.b.left'" in refusal(path)
    flags = "--premise-column a.b.left --hypothesis-column a.right --label-column y.z"
    assert read(path, flags) == [("p", "h", 2)]


def test_two_way_labels(tmp_path):
    path = labelled(tmp_path, "entailment", "Not Entailment", "non-entailment", "-")
    file = opened(path, two_way=True)
    assert [row[2] for row in triples(file)] == [0, NOT_ENTAILED, NOT_ENTAILED, -1]
    assert file.is_two_way
    advised = refusal(path).split("--labels ")[1].split(",")
    assert classes(path, labels=tuple(advised)) == [1, 0, 0, -1]

    file = opened(labelled(tmp_path, "e", "n"), two_way=True)
    assert list(file) and not file.is_two_way


def test_two_way_numbers(tmp_path):
    path = labelled(tmp_path, 0, 1)
    assert opened(path, "--labels not_entailment,entailment", two_way=True).is_two_way
    assert classes(path, "--labels not_entailment,entailment", two_way=True) == [NOT_ENTAILED, 0]
    assert classes(path, "--labels entailment,non-entailment", two_way=True) == [0, NOT_ENTAILED]
    assert "not an order" in refusal(path, "--labels not_entailment,entailment")
    assert "not an order" in refusal(path, "--labels neutral,entailment", two_way=True)


def test_a_warning_is_logged_once(tmp_path, monkeypatch):
    logged, handler = [], logging.Handler(logging.WARNING)
    handler.emit = lambda record: logged.append(record.getMessage())
    monkeypatch.setattr(log, "handlers", [handler])
    file = opened(written(tmp_path, "premise,hypothesis,verdict\np,h,neutral\n"))
    assert list(file) == list(file)
    assert file.warnings == logged and len(logged) == 1


@pytest.mark.parametrize(
    ("labels", "reading"),
    [
        ((0, 1, 2), {}),
        (("e", "n"), {}),
        ((0, 1), {"labels": ("no", "yes")}),
        ((0, 1), {"numeric_order": NLI_LABELS}),
        ((0, 1), {"label_map": {0: "neutral", 1: "entailment"}}),
        ((0, 1), {"use_labels": False}),
    ],
)
def test_labels_that_leave_no_doubt(labels, reading, tmp_path):
    assert not warnings_of(labelled(tmp_path, *labels), **reading)


def test_a_label_map(tmp_path):
    path = labelled(tmp_path, "Yes", "no way", "unsure", "1.0", "e")
    assert "line 2" in refusal(path) and "--label-map Yes=CLASS" in refusal(path)
    flags = "--label-map 'yes=entailment,no way=c' --label-map unsure=-,1=contradiction"
    assert classes(path, flags) == [0, 2, -1, 2, 0]
    assert "'yes' as 'true'" in refusal(path, "--label-map yes=true")
    assert "both" in refusal(path, "--label-map yes=e,yes=n")


def test_a_letter_of_another_task_has_no_synonyms(tmp_path):
    assert "'neutral' is none of y, n" in refusal(labelled(tmp_path, "neutral"), labels=("y", "n"))


@pytest.mark.parametrize("flags", ["--label-map yes", "--label-map yes=", "--where train"])
def test_options_without_a_value(flags):
    with pytest.raises(ArgumentError, match="expected"):
        opened([], flags)


def test_predicting_needs_no_labels(tmp_path):
    path = written(tmp_path, '{"question1": "p", "question2": "h", "is_duplicate": [1]}')
    assert read(path, "--labels a,b --label-column gone", use_labels=False) == [("p", "h", -1)]


def test_an_unchosen_column_of_label_names_is_pointed_out(tmp_path):
    file = opened(written(tmp_path, "premise,hypothesis,verdict\np,h,neutral\np,h,\n"))
    assert [pair.label for pair in file] == [-1, -1]
    assert "--label-column verdict" in file.warnings[0]
    assert "--label-column verdict" in str(file.no_labels_error())
    assert not warnings_of(file.source, "--label-column none")


def test_rows_are_selected_by_a_column(tmp_path):
    rows = ["split,set,premise,hypothesis,label", "dev,x,a,h,e", "Train,x,b,h,n", "test,y,c,h,c"]
    path = written(tmp_path, "\n".join(rows))
    assert opened(path).splits().rows == {"dev": 1, "Train": 1, "test": 1}
    assert classes(path, split="train") == [1]
    file = opened(path, "--where split=train")
    assert [(pair.id, pair.premise.text) for pair in file] == [("2", "b")] and not file.warnings
    assert classes(path, "--where split=dev,test") == [0, 2]
    assert classes(path, "--where split=dev --where split=test --where 2=y") == [2]
    assert opened(path, "--where set=x").splits().roles == {"dev", "train"}
    assert not opened(path, "--where split=dev,train").splits().roles
    assert "holds 'dev', 'Train', 'test'" in refusal(path, "--where split=valid")
    assert "no column is named 'part'" in refusal(path, "--where part=dev")
    assert json.loads(json.dumps(asdict(file.reading)))["where"] == {"split": ["train"]}


def test_the_reported_cases(shared):
    folder = shared / "inputs/reported"
    cases = json.loads((folder / "expected.json").read_text())
    checked = 0
    for name, case in cases.items():
        if not case.keys() & {"inspect", "entailed", "predictions"}:
            continue
        reading = {"two_way": True, "use_labels": "predictions" not in case}
        file = opened(folder / name, shlex.join(case.get("flags", [])), **reading)
        labels = [pair.label for pair in file]
        counts = Counter(labels)
        named = {label: counts[index] for index, label in enumerate(NLI_LABELS)}
        found = {"pairs": len(labels), "unlabelled": counts[-1], "labels": named}
        assert found == found | case.get("inspect", {}), name
        assert len(labels) == case.get("predictions", len(labels)), name
        if "entailed" in case:
            assert file.is_two_way and [label == 0 for label in labels] == case["entailed"], name
        checked += 1
    assert checked
