"""The featurisers, and what it takes to add an array."""

from dataclasses import dataclass

import keras
import numpy as np
import pytest
from keras import ops

import diin_tf
from keras_models import PairClassifier
from preprocessing.featurisers import ArraySpec
from preprocessing.featurisers.alphanumeric import AlphanumericFeaturiser
from preprocessing.featurisers.characters import CharacterFeaturiser
from preprocessing.featurisers.treebank import TAG_IDS, TreebankFeaturiser
from preprocessing.reading.pairs import Pair, Sentence
from preprocessing.text.characters import ALPHABETS
from preprocessing.vocabulary import Vocabulary
from tests.helpers import diin

ALL_FEATURES = {"chars": True, "chars_per_word": 3, "tags": True, "exact_match": True}


def test_a_parsed_pair_becomes_padded_ids(shared):
    premise = Sentence("ignored", "(ROOT (S (DT A) (NN dog) (ZZ barks)))", "( A ( dog barks ) )")
    hypothesis = Sentence("", "(S (DT The) (JJ big) (JJ old) (JJ red) (NNS dogs))")
    vocabulary = Vocabulary(("A", "dog"), ("d", "o", "A"))
    featurise = TreebankFeaturiser(length=4, vocabulary=vocabulary, **ALL_FEATURES)
    found = {name: x[0].tolist() for name, x in featurise([Pair(premise, hypothesis)]).items()}
    assert found["premise_words"] == [2, 3, 1, 0]
    assert found["premise_chars"] == [[4, 0, 0], [2, 3, 1], [1, 1, 1], [0, 0, 0]]
    assert found["premise_tags"] == [TAG_IDS["DT"], TAG_IDS["NN"], 1, 0]
    assert found["premise_match"] == [0, 1, 0, 0]  # with a word that is then cropped
    assert (found["premise_length"], found["hypothesis_length"], found["cropped"]) == (3, 4, 1)
    assert (found["tokens"], found["unknown_tokens"], found["all_known"]) == (7, 5, False)
    assert len(TAG_IDS) == 47


@pytest.mark.parametrize(
    "parses", [("(S (DT A) (NN cat))", "( A ( big cat ) )"), ("(S (DT A) cat)", ""), ("junk", "")]
)
def test_a_parse_that_does_not_line_up_is_set_aside(parses):
    tokens = TreebankFeaturiser(length=4).tokens(Sentence('He said "no" (twice).', *parses))
    assert tokens == ("He", "said", "``", "no", "''", "-LRB-", "twice", "-RRB-", ".")


def test_alphanumeric_tokens():
    tokens = AlphanumericFeaturiser(length=9).tokens(Sentence("A T-shirt,\tisn't - CAFÉ 42!"))
    assert tokens == ["a", "tshirt", "isnt", "café", "42"]


def test_characters():
    featuriser = CharacterFeaturiser(length=6)
    arrays = featuriser([Pair.of_text("B é\xad", "")])
    assert arrays["premise_letters"].tolist() == [[2, 0, 0, 53, 0, 0]]
    matrix = featuriser.compute_archived(arrays)["premise_one_hot"][0]
    assert (matrix.shape, np.argwhere(matrix).tolist()) == ((6, 53), [[0, 1], [3, 52]])
    assert (arrays["premise_length"][0], arrays["unknown_tokens"][0]) == (4, 1)
    assert len(ALPHABETS["alphanumeric"]) == 36


@dataclass(frozen=True, kw_only=True)
class OverlapFeaturiser(AlphanumericFeaturiser):
    """Adds a float for each pair of tokens: a quarter where they are equal."""

    @property
    def inputs(self):
        grid = (self.length, self.length)
        return super().inputs | {
            "premise_overlap": ArraySpec(grid, np.float32, ("premise", "hypothesis")),
            "hypothesis_overlap": ArraySpec(grid, np.float16, ("hypothesis", "premise"), True),
        }

    def compute(self, pairs, tokens, arrays):
        super().compute(pairs, tokens, arrays)
        for row, (premise, hypothesis) in enumerate(zip(*tokens.values(), strict=True)):
            grid = np.equal.outer(premise[: self.length], hypothesis[: self.length]) / 4
            arrays["premise_overlap"][row, : len(grid), : len(grid.T)] = grid
            arrays["hypothesis_overlap"][row, : len(grid.T), : len(grid)] = grid.T


class OverlapSettings(diin_tf.Settings):
    def featuriser_class(self):
        return OverlapFeaturiser


class OverlapModel(PairClassifier):
    """Sees nothing but the overlap, and only where it lines up with the other sentence's words."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.add_feature("overlap", (None,), "float32")
        self.classifier = keras.layers.Dense(self.classes)

    def classify(self, premise, hypothesis, noise):
        shares = []
        for own, other in ((premise, hypothesis), (hypothesis, premise)):
            is_word = ops.cast(other["words"] > 0, "float32")[..., None]
            shares.append(4 * self.mean(ops.matmul(own["overlap"], is_word), own) - 0.5)
        return self.classifier(ops.concatenate(shares, axis=-1))


def test_a_float_array_over_token_pairs_needs_only_a_featuriser_and_a_model(registry, tmp_path):
    diin_tf.register("overlap", OverlapSettings, {"learning_rate": 0.1})(OverlapModel)
    random = np.random.default_rng(0)

    def pair(label):
        premise, other = np.split(random.permutation(40).astype(str), [random.integers(2, 9)])
        hypothesis = (premise if label == "copied" else other)[: random.integers(1, 5)]
        return " ".join(premise), " ".join(hypothesis), label

    train, unseen = ([pair(label) for label in ("copied", "new") * n] for n in (60, 20))
    settings = {"length": 10, "group_size": 3, "batch_size": 12, "steps": 20, "devices": "CPU:0"}
    options = {"labels": ["copied", "new"], "vectors": "none", "run_dir": tmp_path / "run"}
    model = diin_tf.train("overlap", train=train, settings=settings, **options)
    assert model.evaluate(unseen)["accuracy"] == 1
    assert "no twin" in diin("export", tmp_path / "run", tmp_path / "export").refusal()
