"""Pairs that come from Python."""

from collections import namedtuple

import numpy as np
import pandas
import polars
import pyarrow
import pytest
from datasets import ClassLabel, Dataset

from diin_data.reading.formats.memory import as_source
from tests.reading_helpers import DICTS, ROWS, opened, read, refusal, triples

COLUMNS = {name: [row[name] for row in DICTS] for name in DICTS[0]}
Example = namedtuple("Example", "label hypothesis premise")


def dataset(names):
    return Dataset.from_list(DICTS).cast_column("label", ClassLabel(names=names))


KINDS = {
    "tuples": lambda: ROWS,
    "lists": lambda: [list(row) for row in ROWS],
    "dicts": lambda: DICTS,
    "named tuples": lambda: [Example(**row) for row in DICTS],
    "generator": lambda: (row for row in ROWS),
    "array": lambda: np.array(ROWS),
    "records": lambda: pandas.DataFrame(DICTS).to_records(index=False),
    "columns": lambda: {name: np.array(values) for name, values in COLUMNS.items()},
    "pandas": lambda: pandas.DataFrame(DICTS, index=[5, 3, 5]).assign(features=1),
    "pandas as a dict": lambda: pandas.DataFrame(DICTS).to_dict(),
    "pandas by rows": lambda: [row for _, row in pandas.DataFrame(DICTS).iterrows()],
    "polars": lambda: polars.DataFrame(COLUMNS),
    "lazy polars": lambda: polars.LazyFrame(COLUMNS),
    "arrow": lambda: pyarrow.table(COLUMNS),
    "dataset": lambda: dataset(["entailment", "neutral", "contradiction"]),
    "dataset that gives frames": lambda: Dataset.from_list(DICTS).with_format("pandas"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_the_same_pairs_each_time(kind):
    file = opened(KINDS[kind]())
    assert triples(file) == triples(file) == ROWS
    assert [pair.id for pair in file] == ["1", "2", "3"]


def test_class_names_give_the_order(tmp_path):
    pairs = dataset(["neutral", "contradiction", "entailment"])
    pairs.to_parquet(tmp_path / "pairs.parquet")
    for given in (pairs, tmp_path / "pairs.parquet"):
        assert [row[2] for row in read(given)] == [1, 2, 0]


@pytest.mark.parametrize("dtype", ["float64", "Int64", "category"])
def test_a_missing_label_is_unlabelled(dtype):
    frame = pandas.DataFrame(COLUMNS).assign(label=pandas.Series([2, None, 0]).astype(dtype))
    assert [row[2] for row in read(frame)] == [2, -1, 0]


def test_pairs_of_two_and_of_more():
    assert read([("a", "b"), ("c", "d", "neutral")]) == [("a", "b", -1), ("c", "d", 1)]
    columns = {"premise": 2, "hypothesis": 3, "label": 4}
    assert read([(7, "a", "b", "c")], columns=columns) == [("a", "b", 2)]


def test_a_frames_named_index_is_a_column():
    frame = pandas.DataFrame(DICTS, index=pandas.Index(list("xyz"), name="id"))
    assert [pair.id for pair in opened(frame)] == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("pairs", "causes"),
    [
        ([], ["pairs holds no pairs"]),
        (pandas.DataFrame(DICTS)[:0], ["holds no pairs"]),
        (("A dog runs.", "It moves."), ["not one pair", "in a list"]),
        (ROWS[0], ["not one pair"]),
        (DICTS[0], ["not one pair"]),
        (None, ["must be a path, a list of pairs", "None"]),
        (["a", "b", "c", "d"], ["row 1", "expected a pair"]),
        ([ROWS[0], ("a",)], ["row 2", "1 values"]),
        ([ROWS[0], ("a", None)], ["row 2", "hypothesis is missing"]),
        ([(["a", 1], "b")], ["row 1", "not text"]),
        ([("\ud800", "b")], ["row 1", "surrogate"]),
        ([("a", "b", "yes")], ["row 1", 'label_map={"yes": "CLASS"}', "labels=["]),
        (pandas.DataFrame(COLUMNS | {"premise": ["a", np.nan, "c"]}), ["row 2", "NaN"]),
        (polars.DataFrame(COLUMNS | {"premise": ["a", None, "c"]}), ["row 2", "premise"]),
        (pandas.DataFrame({"a": ["x"], "b": ["y"]}), ["'a', 'b'", 'columns={"premise": ']),
        (pandas.DataFrame([["x", "y"]], columns=["premise"] * 2), ["two columns"]),
        (COLUMNS | {"label": [0]}, ["differ in length", "'label' has 1"]),
    ],
)
def test_refusals_speak_python(pairs, causes):
    message = refusal(pairs)
    assert all(cause in message for cause in causes) and "--" not in message, message


def test_options_speak_python():
    rows = [row | {"split": split} for row, split in zip(DICTS, ["a", "b", "b"], strict=True)]
    assert 'where={"split": ["c"]}' in refusal(rows, where={"split": "c"})
    assert read(rows, where={"split": "b", "label": 2}) == [ROWS[2]]
    assert 'labels=["not_entailment", "entailment"]' in refusal(ROWS[:2])
    assert read([("a", "b", True)], label_map={True: "neutral"}) == [("a", "b", 1)]
    assert "'premis'" in refusal(rows, columns={"premis": "a"})
    assert "where must be a dict" in refusal(rows, where="split=a")


def test_a_source_is_a_copy_that_is_named_by_its_content(tmp_path):
    def digest(pairs):
        return as_source(pairs, "other").digest(tmp_path)

    rows = [list(row) for row in ROWS]
    source = as_source(rows, "train")
    rows[0][0] = "changed"
    assert read(source) == ROWS
    assert source.digest(tmp_path) == digest(ROWS) != digest(rows)
    assert digest(pandas.DataFrame(DICTS)) == digest(polars.DataFrame(DICTS))
    assert digest(dataset(list("abc"))) != digest(dataset(list("cba")))
    assert (source.name, str(source), source.exists(), source.is_stdin) == (
        "train",
        "train",
        True,
        False,
    )
    assert source.size < as_source(ROWS * 2, "train").size
