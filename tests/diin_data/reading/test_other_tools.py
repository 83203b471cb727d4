"""Claims, sources and labels as other tools save them."""

import csv
import io
import json
import shlex

import numpy as np
import openpyxl
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from datasets import ClassLabel, Dataset, DatasetDict
from hypothesis import given
from hypothesis import strategies as st

from diin_data.reading.labels import NOT_ENTAILED
from diin_data.reading.sources import Source
from tests.helpers import diin
from tests.reading_helpers import DICTS, ROWS, opened, read, refusal, warnings_of, written

FRAME = pandas.DataFrame(DICTS)


def test_the_collected_cases(shared):
    """The keys that need a model are checked with the models."""
    folder = shared / "inputs/sources"
    cases = json.loads((folder / "expected.json").read_text())
    inspected = {name: case for name, case in cases.items() if "inspect" in case}
    assert inspected
    for name, case in inspected.items():
        result = diin("inspect", folder / name, "--json", *case["flags"])
        (found,) = result.lines()
        first = found["first_rows"][0]
        assert {key: found[key] for key in case["inspect"]} == case["inspect"], name
        assert case.get("first_premise_contains", "") in first["premise"], name
        assert case.get("first_hypothesis", first["hypothesis"]) == first["hypothesis"], name
        assert "warning" not in result.err, name


LOGS = {
    "plain": {"question": "q", "context": "p", "answer": "h"},
    "RAGAS 0.1": {"question": "q", "contexts": ["p"], "answer": "h", "ground_truth": "x"},
    "RAGAS": {"user_input": "q", "retrieved_contexts": ["p"], "response": "h", "reference": "x"},
    "DeepEval": {"input": "q", "actual_output": "h", "expected_output": "x", "context": None}
    | {"retrieval_context": ["p"]},
    "DeepEval's context": {"actual_output": "h", "retrieval_context": None, "context": ["p"]},
    "HaluEval": {"knowledge": "p", "question": "q", "answer": "h", "hallucination": "no"},
    "summaries": {"query": "q", "document": "p", "Summary": "h", "source": "news"},
    "own names": {"query": "q", "passages": "p", "llmResponse": "h", "gold_answer": "x"},
    "a prediction": {"question": "q", "context": "p", "prediction": "h", "has_answer": True},
    "nested": {"inputs": {"question": "q", "context": "p"}, "outputs": {"answer": "h"}},
    "a claim": {"question": "q", "evidence": "p", "claim": "h", "answer": "x"},
}


@pytest.mark.parametrize("name", LOGS)
def test_the_answer_is_the_hypothesis(name, tmp_path):
    row = LOGS[name]
    frame = pandas.json_normalize([row])
    for pairs in ([row], frame, written(tmp_path, json.dumps(row), "a.jsonl")):
        assert read(pairs) == [("p", "h", -1)]
    assert read(written(tmp_path, frame.to_csv())) == [("p", "h", -1)]


@pytest.mark.parametrize(
    "answers",
    [
        {"right_answer": "a", "hallucinated_answer": "b"},
        {"answer": "a", "model_answer": "b"},
        {"reference_answer": "a"},
        {"response_a": "a", "response_b": "b"},
        {"answer": True},
        {"ground_truth": "a"},
    ],
)
def test_a_question_does_not_stand_in_for_an_unclear_answer(answers, tmp_path):
    path = written(tmp_path, json.dumps({"question": "q", "passage": "p", **answers}))
    assert "--hypothesis-column" in refusal(path)
    assert read(path, "--hypothesis-column question") == [("p", "q", -1)]


PASSAGES = st.lists(st.text("ab ,'\"[]{}\\\né", min_size=1).filter(str.strip), max_size=4)


@given(PASSAGES, st.sampled_from([None, "text", "page_content"]))
def test_a_list_of_passages_is_one_text_however_it_is_printed(passages, key):
    items = [{"id": 7, key: text, "score": 0.5} if key else text for text in passages]
    array = np.array(items, dtype=object)
    cells = [items, array, str(items), json.dumps(items), str(array), repr(array)]
    cells += [str(tuple(items)), str(list(np.array(items)))] if items else []
    expected = ("\n\n".join(text.strip() for text in passages), "h", -1)
    assert read([(cell, "h") for cell in cells]) == [expected] * len(cells)


@pytest.mark.parametrize(
    "text", ["[1] A note.", "[1, 2]", "['Tis so] he said", '["a" or "b"]', '("Hi")']
)
def test_text_in_brackets_stays_text(text):
    assert read([(text, text)]) == [(text, text, -1)]


@pytest.mark.parametrize("evidence", [[[[92206, 104971, "Page", 0]]], [{"url": "x"}]])
def test_pointers_to_passages_are_refused(evidence, tmp_path):
    path = written(tmp_path, json.dumps({"claim": "h", "evidence": evidence}))
    assert "premise is [" in refusal(path)


OBJECTS = {
    "wrapped": {"source": "web", "summary": "Mine", "authors": [{"name": "x"}], "rows": DICTS},
    "wrapped twice": {"result": {"items": DICTS, "count": 3}},
    "wrapped lists": {"data": ROWS},
    "keyed": dict(zip("zay", DICTS, strict=True)),
    "keyed, wrapped": {"data": dict(zip("zay", DICTS, strict=True))},
    "keyed, with a version": {"version": 1, **dict(zip("zay", DICTS, strict=True))},
    "columns, wrapped": {"data": FRAME.to_dict("list")},
    "lists": FRAME.to_dict("list"),
    "splits": {"train": DICTS[:2], "test": DICTS[2:]},
    **{
        f"pandas {orient}": json.loads(FRAME.set_axis([10, 9, 2]).to_json(orient=orient))
        for orient in ("columns", "index", "split", "table")
    },
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", OBJECTS)
def test_one_json_object(name, indent, tmp_path):
    assert read(written(tmp_path, json.dumps(OBJECTS[name], indent=indent) + "\n")) == ROWS


def test_json_objects_of_other_shapes(tmp_path):
    sources = {"sources": {"a.txt": "It runs.", "b.txt": "It is Rex."}, "answer": "h"}
    assert read(written(tmp_path, json.dumps(sources))) == [("It runs.\n\nIt is Rex.", "h", -1)]
    assert [p.id for p in opened(written(tmp_path, json.dumps(OBJECTS["keyed"])))] == list("zay")
    assert read(written(tmp_path, "".join(json.dumps(row, indent=1) for row in DICTS))) == ROWS
    long_line = pandas.DataFrame([("a" * 600_000, "b", 2)] * 2, columns=FRAME.columns).to_json()
    assert len(read(written(tmp_path, long_line))) == 2
    assert "'a', 'b'" in refusal(written(tmp_path, json.dumps({"a": DICTS, "b": DICTS})))
    assert "among 'x', 'y'" in refusal(written(tmp_path, '{"rows": [{"x": "a", "y": "b"}]}'))
    assert "line 3" in refusal(written(tmp_path, '{\n"rows": [\n{"x": }]}'))


def annotation(*choices, **more):
    return {"result": [{"value": {"choices": [choice]}} for choice in choices], **more}


@pytest.mark.parametrize(
    ("annotations", "label"),
    [
        ([], -1),
        ([annotation("Neutral", was_cancelled=True), annotation("Contradiction")], 2),
        ([annotation("unsure", "neutral")], 1),
        ([annotation("e"), annotation("c"), annotation("c")], 2),
        ([annotation("e"), annotation("c")], -1),
        ([annotation("e"), annotation("e"), annotation("n", ground_truth=True)], 1),
    ],
)
def test_label_studio(annotations, label):
    task = {"data": {"text": "p", "claim": "h"}, "predictions": [annotation("entailment")]}
    assert read([task | {"annotations": annotations}]) == [("p", "h", label)]


def test_a_list_of_one_label(tmp_path):
    frame = FRAME.assign(label=[["neutral"], [], ["c"]])
    for pairs in (
        frame,
        written(tmp_path, frame.to_csv()),
        frame.rename(columns={"label": "labels"}),
    ):
        assert [row[2] for row in read(pairs)] == [1, -1, 2]
    assert "not one label" in refusal([("p", "h", ["e", "n"])])


@pytest.mark.parametrize(
    ("attribute", "answers", "labels"),
    [
        ("value", "TRUE,FALSE", [0, NOT_ENTAILED]),
        ("entailment", "ENTAILMENT,NO ENTAILMENT", [0, NOT_ENTAILED]),
        ("entailment", "CONTRADICTION,UNKNOWN,ENTAILMENT", [2, 1, 0]),
        ("entailment", "NO,YES,UNKNOWN", [2, 0, 1]),
        ("task", "IE", [-1]),
    ],
)
def test_rte_xml(attribute, answers, labels, tmp_path):
    pair = '<pair {}="{}"><t>\n café &amp;\n tea</t><h>h</h></pair>'
    body = "".join(pair.format(attribute, answer) for answer in answers.split(","))
    text = f'<?xml version="1.0" encoding="latin-1"?><entailment-corpus>{body}</entailment-corpus>'
    path = written(tmp_path, text.encode("latin-1"))
    assert read(path, two_way=True) == [("café & tea", "h", label) for label in labels]
    assert "as XML" in refusal(written(tmp_path, text.encode("latin-1")[:-5]))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_its_mark(encoding, tmp_path):
    lines = FRAME.to_json(orient="records", lines=True, force_ascii=False)
    for text in (FRAME.to_csv(sep="\t"), lines, json.dumps(DICTS), FRAME.to_json()):
        assert read(written(tmp_path, f"\ufeff{text}".encode(encoding))) == ROWS
        assert "save the file as UTF-8" in refusal(written(tmp_path, text.encode(encoding)))


def test_saved_datasets(tmp_path):
    names = ClassLabel(names=["contradiction", "neutral", "entailment"])
    part = Dataset.from_list(DICTS).cast_column("label", names)
    both = DatasetDict(train=part, validation=part.select([0]))
    both.save_to_disk(tmp_path, num_shards={"train": 2, "validation": 1})
    rows = [(premise, hypothesis, 2 - label) for premise, hypothesis, label in ROWS]
    assert read(tmp_path / "train") == rows
    assert read(next((tmp_path / "validation").glob("*.arrow"))) == rows[:1]
    for pairs in (tmp_path, both):
        assert read(pairs, split="train") == rows
        assert read(pairs, "--where split=validation") == rows[:1]
    sources = [Source(tmp_path / name) for name in ("", "train", "validation")]
    assert len({source.digest(tmp_path) for source in sources}) == 3
    assert sources[0].size == sources[1].size + sources[2].size


def test_times_that_python_cannot_hold(tmp_path):
    far = pyarrow.array([2**62] * 3, pyarrow.timestamp("ms"))
    zoned = pyarrow.array([1] * 3, pyarrow.timestamp("ns", "No/Where"))
    table = pyarrow.Table.from_pylist(DICTS).append_column("far", far).append_column("at", zoned)
    table = table.append_column("meta", pyarrow.StructArray.from_arrays([far], ["far"]))
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert read(table) == read(tmp_path / "a.parquet") == ROWS


def test_a_formula_without_a_stored_value(tmp_path):
    book = openpyxl.Workbook()
    for row in (["premise", "hypothesis", "note"], ["a", "b", "=A2"], [], ["=A2", "c"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert "row 4: the premise is a formula without a stored value" in refusal(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx", "--where hypothesis=b") == [("a", "b", -1)]


@pytest.mark.parametrize("text", ['He said "no".', '"No"', "two\nlines", "a\ttab"])
def test_glues_header_as_pandas_saves_it(text, tmp_path):
    rows = [("a", "b", "neutral")] * 60 + [(text, text, "entailment"), ("c", "d", "neutral")]
    frame = pandas.DataFrame(rows, columns=["sentence1", "sentence2", "label"])
    path = written(tmp_path, frame.to_csv(sep="\t", index_label="index"))
    assert read(path)[59:] == [("a", "b", 1), (text, text, 0), ("c", "d", 1)]


def test_prose_over_several_lines_is_no_stray_quote(tmp_path):
    rows = [("Apples, pears, plums.\nOn Friday, at 1,000 stalls, too.", "One, two,\nand three", 2)]
    text = io.StringIO()
    csv.writer(text).writerows([FRAME.columns, *rows])
    path = written(tmp_path, text.getvalue())
    assert read(path) == rows and not warnings_of(path)


@pytest.mark.parametrize("text", ["some sentence", "It runs.", "犬が走る", "and/or so " * 900])
def test_a_sentence_is_not_opened_as_a_path(text):
    assert "A pair is a premise and a hypothesis" in refusal(text)


def test_a_missing_file_is_no_sentence():
    assert "cannot read my pairs.csv" in refusal("my pairs.csv")


def advised(message, flag):
    """The first such option that a refusal suggests, with its value."""
    words = shlex.split(message[message.index(flag) :].replace(";", " ").replace(", ", " "))
    return words[0] if "=" in words[0] else shlex.join(words[:2])


def numbered(folder, *labels, header="premise,hypothesis,label"):
    return written(folder, f"{header}\n" + "".join(f"p,h,{label}\n" for label in labels))


def classes(pairs, flags="", **reading):
    return [row[2] for row in read(pairs, flags, two_way=True, **reading)]


@pytest.mark.parametrize("labels", [(0, 1), (1, 1), ("0.0", "1.0", ""), (0, 1, 1, 0, -1)])
def test_only_0_and_1_is_refused_until_they_are_named(labels, tmp_path):
    path = numbered(tmp_path, *labels)
    flags = advised(refusal(path), "--labels")
    meaning = {"0": NOT_ENTAILED, "1": 0}
    assert classes(path, flags) == [meaning.get(str(label)[:1], -1) for label in labels]
    assert 'labels=["not_entailment", "entailment"]' in refusal(polars.read_csv(path))


def test_a_map_must_name_both_0_and_1(tmp_path):
    path = numbered(tmp_path, 0, 1)
    assert "0 and 1" in refusal(path, "--label-map 1=entailment")
    assert classes(path, "--label-map 1=entailment,0=contradiction") == [2, 0]


@pytest.mark.parametrize("header", ["doc,claim,label", "grounding,generated_text,label"])
def test_a_benchmarks_columns_say_what_0_and_1_mean(header, tmp_path):
    path = numbered(tmp_path, 0, 1, header=header)
    assert classes(path) == classes(pandas.read_csv(path)) == [NOT_ENTAILED, 0]
    assert classes(path, labels=("entailment", "not_entailment")) == [1, 0]
    assert "--labels not_entailment,entailment" in refusal(path)
    assert classes(numbered(tmp_path, 0, 2, header=header)) == [0, 2]


@pytest.mark.parametrize("flags", ["", "--labels contradiction,neutral,entailment"])
def test_minus_one_may_be_a_class(flags, tmp_path):
    path = numbered(tmp_path, *[1, 0, -1] * 2)
    message = refusal(path, flags)
    assert classes(path, advised(message, "--label-map 1")) == [0, 1, 2] * 2
    as_unlabelled = advised(message, "--label-map=") + " --labels not_entailment,entailment"
    assert classes(path, as_unlabelled) == [0, NOT_ENTAILED, -1] * 2
    assert classes(path, labels=("-1", "0", "1")) == [2, 1, 0] * 2
    assert classes(numbered(tmp_path, 0, 1, 2, -1, -1), flags)[3:] == [-1, -1]


def test_n_beside_y_is_no(tmp_path):
    path = numbered(tmp_path, "N", "Y")
    assert "'Y'" in refusal(path)
    assert classes(path, "--label-map y=entailment") == [NOT_ENTAILED, 0]
    assert classes([("p", "h", "n")], "--label-map yes=entailment") == [NOT_ENTAILED]
    assert classes(path, "--label-map y=entailment,n=contradiction") == [2, 0]
    assert "is no, not neutral" in refusal(path, "--label-map y=entailment")
    assert "is no, not neutral" in refusal(path, "--label-map y=contradiction", two_way=True)


def test_names_beside_numbers_give_their_order(tmp_path):
    path = numbered(tmp_path, "0,c", "1,e", "0,c", header="premise,hypothesis,label,meaning")
    assert classes(path) == [2, 0, 2]
    path = numbered(tmp_path, "0,c", "2,e", "0,n", header="premise,hypothesis,label,meaning")
    assert classes(path) == [0, 2, 0]


@pytest.mark.parametrize("column", ["model_label", "prediction", "label1"])
def test_a_models_answers_are_never_advised_as_labels(column, tmp_path):
    header = f"context,hypothesis,label,{column}"
    file = opened(numbered(tmp_path, ",c", ",e", header=header))
    assert [pair.label for pair in file] == [-1, -1] and not file.warnings
    assert column not in str(file.no_labels_error())
    assert classes(numbered(tmp_path, "0,c", "2,e", header=header)) == [0, 2]
