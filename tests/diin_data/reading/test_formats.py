"""Parquet, workbooks, JSON arrays, and text without the usual first line."""

import gzip
import hashlib
import io
import json
import os
import tracemalloc
import zipfile

import openpyxl
import pytest
from datasets import ClassLabel, Dataset

from diin_data.reading.answers import read_answers
from diin_data.reading.labels import NOT_ENTAILED
from diin_data.reading.sources import Source
from tests.reading_helpers import DICTS, ROWS, opened, read, refusal, triples, warnings_of, written

POSITIONS = "--premise-column 1 --hypothesis-column 2 --label-column 3"
HEADER = ("Premise", "Hypothesis", "Label")


def parquet(rows=DICTS, class_names=None):
    pairs, file = Dataset.from_list(rows), io.BytesIO()
    if class_names:
        pairs = pairs.cast_column("label", ClassLabel(names=class_names))
    pairs.to_parquet(file)
    return file.getvalue()


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


CONTENTS = {
    "parquet": parquet,
    "xlsx": lambda: workbook(Pairs=[HEADER, *ROWS]),
    "json": lambda: json.dumps(DICTS).encode(),
    "indented": lambda: json.dumps(DICTS, indent=2, ensure_ascii=False).encode("utf-8-sig"),
    "lists": lambda: json.dumps([HEADER, *ROWS]).encode(),
    "titled": lambda: "\n".join(["{draft} Pairs, 2nd try", "", *map(json.dumps, DICTS)]).encode(),
}


@pytest.mark.parametrize("way", ["plain", "gz", "zip", "stdin"])
@pytest.mark.parametrize("kind", CONTENTS)
def test_each_format_comes_in_each_way(kind, way, tmp_path, monkeypatch):
    data = CONTENTS[kind]()
    path = written(tmp_path, gzip.compress(data) if way == "gz" else data, f"pairs.{way}")
    if way == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"pairs.{kind}", data)
    if way == "stdin":
        reader, writer = os.pipe()
        os.write(writer, data)
        os.close(writer)
        with open(reader) as pipe:
            monkeypatch.setattr("sys.stdin", pipe)
            assert read("-") == ROWS
    else:
        assert read(path) == ROWS


def test_a_long_json_array_on_one_line_is_streamed(tmp_path):
    item = {"premise": "é" * 10_000, "hypothesis": "]", "label": float("nan")}
    path = written(tmp_path, json.dumps([item] * 400))
    tracemalloc.start()
    pairs = {(pair.premise.text, pair.label, int(pair.id) <= 400) for pair in opened(path)}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pairs == {("é" * 10_000, -1, True)}
    assert peak < path.stat().st_size / 2


ITEM = '{"premise": "a", "hypothesis": "b"}'


@pytest.mark.parametrize(
    ("content", "causes"),
    [
        ("[]", ["no pairs"]),
        (f"[{ITEM},\n{ITEM}", ["line 2", "broken JSON"]),
        (f"[{ITEM},\n{ITEM[:-5]}", ["line 2, item 2", "broken JSON"]),
        (f"[{ITEM}]\n[{ITEM}]", ["line 2", "follows the array"]),
        (f"// my pairs\n[\n{ITEM}]", ["line 1", "above the JSON array"]),
        ('premise,hypothesis,label\na,b,"two\nlines"', ["line 2", r"'two\nlines=CLASS'"]),
        (f"[{ITEM}, 7]", ["item 2", "expected a pair"]),
        (f'[{ITEM}, {{"premise": NaN, "hypothesis": ""}}]', ["item 2", "premise", "NaN"]),
        ('[\n["café", "b"]]'.encode("cp1252"), ["line 2", "UTF-8"]),
        pytest.param("[" * 100_000, ["nested"], id="deep"),
        pytest.param(f'[["{"a" * 1_100_000}", "b"]]', ["1 MB"], id="long"),
        pytest.param(f'[["{"a" * 3_000_000}", "b"]]', ["1 MB"], id="longer than the buffer"),
        (f"{ITEM[5:]}\n{ITEM}\n", ["line 1", "broken JSON"]),
        pytest.param(parquet()[:-20], ["as Parquet"], id="cut Parquet"),
        pytest.param(parquet([DICTS[0], {"premise": "a"}]), ["row 2", "hypothesis"], id="null"),
        pytest.param(workbook(A=[HEADER])[:-40], ["Excel workbook"], id="cut workbook"),
        pytest.param(workbook(A=[]), ["no pairs"], id="empty workbook"),
        pytest.param(workbook(A=[[], HEADER, ("a", "b", 7)]), ["'A', row 3", "'7'"], id="label"),
        pytest.param(workbook(A=ROWS), ["header seems to be missing"], id="no header"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", ["save it as .xlsx"]),
        ("A dog runs.\tIt moves.\tentailment\n", ["header seems to be missing", POSITIONS]),
    ],
)
def test_refusals_name_the_place_and_the_cause(content, causes, tmp_path):
    message = refusal(written(tmp_path, content))
    assert all(cause in message for cause in ["pairs.txt", *causes]), message


def test_parquets_class_names_give_the_order(tmp_path):
    path = written(tmp_path, parquet(class_names=["contradiction", "neutral", "entailment"]))
    assert [row[2] for row in read(path)] == [2, 1, 0]
    assert [row[2] for row in read(path, "--labels neutral,entailment,contradiction")] == [1, 0, 2]

    path = written(tmp_path, parquet(DICTS[:2], ["entailment", "not_entailment"]))
    file = opened(path, two_way=True)
    assert [row[2] for row in triples(file)] == [0, NOT_ENTAILED]
    assert file.is_two_way and not file.warnings
    assert "--labels entailment,not_entailment" in refusal(path)
    assert [row[2] for row in read(path, labels=("not_entailment", "entailment"))] == [1, 0]

    path = written(tmp_path, parquet(DICTS[:2], ["not_equivalent", "equivalent"]))
    assert "--labels not_equivalent,equivalent" in refusal(path)
    assert [row[2] for row in read(path, labels=("no", "yes"))] == [0, 1]
    assert "0 and 1" in refusal(written(tmp_path, parquet(DICTS[:2], ["0", "1"])))


def test_a_workbook_as_people_make_it(tmp_path):
    rows = [["My pairs"], [], [None, "ID", *HEADER], [None, 7, 12, 2.5, "Neutral"], [None] * 5]
    rows += [[None, 8, "two\nlines", None, 2], [None, 9, "a", "b"]]
    path = written(tmp_path, workbook(Notes=[["Read me", "first"]], Pairs=rows), "a.xlsx")
    file = opened(path)
    assert triples(file) == [("12", "2.5", 1), ("two\nlines", "", 2), ("a", "b", -1)]
    assert [pair.id for pair in file] == ["7", "8", "9"]
    assert read(written(tmp_path, workbook(A=ROWS)), POSITIONS) == ROWS


def test_a_sheet_can_be_named(tmp_path):
    path = written(tmp_path, workbook(Train=[HEADER, *ROWS], Dev=[HEADER, ROWS[2]]), "a.xlsx")
    assert "several sheets ('Train', 'Dev'); name one, as in" in refusal(path)
    assert read(path / "Dev") == [ROWS[2]] and not warnings_of(path / "Dev")
    assert len({Source.named(path / name).digest(tmp_path) for name in ("Train", "Dev")}) == 2
    assert "'Train', 'Dev'" in refusal(path / "Test")


def test_every_sheet_of_a_log_is_read(tmp_path):
    may, june = [["context", "answer"], ["a", "b"]], [["answer", "context"], ["d", "c"]]
    path = written(tmp_path, workbook(May=may, Notes=[["By Monday"]], June=june), "a.xlsx")
    found = [(a.sources[0], a.text, a.fields["sheet"]) for a in read_answers(path)]
    assert found == [("a", "b", "May"), ("c", "d", "June")]


def test_a_digest_is_that_of_the_unpacked_bytes(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("b.csv", "text")
    digest = Source.named(tmp_path / "a.zip/b.csv").digest(tmp_path)
    assert digest == hashlib.sha256(b"text").hexdigest()


def test_a_large_file_has_a_digest_without_a_writable_cache(tmp_path):
    path = written(tmp_path, bytes(11_000_000))
    no_folder = path / "cache"  # permissions would not bind root
    assert Source(path).digest(no_folder) == hashlib.sha256(path.read_bytes()).hexdigest()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("delimiter", "\t;|")
@pytest.mark.parametrize("top", ["", "My pairs\n\n", "Left\tRight\tVerdict\n", "s1\ts2\tlabel\n"])
def test_columns_by_position(top, delimiter, tmp_path):
    text = top + "".join(f"{p}\t{h}\t{label}\n" for p, h, label in ROWS)
    path = written(tmp_path, text.replace("\t", delimiter))
    assert read(path, POSITIONS) == ROWS
    assert bool(warnings_of(path, POSITIONS)) == top.startswith(("My", "Left"))


def test_positions_lose_no_row(tmp_path):
    path = written(tmp_path, '"Stop, he said.\tHe spoke.\te\na\tb\tn\n')
    assert read(path, POSITIONS) == [('"Stop, he said.', "He spoke.", 0), ("a", "b", 1)]
    path = written(tmp_path, '"two\nlines",b,e\nc,d,n\n')
    assert read(path, POSITIONS) == [("two\nlines", "b", 0), ("c", "d", 1)]
    path = written(tmp_path, "1\ta b\tc d\t0\n3\te f\tg h\t2\tsource\n")
    pairs = read(path, "--premise-column 2 --hypothesis-column 3")
    assert pairs == [("a b", "c d", -1), ("e f", "g h", -1)]
    assert "from 1 to" in refusal(path, "--premise-column 0 --hypothesis-column 1")
    assert "from 1 to" in refusal(path, "--premise-column 2 --hypothesis-column 9")


def test_a_number_that_names_a_column_is_no_position(tmp_path):
    path = written(tmp_path, "0,1,2\nx,a,b\n")
    assert read(path, "--premise-column 1 --hypothesis-column 2") == [("a", "b", -1)]
