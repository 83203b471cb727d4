import gzip
import io
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace
from zlib import crc32

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from diin_data.reading.documents import MOST_CHARACTERS
from diin_tf import UserError
from diin_tf.checking.cases import Case
from diin_tf.checking.judging import check_cases
from diin_tf.checking.verdicts import deciding_row
from diin_tf.cli import main
from tests.fake_models import overlap_model
from tests.helpers import diin, write_jsonl

FILLER = "Rain fell on the town. " * 30
SOURCES = {
    "hotel": f"{FILLER}\n\n# Rooms\n\n- The **pool** is heated [1]\n- Pets stay free",
    "staff": f"<p>{FILLER}</p><p>Ann Lee runs the café. She was born in Oslo.</p>",
}
TEXT = "Sure! The pool is heated. Ann Lee was born in Rome.\n\n- Zebras eat grass"
MARKUP = "<script>alert(1)</script> <img src=x onerror=alert(1)> \x1b[2J \u202e"


@pytest.fixture
def model(monkeypatch, tmp_path):
    """The commands open it under any name, and run in a folder with the text and its sources."""
    model = overlap_model()
    monkeypatch.setattr("diin_tf.cli.checking.open_model", lambda *_: model)
    monkeypatch.chdir(tmp_path)
    Path("notes/deep").mkdir(parents=True)
    files = {"answer.md": TEXT, "hotel.md": SOURCES["hotel"], "notes/deep/a.html": SOURCES["staff"]}
    for name, text in files.items():
        Path(name).write_text(text, "utf-8")
    return model


def check(*words):
    return diin("check", "any", "--text", "answer.md", "--source", *words)


def verdicts(result):
    return [claim["verdict"] for claim in result.claims]


def quotes(claim):
    return [(evidence["source"], evidence["text"]) for evidence in claim["evidence"]]


def test_each_claim_has_a_verdict_and_evidence_at_exact_places(model):
    result = model.check(TEXT, SOURCES)
    assert verdicts(result) == ["supported", "contradicted", "unsupported"]
    assert quotes(result.claims[0])[0] == ("hotel", "The **pool** is heated [1]")
    assert {text for _, text in quotes(result.claims[1])[:2]} == {
        "Ann Lee runs the café.",
        "She was born in Oslo.",
    }
    for claim in result.claims:
        assert TEXT[claim["start"] : claim["end"]] == claim["text"]
        assert sum(claim["probabilities"].values()) == pytest.approx(1)
        for quote in claim["evidence"]:
            assert SOURCES[quote["source"]][quote["start"] : quote["end"]] == quote["text"]
    assert result.verdict == "contradicted"
    assert result.score < 0.1 < 0.9 < model.check("The pool is heated.", SOURCES).score


def test_sources_without_names_are_numbered(model):
    assert quotes(model.check(TEXT, SOURCES["hotel"]).claims[0])[0][0] == 0
    assert quotes(model.check(TEXT, iter(["", "Rain.", SOURCES["hotel"]])).claims[0])[0][0] == 2


def test_evidence_may_lie_in_two_sources(model):
    result = model.check("Pets stay free and Ann Lee runs the café.", SOURCES)
    (claim,) = result.claims
    assert result.to_html().partition("<details>")[0].count("<cite>") == 2
    assert claim["verdict"] == "supported"
    assert {source for source, _ in quotes(claim)} == {"hotel", "staff"}


def test_the_source_that_supports_a_claim_comes_before_one_that_shares_more_words(model):
    def logits(pairs, features):
        return np.array([[4.0 * ("free" in pair.premise.text), 1, 0] for pair in pairs])

    model.backend.logits = logits
    sources = {"cars": "Taking a car costs more.", "bikes": "Bicycles go free."}
    (claim,) = model.check("Taking a bicycle costs nothing.", sources).claims
    assert [source for source, _ in quotes(claim)] == ["bikes", "cars"]


@pytest.mark.parametrize(
    "table",
    [
        "|Room|Price|\n|-|-|\n|Single|80|\n|**Double**|95|",
        "<table><tr><th>Room</th><th>Price</th></tr><tr><td>Double</td><td>95</td></tr></table>",
    ],
)
def test_a_tables_row_is_read_with_the_names_of_its_columns(model, table):
    (claim,) = model.check("The price of a double room is 95.", [FILLER, table]).claims
    assert "room: double, price: 95" in model.backend.seen[0][0].lower()
    assert claim["verdict"] == "supported" and "95" in quotes(claim)[0][1]


@pytest.mark.parametrize("title", ["# {} plan", "{} plan:"])
def test_an_item_is_read_under_its_own_title(model, title):
    basic, pro = map(title.format, ("Basic", "Pro"))
    source = f"{FILLER}\n\n{basic}\n- Fee of 5 euros\n\n{pro}\n- Fee of 10 euros"
    model.check("The Basic plan has a fee of 10 euros.", source)
    assert re.search(r"Pro plan. Fee of 10", model.backend.seen[0][0])


@pytest.mark.parametrize("labels", [None, ("entailment", "contradiction")])
@pytest.mark.parametrize("claim", ["Zebras eat grass.", "The bakery is heated by coal."])
def test_text_about_something_else_is_never_contradicted(claim, labels):
    model = overlap_model(labels) if labels else overlap_model()
    assert verdicts(model.check(claim, SOURCES)) == ["unsupported"]


def test_each_sentence_of_an_item_is_a_claim(model):
    result = model.check("- The pool is heated. Pets stay outside.", SOURCES)
    assert verdicts(result) == ["supported", "contradicted"]
    assert quotes(result.claims[1])[0] == ("hotel", "Pets stay free")


def test_a_text_that_only_asks_or_declines_has_no_claims(model):
    result = model.check("Did it rain? I hope this helps!", [])
    assert (result.verdict, result.score, result.claims) == ("no claims", 1, [])
    assert [part["text"] for part in result.skipped] == ["Did it rain?", "I hope this helps!"]


@given(st.floats(0, 1), st.lists(st.floats(-3, 3), min_size=3, max_size=3))
def test_a_claim_is_supported_exactly_when_it_reaches_the_threshold(threshold, logits):
    model = overlap_model(threshold=threshold)
    model.backend.logits = lambda pairs, _: np.array([logits] * len(pairs))
    result = model.check("The pool is heated.", "The pool is cold.")
    assert (result.verdict == "supported") == (result.score >= threshold == result.threshold)
    assert (
        model.check("The pool is heated.", "Rain.", threshold=result.score).verdict == "supported"
    )


@pytest.mark.parametrize(
    ("sources", "mark", "expected"),
    [
        (["Rain fell.", "Dogs bark."], "[2]", [(1, True)]),
        (["Rain fell.", "", "Dogs bark."], "[1, 3][7]", [(0, False), (2, True), (None, False)]),
        (["Rain fell.", "Dogs bark."], "(Passages 1 and 2)", [(0, False), (1, True)]),
        (["[4] Rain fell.", "[9] Dogs bark."], "[9][1]", [(1, True), (None, False)]),
        ({"doc5": "Dogs bark.", "doc1": "Rain fell."}, "[5]", [("doc5", True)]),
        ({"rain": "Rain fell.", "pets": "Dogs bark."}, "[pets][1]", [("pets", True), (None, None)]),
        (
            {"a/Pets.pdf": "Dogs bark."},
            "[pets.pdf#page=2][x.pdf]",
            [("a/Pets.pdf", True), (None, False)],
        ),
        (["Dogs bark."], "【4:0†source】", [(None, None)]),
    ],
)
def test_a_citation_is_checked_against_its_source_alone(model, sources, mark, expected):
    (claim,) = model.check(f"Dogs bark {mark}.", sources).claims
    assert claim["verdict"] == "supported"
    assert [(cited["source"], cited["supports"]) for cited in claim["citations"]] == expected


def test_words_and_values_that_no_source_has_are_marked(model):
    text = "I've the **eight** ferries cost $7,300,000 in Oslo, on 3 May 2031 or 4 June."
    (claim,) = model.check(text, "The 8 ferries cost $7.3 million on 2031-05-03.").claims
    assert [text[word["start"] : word["end"]] for word in claim["unmatched"]] == [
        "Oslo",
        "4",
        "June",
    ]


def test_sources_that_disagree_are_both_quoted(model):
    sources = {"old": f"{FILLER}Pets stay outside.", "new": f"{FILLER}Pets stay free."}
    first, second, *_ = model.check("Pets stay free.", sources).claims[0]["evidence"]
    assert [(q["source"], q["stance"]) for q in (first, second)] == [
        ("new", "supports"),
        ("old", "contradicts"),
    ]


def test_the_sentence_with_the_claims_own_words_is_quoted_first(model):
    source = "The car park at Port Aldren has 240 spaces. Parking there costs 6 euros."
    result = model.check("Port Aldren has a car park. It costs nothing.", source, "Port Aldren?")
    assert quotes(result.claims[1])[0] == (0, "Parking there costs 6 euros.")


def test_a_question_supports_nothing_that_it_asks(model):
    result = model.check("Parking is free.", "The pool is heated.", "Is parking free?")
    assert result.verdict == "unsupported" and result.to_dict()["question"] == "Is parking free?"


def test_sources_may_be_paths_records_and_other_libraries_documents(model):
    sources = [
        Path("hotel.md"),
        {"town": "Oslo"},
        SimpleNamespace(page_content="Dogs bark."),
        SimpleNamespace(get_content=lambda: "Cats purr."),
    ]
    result = model.check("Pets stay free. The town is Oslo. Dogs bark. Cats purr.", sources)
    assert result.verdict == "supported"
    assert [claim["evidence"][0]["source"] for claim in result.claims] == ["hotel.md", 1, 2, 3]
    assert result.claims[0]["evidence"][0]["line"] == 6


def test_an_unbroken_string_is_not_quoted_whole(model):
    (claim,) = model.check("The pool is heated.", "x" * 100_000).claims
    assert 0 < sum(len(quote["text"]) for quote in claim["evidence"]) < 5000


def test_a_text_that_the_model_cannot_read_is_a_problem(model, monkeypatch):
    monkeypatch.setattr(type(model.featuriser), "is_mostly_unknown", lambda *_: True)
    result = model.check("Der Mann schläft.", "Der Mann schläft.")
    assert "another language" in result.problem and (result.score, result.claims) == (0, [])
    assert [part["text"] for part in result.skipped] == [result.text]


SENTENCES = st.sampled_from(
    [
        *TEXT.split(". "),
        "It is **free**",
        "\n- Pets stay",
        "Is it?",
        "\n# Rooms\n",
        "Rain fell " * 30,
    ]
)
TEXTS = st.lists(SENTENCES, min_size=1, max_size=6).map(". ".join)


@given(TEXTS, TEXTS, st.booleans())
def test_predict_and_check_give_the_same_probabilities(text, source, reads_context):
    model = overlap_model(long_premise="split", reads_context=reads_context)
    model.backend.logits = lambda pairs, _: np.array(  # any change of a pair changes them
        [
            np.random.default_rng(crc32(f"{p.premise.text}|{p.hypothesis.text}".encode())).normal(
                size=3
            )
            for p in pairs
        ]
    )
    rows = [list(claim["probabilities"].values()) for claim in model.check(text, source).claims]
    assume(rows)
    (predicted,) = model.predict([(source, text)])
    assert (
        list(predicted["probabilities"].values())
        == rows[deciding_row(np.array(rows), model.labels)]
    )


def test_the_end_of_a_long_claim_is_read(model):
    long = "The pool is heated" + ", and the pool is heated" * 30
    assert verdicts(model.check(f"{long}.", SOURCES)) == ["supported"]
    assert verdicts(model.check(f"{long} by coal.", SOURCES)) != ["supported"]


def test_a_model_of_a_papers_tokens_gets_clean_text_too():
    model = overlap_model(clean_text=False)
    model.check("The *pool* is <b>heated</b> [2].", "The **pool** is heated [1].")
    assert model.backend.seen == [("The pool is heated.", "The pool is heated.")]


def test_sources_are_indexed_once_for_all_claims_and_rows(model):
    cases = [Case("The pool is heated. Pets stay free.", SOURCES, id=str(n)) for n in range(100)]
    results = list(check_cases(model, cases))
    assert [(result.id, verdicts(result)) for result in results] == [
        (str(n), ["supported"] * 2) for n in range(100)
    ]
    assert model.backend.indexed.count("oslo") == 1


def test_a_log_is_read_as_its_results_are_taken(model):
    cases = (Case("Rain fell.", {0: "Rain fell."}) for _ in range(10**9))
    assert next(check_cases(model, cases)).verdict == "supported"


@pytest.mark.parametrize(
    ("text", "sources", "cause"),
    [
        (TEXT, [], "no sources"),
        (TEXT, None, "no sources"),
        (TEXT, " \n", "source 0 is empty"),
        (TEXT, {"a": "", "b": "<p></p>"}, "all the sources are empty"),
        (TEXT, ["Rain.", None], "source 1 must be valid Unicode text"),
        (TEXT, Path("gone.md"), "cannot read gone.md"),
        ("\ud800", "Rain.", "the text must be"),
        ("", "Rain.", "no claim: it is empty"),
        ("```\nrain()\n```", "Rain.", "no claim: all of it is skipped, as code"),
    ],
)
def test_bad_input_is_refused(text, sources, cause):
    with pytest.raises(UserError, match=cause):
        overlap_model().check(text, sources)


def test_a_model_without_entailment_is_refused():
    with pytest.raises(UserError, match="the label entailment, and this one has spam,ham"):
        overlap_model(("spam", "ham")).check(TEXT, SOURCES)


def test_input_past_the_limit_is_refused_before_it_is_cut(model):
    half = "a" * (MOST_CHARACTERS // 2 + 1)
    for text, sources in ((TEXT, [half, half]), (half * 2, "Rain.")):
        with pytest.raises(UserError, match="limit of 20,000,000"):
            model.check(text, sources)
    Path("huge.txt.gz").write_bytes(gzip.compress(half.encode() * 2, 1))
    assert "huge.txt.gz must stay within the limit" in check("huge.txt.gz").refusal()
    for name in "ab":
        Path(f"notes/{name}.txt").write_text(half)
    assert "the sources must stay within the limit" in check("notes").refusal()


def test_the_command_reads_files_and_folders_and_prints_the_same_dict(model):
    sources = {"hotel.md": SOURCES["hotel"], os.path.join("notes/deep", "a.html"): SOURCES["staff"]}
    expected = model.check(TEXT, sources)
    assert check("hotel.md", "--source", "notes", "--format=json").lines() == [expected.to_dict()]
    assert check("hotel.md", "notes", "--format=html").out == expected.to_html()
    skipped, first, quote, *_, last = check("hotel.md", "notes").out.splitlines()
    assert skipped.split()[:3] == ["-", "skipped", "Sure!"]
    assert first == "✓ supported     0.96  The pool is heated."
    assert quote.strip() == "hotel.md, line 5: The pool is heated"
    assert last.endswith(": 1 supported, 1 contradicted, 1 unsupported, 1 skipped")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_text_on_standard_input_as_windows_saves_it(model, monkeypatch, encoding):
    text = TEXT.replace("\n", "\r\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode(encoding))))
    (line,) = diin("check", "any", "--text", "-", "--source", "hotel.md", "--format=json").lines()
    assert line == model.check(text, {"hotel.md": SOURCES["hotel"]}).to_dict()


def test_a_folder_gives_neither_the_text_itself_nor_what_is_no_text(model):
    Path(".git").mkdir()
    Path(".git/answer.txt").write_text(TEXT)
    Path("photo.png").write_bytes(b"\x89PNG\0")
    Path("dump.txt").write_bytes(b"\xff\x00Zebras eat grass")
    Path("empty.md").touch()
    result = check(".", "--format=json")
    (line,) = result.lines()
    assert [file["source"] for file in line.pop("unread")] == ["answer.md", "dump.txt", "photo.png"]
    assert [line] == check("hotel.md", "notes", "--format=json").lines()
    for message in ("answer.md is the text", "photo.png", "dump.txt is a binary", "'empty.md' is"):
        assert message in result.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--text answer.md", "no sources"),
        ("--text answer.md --source=", "an empty name"),
        ("--source hotel.md", "both --text and --source"),
        ("log.jsonl --text answer.md --source hotel.md", "either a FILE"),
        ("--text - --source -", "standard input"),
        ("--text answer.md --source gone.txt", "cannot read gone.txt"),
        ("--text gone.md --source hotel.md", "cannot read gone.md"),
        ("--text notes --source hotel.md", "cannot read notes"),
        ("--text answer.md --source bare", "the folder bare has no source"),
        ("--text answer.md --source empty.txt", "'empty.txt' is empty"),
        ("--text empty.txt --source hotel.md", "no claim"),
        ("--text answer.md --source a.pdf", "a.pdf is damaged"),
        ("--text answer.md --source notes/latin.txt", "latin.txt, line 2: this is not UTF-8"),
        ("--text answer.md --source hotel.md --fail-under 80", "from 0 to 1"),
        ("--text answer.md --source hotel.md --fail-under nan", "from 0 to 1"),
    ],
)
def test_the_command_refuses(model, words, cause):
    Path("bare").mkdir()
    Path("empty.txt").touch()
    Path("a.pdf").write_text("%PDF-1.4 The pool is heated.")
    Path("notes/latin.txt").write_bytes("Rain.\ncafé".encode("latin-1"))
    result = diin("check", "any", *words.split())
    assert cause in result.refusal() and not result.out


def test_a_logs_passages_are_its_sources_and_a_bad_row_fails_alone(model):
    passages = ["", {"page_content": "  Rain fell. The pool is heated."}]
    rows = [
        {"id": "good", "contexts": passages, "answer": " The pool is heated."},
        {"id": "bare", "contexts": [], "answer": "The pool is heated."},
        {"id": "null", "contexts": None, "answer": "The pool is heated."},
        {"id": "polite", "contexts": passages, "answer": "I hope this helps!"},
    ]
    log = write_jsonl(Path("log.jsonl"), rows)
    good, *bad, polite = diin("check", "any", log, "--format", "json").lines()
    (claim,) = good["claims"]
    assert (claim["start"], claim["verdict"]) == (1, "supported")
    assert [claim["evidence"][0][key] for key in ("source", "start", "end")] == [1, 13, 32]
    assert [(row["score"], row["verdict"]) for row in bad] == [(0, "unsupported")] * 2
    assert "no sources" in bad[0]["problem"] and polite["verdict"] == "no claims"

    failed = diin("check", "any", log, "--fail-under", 0.5)
    assert failed.status == 3 and "Row polite" in failed.out
    assert "row bare scores 0" in failed.err
    assert failed.err.endswith("2 of 4 failed, and none may: bare, null\n")
    at_the_score = ["--where", "id=good", "--fail-under", good["score"]]
    assert diin("check", "any", log, *at_the_score).status == 0


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_only_our_colours_reach_a_terminal(model, monkeypatch, capsys, no_color, is_coloured):
    row = {"id": MARKUP, "context": f"Rain {MARKUP} fell.", "answer": f"Rain {MARKUP} fell."}
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", no_color)
    assert main(["check", "any", str(write_jsonl(Path("log.jsonl"), [row]))]) == 0
    out = capsys.readouterr().out
    assert ("\x1b[32m✓ supported" in out) == is_coloured
    assert "\x1b[2J" not in out and "\u202e" not in out and "\\x1b[2J" in out
