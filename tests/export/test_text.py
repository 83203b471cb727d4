"""Tokens, tags and matches from raw text, in Python and in an export's graph."""

from itertools import islice

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.paths import corpus_file
from diin_data.featurisers.characters import CharacterFeaturiser
from diin_data.featurisers.token_features import Characters, ExactMatch, Tags
from diin_data.featurisers.words import AlphanumericFeaturiser, TreebankFeaturiser
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import Pair
from diin_data.reading.sources import Source
from diin_data.text import tagger, wordnet
from diin_data.text.matching import exact_matches
from diin_data.text.parses import parsed_leaves
from diin_data.text.tokenizer import BRACKETS, tokenize
from diin_data.vocabulary import Vocabulary
from diin_tf.export.graph_featurisers import graph_class
from diin_tf.export.graph_featurisers.strings import leading_part
from tests.helpers import ODD_PAIRS

PIECES = [
    *"A kitten It the dog dogs Dr U.S. No 5 3.50 1990 J can not n't 's cannot".split(),
    *"İ ß é 🌙 ² x-ray".split(),
    *[" ", " ", " ", "\n", "\xa0", "\x1f", "\0", "''", "``", "--", "..."],
    *".,:;'\"“’()[]{}?!$-—…",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@pytest.fixture(scope="module")
def real_pairs(shared):
    return list(islice(PairFile(Source(corpus_file("multinli", "dev_matched"))), 1000))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("A kitten. It is Tuesday.", "A kitten . It is Tuesday ."),
        ("A kitten.It isn't.So I left", "A kitten . It is n't . So I left"),
        (
            "Dr. No paid $3.50 in the U.S. in 1990. Why?",
            "Dr. No paid $ 3.50 in the U.S. in 1990 . Why ?",
        ),
        (
            "J. R. Ewing has plan B. It is No. 5, etc., no.",
            "J. R. Ewing has plan B . It is No. 5 , etc. , no .",
        ),
        ('"Stop." (He did.) So do I. Go', "`` Stop . '' -LRB- He did . -RRB- So do I . Go"),
        ("Wait...no…yes—well--maybe–not", "Wait ... no ... yes -- well -- maybe -- not"),
        (
            "The dog's. Dogs' x.com T-shirt 1,000 9:30",
            "The dog 's . Dogs ' x.com T-shirt 1,000 9:30",
        ),
        ("I cannot, won’t, gonna", "I can not , wo n't , gon na"),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tuple(tokens.split())


@given(
    st.lists(
        st.lists(
            st.sampled_from("A no sat sun it's 1990 café May B52".split()), min_size=2, max_size=5
        )
    )
)
def test_a_glued_stop_is_a_spaced_one(sentences):
    glued, spaced = ([" ".join(words) + stop for words in sentences] for stop in (".", " ."))
    glued, spaced = ([f"The {sentence}" for sentence in text] for text in (glued, spaced))
    assert tokenize(" ".join(glued)) == tokenize(" ".join(spaced))


def test_raw_text_mostly_gives_the_corpuss_tokens_and_tags(real_pairs):
    sentences = [
        s
        for pair in real_pairs
        for s in (pair.premise, pair.hypothesis)
        if parsed_leaves(s.parse, s.binary_parse)
    ]
    same = [
        s for s in sentences if tokenize(s.text) == parsed_leaves(s.parse, s.binary_parse).tokens
    ]
    assert len(same) > 0.97 * len(sentences)
    ours, theirs = (
        np.concatenate(Tags().names(TreebankFeaturiser(length=99, ignore_parses=raw), same))
        for raw in (True, False)
    )
    assert 0.9 < np.mean(ours == theirs) < 1


def test_the_tags_and_synonyms_are_nltks(real_pairs):
    from nltk.corpus import wordnet as nltk_wordnet
    from nltk.tag import PerceptronTagger

    texts = [pair.premise.text for pair in real_pairs] + [
        text for pair in ODD_PAIRS for text in pair
    ]
    sentences, original = list(map(tokenize, texts)), PerceptronTagger()
    for tokens, tags in zip(sentences, tagger.english_tagger()(sentences), strict=True):
        expected = original.tag([tagger.ROUND_BRACKETS.get(token, token) for token in tokens])
        assert tags == tuple(BRACKETS.get(tag, tag) for _, tag in expected)
    for word in {token.lower() for tokens in sentences for token in tokens}:
        names = {name for synset in nltk_wordnet.synsets(word) for name in synset.lemma_names()}
        assert wordnet.synonyms(word) == names, word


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
    assert exact_matches(premise.split(), hypothesis.split()) == expected


VOCABULARY = Vocabulary(("A", "kitten", "Dr.", ".", "é", "1990", "xray", "ß"), tuple("Aktené🌙."))


@pytest.mark.parametrize(
    "featuriser",
    [
        TreebankFeaturiser(
            length=20,
            vocabulary=VOCABULARY,
            ignore_parses=True,
            features=(Characters(), Tags(), ExactMatch()),
        ),
        AlphanumericFeaturiser(length=20, vocabulary=VOCABULARY),
        CharacterFeaturiser(length=30),
    ],
    ids=["treebank", "alphanumeric", "characters"],
)
@pytest.mark.slow
def test_a_graph_featuriser_gives_its_featurisers_arrays(featuriser, real_pairs):
    in_graph = graph_class(featuriser)(featuriser)
    specs = {side: tf.TensorSpec([None], tf.string) for side in ("premise", "hypothesis")}
    from_text = tf.function(in_graph.from_text, [specs], autograph=False)

    def agree(pairs):
        found = from_text({side: [getattr(pair, side).text for pair in pairs] for side in specs})
        expected = featuriser(pairs)
        assert found.keys() == featuriser.inputs.keys()
        return {
            name: (array.numpy() == expected[name]).reshape(len(pairs), -1).all(axis=1).mean()
            for name, array in found.items()
        }

    # Words outside WordNet and this small vocabulary have no stems in the graph.
    for name, share in agree(real_pairs).items():
        assert share >= (0.99 if name.endswith("match") else 1), name
    long = [
        ("dog " * 20_000, "!" * 9000 + " A kitten"),
        (" " * 70_000 + "A dog", "é" * 9000 + " A"),
    ]
    assert set(agree([Pair.of_text(*pair) for pair in ODD_PAIRS + long]).values()) == {1}

    @settings(max_examples=40)
    @given(st.lists(st.builds(Pair.of_text, TEXTS, TEXTS), min_size=1, max_size=8))
    def on_any_text(pairs):
        shares = agree(pairs)
        assert all(share == 1 for name, share in shares.items() if not name.endswith("match"))

    on_any_text()


def test_only_the_start_of_a_long_row_is_read():
    rows = tf.constant(
        ["word " * 1_000_000, "short", " " * 5000 + "word " * 50_000, "x" * 3_000_000]
    )
    sizes = tf.strings.length(leading_part(rows, tf.strings.split, 48))
    assert sizes.numpy().tolist() == [4096, 5, 65_536, 1 << 20]
