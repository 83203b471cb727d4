"""The featurisers, and what it takes to add a feature."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import ops

import diin_tf
from benchmarks.paths import ROOT
from diin_data.featurisers.characters import CharacterFeaturiser
from diin_data.featurisers.token_features import TAG_IDS, Characters, ExactMatch, Tags
from diin_data.featurisers.words import AlphanumericFeaturiser, TreebankFeaturiser
from diin_data.reading.pairs import Pair, Sentence
from diin_data.text.characters import ALPHABETS
from diin_data.vocabulary import Vocabulary
from keras_models import PairClassifier
from keras_models.structure import weights_by_path
from tests.helpers import diin, probabilities

ALL_FEATURES = Characters(chars_per_word=3), Tags(), ExactMatch()


def test_a_parsed_pair_becomes_padded_ids(shared):
    premise = Sentence("ignored", "(ROOT (S (DT A) (NN dog) (ZZ barks)))", "( A ( dog barks ) )")
    hypothesis = Sentence("", "(S (DT The) (JJ big) (JJ old) (JJ red) (NNS dogs))")
    vocabulary = Vocabulary(("A", "dog"), ("d", "o", "A"))
    featurise = TreebankFeaturiser(length=4, vocabulary=vocabulary, features=ALL_FEATURES)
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


class Shared(diin_tf.TokenFeaturiser):
    shape, dtype = (2,), np.float32

    def values(self, tokens, other):
        return [(0.5, -0.5) if token in other else (-0.5, 0.5) for token in tokens]


class LastFeature(PairClassifier):
    """Sees nothing but the last two numbers of each token."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.classifier = keras.layers.Dense(self.classes)

    def classify(self, premise, hypothesis, noise):
        means = [self.mean(self.embed_tokens(s, noise)[..., -2:], s) for s in (premise, hypothesis)]
        return self.classifier(ops.concatenate(means, axis=-1))


def test_a_users_model_learns_from_a_users_feature(registry, tmp_path):
    diin_tf.register_feature("shared", Shared)
    diin_tf.register("last", changes={"learning_rate": 0.1, "features": "shared"})(LastFeature)
    random = np.random.default_rng(0)

    def pair(label):
        premise, other = np.split(random.permutation(40).astype(str), [random.integers(2, 9)])
        hypothesis = (premise if label == "copied" else other)[: random.integers(1, 5)]
        return " ".join(premise), " ".join(hypothesis), label

    train, unseen = ([pair(label) for label in ("copied", "new") * n] for n in (60, 20))
    settings = {"length": 10, "group_size": 3, "batch_size": 12, "steps": 20, "devices": "CPU:0"}
    options = {"labels": ["copied", "new"], "vectors": "none", "run_dir": tmp_path / "run"}
    model = diin_tf.train("last", train=train, settings=settings, **options)
    assert model.evaluate(unseen)["accuracy"] == 1
    assert "no graph_values" in diin("export", tmp_path / "run", tmp_path / "export").refusal()


def test_a_users_model_gets_the_characters_that_its_settings_ask_for():
    def width(**features):
        model = LastFeature(word_count=5, word_width=7, **features)
        model.build()
        sentence = {"words": np.ones((1, 2), int), "chars": np.ones((1, 2, 16), int)}
        return model.embed_tokens(sentence, None).shape[-1]

    assert (width(), width(char_count=4)) == (7, 107)


@pytest.mark.slow
def test_the_example_feature_trains_predicts_and_exports(registry, toy, tmp_path):
    example, run = ROOT / "examples/own_feature.py", tmp_path / "run"
    command = toy.command("demo", run, features="word_shape", dense_blocks=1)
    assert "'word_shape' is not registered" in diin(*command).refusal()
    assert diin(*command, "--import", example).status == 0

    model = diin_tf.load(run)
    table = model.network.embedders["word_shape"].table.embeddings
    table.assign(np.random.default_rng(0).normal(0, 3, table.shape))
    # The words are unknown and start alike, so that only their shapes differ.
    pairs = [("The zzzzzzzzq sings.", f"The zzzzzzzz{end} sings.") for end in ("q", "7", "qqq")]
    expected = probabilities(model.predict(pairs))
    assert np.abs(expected[1:] - expected[0]).max(axis=1).min() > 1e-3

    model.export(tmp_path / "export")
    export = tf.saved_model.load(str(tmp_path / "export"))
    premises, hypotheses = map(tf.constant, zip(*pairs, strict=True))
    served = export.signatures["text"](premise=premises, hypothesis=hypotheses)
    np.testing.assert_allclose(served["probabilities"], expected, atol=1e-5)
    assert "embedders/word_shape" in str(
        weights_by_path(keras.models.load_model(run / "best.keras"))
    )


@pytest.mark.parametrize("name", ["chars", "length", "two words", ""])
def test_a_features_name_must_be_new_and_plain(name, registry):
    with pytest.raises(diin_tf.UserError, match="name must be"):
        diin_tf.register_feature(name, Shared)


def test_values_of_the_wrong_shape_are_refused():
    class Short(diin_tf.TokenFeaturiser):
        def values(self, tokens, other):
            return [1]

    featurise = AlphanumericFeaturiser(length=5, features=(Short(name="short"),))
    with pytest.raises(
        diin_tf.UserError, match=r"short gave values of the shape \(1,\), not \(2,\)"
    ):
        featurise([Pair.of_text("a b", "c")])
