"""What `pretrained` and its export answer for dressed, empty, foreign and long text."""

import numpy as np
import pytest
import tensorflow as tf

import diin_tf
from diin_tf.experiments import find
from diin_tf.export.graph_featurisers.cleaning import GraphCleaner
from diin_tf.training.job import Job
from tests.diin_data.documents.test_strings import DRESSINGS, SENTENCE, TEXT
from tests.helpers import ODD_PAIRS, STORED, eagerly, probabilities

E, N, C = "entailment", "neutral", "contradiction"
LIBRARY = (
    "The town opened a library in March. The building has a garden on its roof. Volunteers read"
    " stories to children. A cafe sells soup and sandwiches. The car park is free after six."
)
DENIALS = [
    (f"A man {denial} sleeping.", "A man is sleeping.", C)
    for denial in ("is **not**", "isn´t", "is NOT", "is <em>not</em>", "is n\u200bot", "is ｎｏｔ")
]
NOTHING = [("A man is sleeping.", nothing, N) for nothing in ("", " ", "...", "**[1]**", "<br>")]
FOREIGN = [
    ("Der Mann schläft.", "Der Mann schläft nicht."),
    ("Le chat n'est pas sur la table.", "Le chat est sur la table."),
    ("El perro no come en la casa.", "El perro come en la casa."),
    ("Собака не спит.", "Собака спит."),
]
LONG = [
    (LIBRARY, LIBRARY, E),
    (LIBRARY, "## Summary\n\nThe facts:\n- A cafe sells soup.\n- The building has a garden.", E),
    (LIBRARY, "A cafe sells soup. The car park is not free after six.", C),
    (LIBRARY, "A cafe sells soup. The building has a garden with ten rare roses.", N),
    (LIBRARY.replace(". ", "."), "Volunteers read to children.", E),
    (f"{LIBRARY} Ann is a nurse. She owns a horse. {LIBRARY}", "She owns a horse.", E),
]
NAMES = [("Zorvath Quillam met Drisawy in Velotan.", "Zorvath Quillam met Drisawy.", E)]
CASES = [*DENIALS, *NOTHING, *LONG, *NAMES, ("", "A man is sleeping.", N)]
ONLY_IN_PYTHON = "terminal colours", "file citation", "hyphenated", "a struck word"
IN_A_GRAPH = [dress for name, dress in DRESSINGS.items() if name not in ONLY_IN_PYTHON]
DRESSED = [
    pair
    for dress in (*IN_A_GRAPH, str.title, str.upper)
    for pair in ((dress(SENTENCE), SENTENCE), (SENTENCE, dress(SENTENCE)))
]


@pytest.fixture(scope="module")
def model():
    return diin_tf.load("pretrained")


@pytest.fixture(scope="module")
def export(model, tmp_path_factory):
    model.export(folder := tmp_path_factory.mktemp("export"))
    return diin_tf.load(folder)


def served(export, pairs):
    premise, hypothesis = (tf.constant([p[side] for p in pairs], tf.string) for side in (0, 1))
    return export.backend.saved_model.signatures["text"](premise=premise, hypothesis=hypothesis)


def test_each_kind_of_text_gets_the_right_answer(model):
    found = model.predict(CASES)
    assert [(*case[:2], r["label"]) for case, r in zip(CASES, found, strict=True)] == CASES
    assert not any(result["mostly_unknown"] for result in found)


def test_another_language_is_marked_and_not_entailed(model):
    found = model.predict(FOREIGN)
    assert [(r["mostly_unknown"], r["probabilities"][E]) for r in found] == [(True, 0)] * 4
    assert model.evaluate([(*pair, C) for pair in FOREIGN] + NAMES)["mostly_unknown"] == 4


def test_dressing_changes_no_probability_and_evidence_is_quoted_as_given(model):
    found = model.predict(DRESSED)
    expected = probabilities(model.predict([(SENTENCE, SENTENCE)] * len(DRESSED)))
    np.testing.assert_allclose(probabilities(found), expected, atol=1e-5)
    assert [result["evidence"] for result in found] == [premise for premise, _ in DRESSED]


@eagerly
def test_a_papers_model_keeps_its_tokens_but_entails_no_empty_hypothesis(gru_run):
    model = diin_tf.load(gru_run)
    pairs = [("The baker", text) for text in ("is here", "<b>is</b> here", "...")]
    plain, marked, empty = probabilities(model.predict(pairs))
    assert np.abs(plain - marked).max() > 0
    assert plain[0] > 0 == empty[0] and empty.sum() == pytest.approx(1)


def test_a_run_from_before_these_rules_resumes_without_them():
    job = Job(find("ready"), folder=STORED / "v2/demo")
    assert find("ready").settings.clean_text
    assert (job.settings.clean_text, job.settings.long_premise) == (False, "crop")


def test_the_export_answers_as_the_model_does(model, export):
    pairs = [
        *(case[:2] for case in CASES),
        *FOREIGN,
        *DRESSED,
        *ODD_PAIRS[:-1],
    ]
    expected, found = model.predict(pairs), served(export, pairs)
    for answers in (probabilities(export.predict(pairs)), found["probabilities"]):
        np.testing.assert_allclose(answers, probabilities(expected), atol=1e-4)
    for flag in ("cropped", "mostly_unknown"):
        assert found[flag].numpy().tolist() == [result[flag] for result in expected]
    assert served(export, [("A dog.", "dog " * 100)])["cropped"][0]
    assert served(export, [])["probabilities"].shape == (0, 3)


def test_the_exports_graph_finds_the_place_in_a_premise_without_stops(export):
    filler = "rain fell on the old town and " * 100
    pairs = [
        (f"{filler}a man is {word} sleeping {filler}", "A man is sleeping.") for word in ("", "not")
    ]
    found = served(export, pairs)
    assert found["label"].numpy().tolist() == [b"entailment", b"contradiction"]
    assert not np.any(found["cropped"])


def test_the_graph_leaves_what_only_looks_like_markup():
    assert GraphCleaner({}).clean(tf.constant(TEXT)).numpy().tolist() == [t.encode() for t in TEXT]
