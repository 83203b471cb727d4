import csv
import gzip
import io
import json
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diin_data.reading.formats import delimited
from diin_data.reading.labels import NLI_LABELS
from diin_data.reading.pair_file import PairFile, Reading
from diin_data.reading.sources import Source
from tests.helpers import diin

TEXT = st.text(
    st.sampled_from("ab ,;|\"'\t\n\r=é咖🌙\\\u2028") | st.characters(codec="utf-8"), max_size=12
).filter(  # a printed list is read as passages: see test_other_tools
    lambda text: not re.fullmatch(r"(?s)\s*(array)?[\[(].*[\])]\s*", text)
)
ROWS = st.lists(st.tuples(TEXT, TEXT, st.sampled_from([0, 1, 2, -1])), min_size=1, max_size=6)


def read(path, **reading):
    pairs = PairFile(Source.named(path), Reading(**reading))
    return [(pair.premise.text, pair.hypothesis.text, pair.label) for pair in pairs]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def save(content, name="pairs.txt"):
        data = content if isinstance(content, bytes) else content.encode()
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return folder / name

    return save


def stripped(rows):
    return [(premise.strip(), hypothesis.strip(), label) for premise, hypothesis, label in rows]


def spelled(label):
    return "-" if label < 0 else NLI_LABELS[label]


@given(ROWS, st.booleans(), st.sampled_from(["pairs.jsonl", "pairs.jsonl.gz"]))
def test_json_lines_are_read_back(saved, rows, official, name):
    objects = [
        {"sentence1": p, "sentence2": h, "gold_label": spelled(label), "label1": "neutral"}
        if official
        else {"label": label, "hypothesis": h, "premise": p}
        for p, h, label in rows
    ]
    text = "\n".join(json.dumps(row, ensure_ascii=official) for row in objects)
    assert read(saved(text, name), trusts_numbers=True) == stripped(rows)


@given(
    ROWS,
    st.sampled_from(",;\t|"),
    st.permutations(range(3)),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "\ufeff", "\ufeffMy pairs, 2nd try\r\n\r\n"]),
    st.sampled_from([str.lower, str.upper, str.title]),
)
def test_spreadsheets_are_read_back(saved, rows, delimiter, order, quoting, top, case):
    if delimiter == "\t":  # a cell with both a tab and a line break can look like two rows
        rows = [
            (p.replace("\t", " "), h.replace("\n", "").replace("\r", ""), y) for p, h, y in rows
        ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    table = [[case("premise"), case("hypothesis"), case("label")], ["", "", ""]]
    table += [[p, h, case(spelled(label))] for p, h, label in rows]
    writer.writerows([row[index] for index in order] for row in table)
    assert read(saved(top + text.getvalue())) == stripped(rows)


@given(ROWS, st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 5))
def test_corpus_layouts_are_read_back_with_their_quotes(saved, rows, end, annotators):
    rows = [(*(s.translate({9: 32, 10: 32, 13: 32}) for s in row[:2]), row[2]) for row in rows]
    votes = [f"label{n}" for n in range(1, 6)]
    glue = [["index", "sentence1", "sentence2", *votes, "gold_label"]]
    glue += [["7", p, h, *["neutral"] * annotators, spelled(label)] for p, h, label in rows]
    sick = [["pair_ID", "sentence_A", "sentence_B", "relatedness_score", "entailment_judgment"]]
    sick += [["7", p, h, "4.5", spelled(label).upper()] for p, h, label in rows]
    for table in (glue, sick):
        assert read(saved(end.join("\t".join(row) for row in table))) == stripped(rows)


@pytest.mark.parametrize(
    "rows",
    [
        [('"Stop, he said.', "He spoke."), ("Plain.", "Text."), ('It is 12"', "It is long.")],
        [('"Stop.', 'He said stop"'), ('"Go" is a word.', '"')],
        [("One.", '"Two.'), ("Three.", 'Four."')],
    ],
)
def test_a_lone_quote_swallows_no_row(saved, rows):
    text = "premise\thypothesis\n" + "".join(f"{p}\t{h}\n" for p, h in rows)
    assert read(saved(text)) == [(*row, -1) for row in rows]


def test_label_spellings_and_order(saved):
    labels = ["Ｅ", " Neutral. ", "**contradictory**", "0", "2.0", "", "-", "-1", "hidden"]
    path = saved("premise,hypothesis,label\n" + "".join(f"n/a,42,{x}\n" for x in labels))
    assert read(path) == [("n/a", "42", label) for label in (0, 1, 2, 0, 2, -1, -1, -1, -1)]
    assert [row[2] for row in read(path, numeric_order=NLI_LABELS[::-1])][:5] == [0, 1, 2, 2, 0]
    assert diin("inspect", path).err.count("0 = entailment, 1 = neutral") == 1


def test_labels_that_are_numbers_are_names(saved):
    path = saved("premise,hypothesis,label\na,b,1\na,b,2\n")
    assert [row[2] for row in read(path, labels=("1", "2"))] == [0, 1]
    path = saved("premise,hypothesis,label\na,b,0\n")
    assert "'0'" in diin("inspect", path, "--labels", "1,2").refusal()


def test_columns_can_be_named(saved):
    path = saved("Key;Left;Right;Verdict\nk;a;b;yes\n")
    assert "--premise-column" in diin("inspect", path).refusal()
    flags = ["--premise-column", "right", "--hypothesis-column", "left", "--id-column", "key"]
    flags += ["--labels", "no,yes", "--json"]
    (found,) = diin("inspect", path, *flags, "--label-column", "verdict").lines()
    assert found["first_rows"] == [
        {"id": "k", "genre": "", "premise": "b", "hypothesis": "a", "label": "yes"}
    ]
    assert "'verdcit'" in diin("inspect", path, *flags, "--label-column", "verdcit").refusal()


def test_a_file_inside_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("c/one.csv", "premise,hypothesis\na,b\n")
        archive.writestr("c/Icon\r", "")
    assert read(tmp_path / "c.zip/c/one.csv") == [("a", "b", -1)]
    assert "c/one.csv" in diin("inspect", tmp_path / "c.zip").refusal()


GOOD = '{"premise": "a", "hypothesis": "b"}\n'
HEADER = "premise,hypothesis,label\n"


@pytest.mark.parametrize(
    ("content", "causes"),
    [
        ("", ["no pairs"]),
        (HEADER, ["no pairs"]),
        (HEADER + "a,b,e\n\na,b,perhaps\n", ["line 4", "'perhaps'"]),
        (HEADER + "a,b,3\n", ["line 2", "'3'"]),
        (HEADER + "Yes, sir,b,e\n", ["line 2", "4 fields"]),
        (HEADER + "a,neutral\n", ["line 2", "2 fields"]),
        (HEADER + 'a,b,e\n"a,b,e\na,b,e\n', ["line 3", "quote"]),
        ("premise,label\na,e\n", ["line 1", "hypothesis"]),
        ("premise,hypothesis,Premise\na,b,c\n", ["two columns"]),
        ("question1,question2,is_duplicate\na,b,1\n", ["--labels"]),
        ((HEADER + "a,b,e\ncafé,b,e\n").encode("cp1252"), ["line 3", "UTF-8"]),
        (HEADER.encode("utf-16-le"), ["line 1", "UTF-8"]),
        (GOOD + '{"premise": "a", ', ["line 2", "JSON"]),
        (GOOD + '{"premise": "\\ud800", "hypothesis": ""}', ["line 2", "surrogate"]),
        (GOOD + '{"premise": null, "hypothesis": ""}', ["line 2", "null"]),
        (GOOD + '{"premise": "a"}', ["line 2", "hypothesis"]),
        (GOOD + f"[{GOOD.strip()}]", ["line 2", "one JSON object"]),
        pytest.param(GOOD + '{"a":' + "[" * 100_000, ["line 2", "nested"], id="deep"),
        pytest.param(HEADER + "a" * 1_100_000, ["line 2", "1 MB"], id="long"),
    ],
)
def test_refusals_name_the_file_and_the_cause(saved, content, causes):
    message = diin("inspect", saved(content)).refusal()
    assert all(cause in message for cause in ["pairs.txt", *causes]), message


def test_unreadable_files(tmp_path):
    cut = tmp_path / "cut.jsonl.gz"
    cut.write_bytes(gzip.compress(GOOD.encode() * 100)[:-12])
    for path in (cut, tmp_path, tmp_path / "absent.csv"):
        assert f"cannot read {path}" in diin("inspect", path).refusal()


def test_the_collected_cases(shared):
    cases = json.loads((shared / "inputs/expected.json").read_text())
    assert cases
    for name, expected in cases.items():
        result = diin("inspect", shared / "inputs" / name, "--json")
        if "refused" in expected:
            assert all(word in result.refusal() for word in expected["refused"]), name
        else:
            assert {key: result.lines()[0][key] for key in expected} == expected, name


def test_a_parse_belongs_to_its_own_column(saved):
    row = {"sentence1": "a", "sentence1_parse": "(X a)", "sentence2": "b", "translated": "c"}
    columns = {"premise": "translated", "hypothesis": "sentence1"}
    (pair,) = PairFile(Source(saved(json.dumps(row))), Reading(columns=columns))
    assert (pair.premise.parse, pair.hypothesis.parse) == ("", "(X a)")


@pytest.mark.parametrize(
    "title", ["Columns are, premise, hypothesis", "{draft}", "[2nd try]", "Text,claim,label,id"]
)
def test_a_title_is_not_taken_for_data(saved, title):
    assert read(saved(f"{title}\n{HEADER}a,b,n\n")) == [("a", "b", 1)]


def test_a_corpus_header_in_another_letter_case(saved):
    text = 'INDEX\tSentence1\tSentence2\tLabel1\tLabel2\tGold_Label\n0\t"Hi"\tb\te\tn\n'
    assert read(saved(text)) == [('"Hi"', "b", 1)]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + '"Hi,b,n\nHe is 6",f,c\n',
        'premise,hypothesis\n"Hi,b\nHe is 6",f\n',
        'premise, hypothesis\na, "Hi\nb, He is 6"\n',
        'id,day,context,answer\n1,2031,a,"Hi, you\n\n2,2031,1,000 b,He is 6"\n',
    ],
)
def test_csv_rows_that_stray_quotes_join(saved, text):
    assert "lines 2 to" in diin("inspect", saved(text)).refusal()


@pytest.mark.parametrize("row", [('"Stop', "He spoke."), ("Stop", '"He spoke.')])
def test_rows_that_each_open_a_quote_are_parsed_a_few_times_at_most(saved, monkeypatch, row):
    parsed, fields = [], delimited._fields
    monkeypatch.setattr(delimited, "_fields", lambda text: parsed.append(text) or fields(text))
    text = "premise\thypothesis\tlabel\tid\n" + ("\t".join(row) + "\n") * 60
    assert read(saved(text)) == [(*row, -1)] * 60
    assert sum(map(len, parsed)) < 5 * len(text)
