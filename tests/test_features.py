import gzip
import zipfile
from itertools import islice

import numpy as np
import pytest

from preprocessing.characters import ALPHABETS
from preprocessing.errors import InputError
from preprocessing.features import TAG_IDS, FeatureSet, Featuriser
from preprocessing.reading.pair_file import PairFile
from preprocessing.reading.pairs import Pair, Sentence
from preprocessing.reading.sources import Source
from preprocessing.vectors import read_vectors
from preprocessing.vocabulary import Vocabulary
from tests.paths import corpus_file

TREEBANK = FeatureSet("treebank", 4, chars_per_word=3, tags=True, exact_match=True)


def test_a_parsed_pair_becomes_padded_ids(shared):
    premise = Sentence("ignored", "(ROOT (S (DT A) (NN dog) (ZZ barks)))", "( A ( dog barks ) )")
    hypothesis = Sentence("", "(S (DT The) (JJ big) (JJ old) (JJ red) (NNS dogs))")
    featurise = Featuriser(TREEBANK, Vocabulary(("A", "dog"), ("d", "o", "A")))
    found = {
        name: array[0].tolist() for name, array in featurise([Pair(premise, hypothesis)]).items()
    }
    assert found["premise_words"] == [2, 3, 1, 0]
    assert found["premise_chars"] == [[4, 0, 0], [2, 3, 1], [1, 1, 1], [0, 0, 0]]
    assert found["premise_tags"] == [TAG_IDS["DT"], TAG_IDS["NN"], 1, 0]
    assert found["premise_match"] == [0, 1, 0, 0]  # with a word that is then cropped
    assert (found["premise_length"], found["hypothesis_length"], found["cropped"]) == (3, 4, 1)
    assert len(TAG_IDS) == 47


@pytest.mark.parametrize(
    ("premise", "hypothesis", "expected"),
    [
        ("Dogs ran", "a DOG", [[True, False], [False, True]]),
        ("is not", "ca n't", [[False, True], [False, True]]),
        ("red automobile", "old car", [[False, True], [False, True]]),
        # WordNet is asked about the hypothesis's word, and finds its base form.
        ("go", "went", [[True], [True]]),
        ("went", "go", [[False], [False]]),
    ],
)
def test_exact_match(shared, premise, hypothesis, expected):
    sides = TREEBANK.analyse(Pair.of_text(premise, hypothesis))
    assert [parts["match"] for _, parts in sides] == expected


@pytest.mark.parametrize(
    "parses", [("(S (DT A) (NN cat))", "( A ( big cat ) )"), ("(S (DT A) cat)", ""), ("junk", "")]
)
def test_a_parse_that_does_not_line_up_is_set_aside(parses):
    tokens = TREEBANK.tokens(Sentence('He said "no" (twice).', *parses))
    assert tokens == ("He", "said", "``", "no", "''", "-LRB-", "twice", "-RRB-", ".")


def test_raw_text_mostly_gives_the_corpuss_tokens_and_tags(shared):
    parsed, raw = (FeatureSet("treebank", 99, ignore, tags=True) for ignore in (False, True))
    same_tokens, same_tags = [], []
    for pair in islice(PairFile(Source(corpus_file("multinli", "dev_matched"))), 500):
        for (_, theirs), (_, ours) in zip(parsed.analyse(pair), raw.analyse(pair), strict=True):
            same_tokens.append(ours["tokens"] == theirs["tokens"])
            if same_tokens[-1]:
                same_tags += [a == b for a, b in zip(ours["tags"], theirs["tags"], strict=True)]
    assert np.mean(same_tokens) > 0.94
    assert np.mean(same_tags) > 0.9


def test_alphanumeric_tokens():
    tokens = FeatureSet("alphanumeric", 9).tokens(Sentence("A T-shirt,\tisn't - CAFÉ 42!"))
    assert tokens == ["a", "tshirt", "isnt", "café", "42"]


def test_one_hot_characters():
    arrays = Featuriser(FeatureSet("characters", 6), Vocabulary())([Pair.of_text("B é\xad", "")])
    assert arrays["premise_one_hot"].shape == (1, 6, 53)
    assert np.argwhere(arrays["premise_one_hot"][0]).tolist() == [[0, 1], [3, 52]]
    assert (arrays["premise_length"][0], arrays["unknown_tokens"][0]) == (4, 1)
    assert len(ALPHABETS["alphanumeric"]) == 36


VECTORS = "the 1 2\n. . . 3 4\n\xa0 5 6\ndog 7 8\ncat oops 0\nthe 0 0\n"


@pytest.mark.parametrize("form", ["plain", "gz", "zip", "count line", "windows"])
def test_vectors(form, tmp_path):
    text = {
        "count line": "6 2\n" + VECTORS.replace("\n", " \n"),
        "windows": "\ufeff" + VECTORS.replace("\n", "\r\n") + "\r\n",
    }.get(form, VECTORS).encode()
    path = tmp_path / f"vectors.{form}"
    if form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("vectors.txt", text)
    else:
        path.write_bytes(gzip.compress(text) if form == "gz" else text)
    words, matrix = read_vectors(Source(path), {"dog", "\xa0", "absent"}, first=2)
    assert words == ["the", ". . .", "\xa0", "dog"]
    assert matrix.tolist() == [[1, 2], [3, 4], [5, 6], [7, 8]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a 1 2\nunwanted 3\n", "line 2"),
        ("a 0.1\nb 0.3 0.4\n", "line 2"),
        ("a 1 2\nb 3 x\n", "line 2"),
        ("a 1 nan\n", "not finite"),
        ("a,1,2\n", "single spaces"),
        ("a\t0.1 0.2 0.3\n", "single spaces"),
        ("5 2\na 1 2\n", "5 words"),
        ("", "no vectors"),
    ],
)
def test_broken_vectors_are_refused(text, cause, tmp_path):
    (tmp_path / "v.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_vectors(Source(tmp_path / "v.txt"), {"a", "b"}, first=0)
