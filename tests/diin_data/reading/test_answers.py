"""Logs and labelled answers, as the tools that write them save them."""

import csv
import io
import json
import sys

import pytest

from diin_data.errors import InputError
from diin_data.reading.answers import Answer, holds_answers, read_answers
from diin_data.reading.options import Reading
from diin_data.reading.sources import Source
from tests.reading_helpers import read, refusal, written

ASKED, SAID = "When is the fair?", "It is in May. Entry is free."
ONE, TWO = "The fair is in May.", "Entry costs 4 euros."
ROW = {"question": ASKED, "sources": [ONE, TWO], "answer": SAID}


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    for row in rows:
        writer.writerow({k: v if isinstance(v, str) else json.dumps(v) for k, v in row.items()})
    return text.getvalue()


def answers(rows, labelled=False, **reading):
    return list(read_answers(rows, Reading(**reading), labelled))


def refused(rows, labelled=False, **reading):
    with pytest.raises(InputError) as caught:
        answers(rows, labelled, **reading)
    return str(caught.value)


def turns(*pairs, role="role", content="content"):
    return [{role: by, content: said} for by, said in pairs]


def text_parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


NODES = [{"node": {"id_": "f" * 36, "text": text}, "score": 0.5} for text in (ONE, TWO)]
CHAT = [("user", "Hi"), ("assistant", "Entry is free."), ("user", ASKED), ("assistant", None)]
CHAT += [("tool", ONE), ("tool", TWO), ("assistant", SAID)]
RESULTS = [{"type": "tool_result", "content": text_parts(ONE, TWO)}]
LAYOUTS = {
    "ours": ROW,
    "RAGAS": {"user_input": ASKED, "retrieved_contexts": [ONE, TWO], "response": SAID}
    | {"reference": "In June."},
    "LangChain": {"query": ASKED, "result": SAID}
    | {"source_documents": [{"page_content": t, "metadata": {"source": "a"}} for t in (ONE, TWO)]},
    "printed objects": ROW
    | {"sources": f"[Document(id=None, page_content={ONE!r}), Document(page_content={TWO!r})]"}
    | {"answer": str({"content": SAID, "id": None})},
    "LLMChain": {"question": ASKED, "context": [ONE, TWO], "text": SAID},
    "a text beside the passages": {"text": "A log line."} | ROW,
    "LlamaIndex": {"query": ASKED, "response": SAID, "source_nodes": NODES},
    "DeepEval": {"input": ASKED, "actual_output": SAID, "expected_output": "In June."}
    | {"retrieval_context": "", "context": f"{ONE}|{TWO}"},
    "a message as the answer": ROW | {"answer": json.dumps({"role": "ai", "content": SAID})},
    "a completion": ROW | {"answer": {"id": "c", "choices": [{"message": {"content": SAID}}]}},
    "a structured answer": ROW | {"answer": {"answer": SAID, "sources": ["Guide to the fair"]}},
    "a copy of the answer": {"text": f"Bot: {SAID}"} | ROW,
    "passages by position": ROW | {"sources": {"0": ONE, "1": TWO}},
    "OpenAI": {"messages": turns(("system", "Be kind."), *CHAT)},
    "a described chat": {"messages": turns(*CHAT), "summary": "A fair.", "source": "web"},
    "a request and its response": {"messages": turns(*CHAT[:-1]), "response": SAID},
    "Anthropic": {
        "messages": turns(
            ("user", ASKED),
            ("assistant", [*text_parts("I will look."), {"type": "tool_use", "input": {}}]),
            ("user", RESULTS),
            ("assistant", [{"type": "thinking", "thinking": "Hm."}, *text_parts(SAID)]),
        )
    },
    "LangChain's messages": {
        "messages": [
            {"type": by, "data": {"content": said}}
            for by, said in (("human", ASKED), ("tool", json.dumps([ONE, TWO])), ("ai", SAID))
        ]
    },
    "ShareGPT": {
        "conversations": turns(
            *(("system", ONE), ("system", TWO), ("human", ASKED), ("gpt", SAID)),
            role="from",
            content="value",
        )
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_answer(layout, tmp_path):
    row = LAYOUTS[layout]
    files = [jsonl([row]), jsonl([row] * 2), json.dumps([row], indent=1), as_csv([row])]
    for source in [[row], *(written(tmp_path, text, f"{n}") for n, text in enumerate(files))]:
        answer = answers(source)[0]
        assert (answer.question, answer.text, answer.problem) == (ASKED, SAID, None)
        assert answer.sources == {0: ONE, 1: TWO} and holds_answers(source)


def test_a_rows_other_values_are_its_fields():
    row = ROW | {"id": 7, "day": "Monday", "meta": {"model": "a", "tags": []}, "label": "?"}
    fields = {"day": "Monday", "meta.model": "a", "label": "?"}
    assert answers([row]) == [Answer("7", SAID, {0: ONE, 1: TWO}, ASKED, fields=fields)]


def test_phoenix_and_named_columns():
    row = {"input": ASKED, "output": SAID, "reference": ONE, "topic": "Fairs"}
    assert answers([row])[0].sources == {0: ONE}
    assert answers([row], columns={"question": "topic"})[0].question == "Fairs"
    assert answers([row], columns={"question": "none"})[0].question == ""
    assert "no column is named 'gone'" in refused([row], columns={"question": "gone"})


@pytest.mark.parametrize(
    ("given", "sources"),
    [
        ({"summary": ONE, "claim": "", "text": TWO}, {"summary": ONE, "claim": "", "text": TWO}),
        ([{"id": 4, "text": ONE}, {"id": 2, "text": TWO}], {"4": ONE, "2": TWO}),
        ([f"[3] {ONE}", f"[5] {TWO}"], {"3": f"[3] {ONE}", "5": f"[5] {TWO}"}),
        ([{"page_content": ONE, "metadata": {"source": "a.pdf"}}], {"a.pdf": ONE}),
        ([{"name": "Café", "fee": 4.5, "id": 2}], {0: '{"name": "Café", "fee": 4.5, "id": 2}'}),
        ({"fee": 4, "dogs": False}, {0: '{"fee": 4, "dogs": false}'}),
        ([None, [ONE, 0.8]], {0: "", 1: ONE}),
        (None, {}),
    ],
)
def test_sources_keep_their_names_and_records_their_values(given, sources, tmp_path):
    rows = [ROW | {"sources": given}]
    assert answers(rows)[0].sources == answers(written(tmp_path, jsonl(rows)))[0].sources == sources


def test_a_table_in_a_joined_context_stays_whole():
    table = "|Day|Fee|\n|-|-|\n|Monday|4|"
    assert answers([{"actual_output": SAID, "retrieval_context": table}])[0].sources == {0: table}


def test_prose_beside_a_structured_answer_is_claimed_too():
    said = {"answer": "In May.", "note": "Entry is free.", "confidence": "high"}
    assert answers([ROW | {"answer": json.dumps(said)}])[0].text == "In May.\n\nEntry is free."


def test_nothing_stands_in_for_a_missing_answer_or_source():
    whole = {"query": ONE, "answer": SAID, "contexts": [ONE], "reference": SAID}
    rows = [whole, {"query": ONE, "contexts": [ONE]}, {"answer": SAID, "reference": SAID}]
    _, unanswered, bare = answers(rows)
    assert (unanswered.text, bare.sources) == ("", {}) and "missing" in unanswered.problem
    assert "row 2: the row has no 'answer'" in refusal(rows)
    assert '"hypothesis"' in refused(rows[1:2])
    for last in (("user", ONE), ("tool", ONE)):
        assert answers([{"messages": turns(*CHAT, last)}])[0].text == ""


def test_rows_may_name_their_answers_differently_but_not_have_two():
    rows = [ROW, {"contexts": [ONE], "response": "No."}]
    assert [(a.text, len(a.sources)) for a in answers(rows)] == [(SAID, 2), ("No.", 1)]
    assert "any of 'answer', 'response'" in refused([ROW | {"response": "No."}])


def test_an_answer_is_never_its_own_source():
    assert "repeats the answer" in refused([{"text": SAID, "answer": SAID}])
    assert "repeats the answer" in refused([{"context": SAID, "answer": SAID, "hits": [ONE]}])
    assert "its own source" in refused([ROW], columns={"premise": "answer", "hypothesis": "answer"})
    assert answers([{"doc": {"text": ONE, "summary": SAID}}])[0].sources == {0: ONE}
    assert answers([{"context": ONE, "answer": ONE}])[0].sources == {0: ONE}  # a mere copy
    assert read([{"text": SAID, "answer": SAID, "docs": [ONE]}]) == [(ONE, SAID, -1)]


def test_a_row_that_cannot_be_read_fails_alone(tmp_path):
    deep = "[" * 400 + '"Rain."' + "]" * 400
    bad = [{"sources": json.loads(deep)}, {"sources": deep}, {"sources": [1]}, {"answer": "\ud800"}]
    path = written(tmp_path, jsonl([ROW | change for change in (*bad, {})]))
    causes = ["nested over 50", "nested over 50", "not text", "surrogate", "None"]
    assert all(cause in str(a.problem) for a, cause in zip(answers(path), causes, strict=True))
    assert "line 1: the premise is nested over 50" in refusal(path)


def test_each_value_of_a_filter_must_match_a_row():
    rows = [ROW | {"id": "hours"}, ROW | {"id": "fees"}]
    assert len(answers(rows, where={"id": ["Hours", "fees"]})) == 2
    assert 'no rows with where={"id": ["feez"]}' in refused(rows, where={"id": ["hours", "feez"]})


def test_a_log_is_streamed(tmp_path):
    path = written(tmp_path, jsonl([ROW] * 300) + "{broken")
    assert next(read_answers(path)).text == SAID
    assert "line 301" in refused(path)


def test_standard_input_can_be_read_after_a_look(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(jsonl([ROW] * 999).encode())))
    source = Source.named("-")
    assert holds_answers(source) and len(answers(source)) == 999


FREE = ((14, 28),)
MARK = {"start": 14, "end": 28, "text": "Entry is free.", "labels": ["Hallucination"]}


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({"label": "Supported"}, (True, None)),
        ({"label": "entailment", "spans": []}, (True, ())),
        ({"label": "contradicted", "spans": []}, (False, None)),
        ({"label": "unsupported", "spans": [[14, 28]]}, (False, FREE)),
        ({"label": None, "spans": None}, (None, None)),
        ({"unsupported": ["Entry  is free."]}, (False, FREE)),
        ({"unsupported": "is"}, (False, ((3, 5), (20, 22)))),
        ({"unsupported": []}, (True, ())),
        ({"label": [MARK]}, (False, FREE)),
        ({"label": [[14, 28, "wrong"], [0, 13, "supported"]]}, (False, FREE)),
    ],
)
def test_labels_spans_and_quotations(labels, expected, tmp_path):
    rows = [ROW | labels]
    for source in (rows, written(tmp_path, as_csv(rows).replace("null", ""))):
        (answer,) = answers(source, True)
        assert (answer.is_supported, answer.spans) == expected


def test_label_studios_spans():
    def task(*results, **more):
        return {"data": ROW, "annotations": [{"result": list(results), **more}]}

    marked = {"to_name": "answer", "value": MARK}
    evidence = {"to_name": "sources", "value": MARK | {"text": "Elsewhere"}}
    tasks = [task(marked, evidence), task(), task(marked, was_cancelled=True)]
    tasks += [task({"value": {"choices": ["Unsupported"]}})]
    found = [(answer.is_supported, answer.spans) for answer in answers(tasks, True)]
    assert found == [(False, FREE), (True, ()), (None, None), (False, None)]
    in_utf16 = ROW | {"answer": f"🎪 {SAID}", "spans": [MARK | {"start": 17, "end": 31}]}
    assert answers([in_utf16], True)[0].spans == ((16, 30),)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"spans": [[14, 29]]}, "[14, 29] is outside the answer's 28 characters"),
        ({"spans": [[-1, 3]]}, "outside"),
        ({"spans": [[5, 5]]}, "outside"),
        ({"spans": [14, 28]}, "a span is [start, end]"),
        ({"spans": [MARK | {"start": 0, "end": 14}]}, "not where the answer has"),
        ({"unsupported": ["Entry is cheap."]}, "'Entry is cheap.' is not in the answer"),
        ({"label": "supported", "spans": [[0, 2]]}, "says supported"),
        ({"label": "good"}, 'label_map={"good": "CLASS"}'),
        ({"label": 1}, 'labels=["not_entailment", "entailment"] if 1 is supported'),
    ],
)
def test_bad_labels_are_refused_with_their_row(labels, cause):
    message = refused([ROW, ROW | labels], True)
    assert "row 2" in message and cause in message
    assert len(answers([ROW, ROW | labels])) == 2  # checking reads no labels


def test_options_say_what_labels_mean_and_which_rows_count():
    rows = [ROW | {"label": 1, "split": "train"}, ROW | {"label": "bad", "split": "test"}]
    reading = {"numeric_order": ("unsupported", "supported"), "label_map": {"bad": "unsupported"}}
    assert [answer.is_supported for answer in answers(rows, True, **reading)] == [True, False]
    assert [answer.id for answer in answers(rows, split="test")] == ["2"]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"question": ASKED, "context": ONE, "answer": SAID, "label": "entailment"}, True),
        ({"premise": ONE, "hypothesis": SAID, "spans": [[0, 2]]}, True),
        ({"context": ONE, "summary": SAID, "unsupported": []}, True),
        ({"context": ONE, "summary": SAID, "label": "entailment"}, False),
        ({"premise": ONE, "hypothesis": SAID, "question": ASKED}, False),
        ({"evidence": [ONE, TWO], "claim": SAID, "label": "supported"}, False),
        ({"question": ASKED, "sentence": ONE, "label": "entailment"}, False),
        (ROW | {"label": "neutral"}, False),
        ((ONE, SAID, "entailment"), False),
    ],
)
def test_pairs_stay_pairs(row, expected):
    assert holds_answers([row]) == expected
    assert not holds_answers([row], Reading(labels=("spam", "ham")))


def test_the_public_answers_are_read_as_they_are_written(shared):
    path = shared / "data/answers/eval/lfqa.jsonl.gz"
    rows = [json.loads(line) for _, line in Source(path).lines()]
    for row, answer in zip(rows, answers(path, True), strict=True):
        assert (answer.text, list(answer.sources.values())) == (row["answer"], row["sources"])
        assert answer.is_supported == (row["label"] == "entailment")
        assert set(answer.spans) == set(map(tuple, row["spans"]))
