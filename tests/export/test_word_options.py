"""Markers, unknown words and hidden premises, in Python and in an export's graph."""

from itertools import islice

import numpy as np
import pytest
import tensorflow as tf

from benchmarks.paths import corpus_file
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import Pair
from diin_data.reading.sources import Source
from diin_data.vocabulary import FIRST_ID, Vocabulary
from diin_tf.experiments import find
from diin_tf.export.graph_featurisers import graph_class
from tests.helpers import ODD_PAIRS


def featuriser_of(name="esim", **changes):
    settings = find(name).settings.changed({"length": 5} | changes)
    words = ("a", "dog", "runs", *settings.featuriser().reserved_words)
    return settings.featuriser(Vocabulary(words, tuple("adog")))


@pytest.mark.parametrize(
    ("changes", "text", "expected", "cropped"),
    [
        ({"markers": "both"}, "a dog", "<s> a dog </s>", False),
        ({"markers": "both"}, "a dog runs a", "<s> a dog runs </s>", True),
        ({"markers": "both"}, "", "<s> </s>", False),
        ({"markers": "start"}, "a dog runs a", "<s> a dog runs a", False),
        ({"markers": "none", "unknown_words": "skip"}, "a big dog", "a dog", False),
        ({"markers": "both", "unknown_words": "skip"}, "a big red dog", "<s> a dog </s>", False),
    ],
)
def test_the_rows_of_a_sentence(changes, text, expected, cropped):
    featuriser, pair = featuriser_of(chars=True, **changes), Pair.of_text(text, "a")
    arrays, expected = featuriser([pair]), expected.split()
    ids = arrays["premise_words"][0]
    assert [featuriser.vocabulary.words[i - FIRST_ID] for i in ids if i] == expected
    assert featuriser.positions(pair)["premise"] == expected
    assert (arrays["premise_length"][0], arrays["cropped"][0]) == (len(expected), cropped)
    letters = np.count_nonzero(arrays["premise_chars"][0], axis=1)[: len(expected)]
    assert letters.tolist() == [0 if word[0] == "<" else len(word) for word in expected]


def test_an_unknown_word_always_takes_the_same_of_a_hundred_vectors():
    words = [f"w{number}x{number**2}" for number in range(2000)]
    arrays = featuriser_of("decomposable-snli")([Pair.of_text(w, f"a {w}") for w in words])
    ids = arrays["premise_words"][:, 1]
    assert ids.tolist() == arrays["hypothesis_words"][:, 2].tolist()
    assert len(set(ids)) == 100


def test_spelling_alone_finds_words_and_matches_in_any_case():
    featuriser = featuriser_of("ready")
    arrays = featuriser([Pair.of_text("A DOG Zorp runs", "dog zORP running")])
    words = [featuriser.vocabulary.words[i - FIRST_ID] for i in arrays["premise_words"][0]]
    assert words[:3] == ["<s>", "a", "dog"] and words[3].startswith("<unknown")
    assert arrays["premise_words"][0, 3] == arrays["hypothesis_words"][0, 2]
    assert arrays["premise_match"].tolist() == [[0, 0, 1, 1, 0]]
    assert arrays["hypothesis_match"].tolist() == [[0, 1, 1, 0, 0]]
    assert arrays["unknown_tokens"].tolist() == [3]
    assert featuriser.nltk_resources == []


def test_shortening_gives_the_arrays_of_the_shorter_sentences(shared):
    featuriser = featuriser_of("kim", markers="none", chars=True)
    long, short = (
        Pair.of_text("a dog runs a", "an animal moves"),
        Pair.of_text("a dog", "an animal"),
    )
    shortened, expected = featuriser.shortened(featuriser([long]), 2), featuriser([short])
    for name in featuriser.inputs:
        np.testing.assert_array_equal(shortened[name], expected[name], name)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("kim", {"length": 30}),
        ("kim", {"unknown_words": "skip", "markers": "start", "chars": True}),
        ("decomposable-snli", {}),
        ("gru-single", {"markers": "both", "unknown_words": "hash", "hypothesis_only": True}),
        ("diin", {"hypothesis_only": True}),
        ("ready", {"length": 30}),
    ],
    ids=str,
)
@pytest.mark.slow
def test_an_export_computes_the_same_arrays(shared, name, changes):
    featuriser = featuriser_of(name, **changes)
    real = islice(PairFile(Source(corpus_file("multinli", "dev_matched"))), 300)
    texts = [*ODD_PAIRS, *((pair.premise.text, pair.hypothesis.text) for pair in real)]
    pairs, in_graph = [Pair.of_text(*text) for text in texts], graph_class(featuriser)(featuriser)
    expected = featuriser(pairs)
    assert expected["premise_length"].max() <= 2 or not featuriser.hypothesis_only
    sides = dict(zip(("premise", "hypothesis"), zip(*texts, strict=True), strict=True))
    for featurise, inputs in (
        (in_graph.from_text, sides),
        (in_graph.from_request, in_graph.request(featuriser, pairs)),
    ):
        found = featurise({key: tf.constant(value) for key, value in inputs.items()})
        for key in featuriser.inputs:
            np.testing.assert_array_equal(found[key], expected[key], key)
