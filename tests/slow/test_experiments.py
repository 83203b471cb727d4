"""Every experiment is the model that it says it is, and one of each family is trained."""

import inspect
import json
import re
import subprocess
import sys
from functools import cache

import keras
import numpy as np
import pytest

import keras_models
from benchmarks.paths import ROOT
from benchmarks.samples import narrow
from diin_data.vocabulary import Vocabulary
from diin_tf.backends.opening import open_predictor
from diin_tf.cli.arguments import parse
from diin_tf.engine import schedules
from diin_tf.experiments import EXPERIMENTS, find
from diin_tf.experiments.settings import Settings
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.models import build_model
from diin_tf.runs.record import ROLES
from diin_tf.training.job import Job
from diin_tf.training.stopping import Limits
from tests.helpers import ODD_PAIRS, ONE_OF_EACH_MODEL, diin, eagerly, probabilities, read_jsonl


def full_size(name, **changes):
    settings = find(name).settings.changed(changes)
    return build_model(settings, settings.featuriser(Vocabulary(("a",), ("a",))), 300)


@cache
def narrow_model(name):
    return full_size(name, **dict(word.split("=") for word in narrow(name)))


def parts(model):
    """Its features, and the kinds of layers in it."""
    kinds = [type(layer).__name__ for layer in model.layers]
    kinds = [kind for kind in kinds if not kind.endswith("Embedder")]
    return {name for name, _ in model.features} | set(kinds)


@pytest.mark.parametrize(
    ("name", "changes", "count"),
    [
        ("diin", {}, 4_369_552),
        ("diin-snli", {}, 4_360_192),
        ("diin-chars", {}, 1_213_989),
        ("gru-single", {}, 2_346_003),
        ("gru-single-dropout", {}, 2_346_003),
        ("gru-double", {}, 1_985_403),
        ("gru-double-dropout", {}, 1_985_403),
        ("gru-double", {"share_cell": False}, 3_067_203),
        ("sum-snli", {}, 151_303),
        ("lstm-snli", {}, 231_703),
        ("word-attention-snli", {}, 251_303),
        ("decomposable-snli", {}, 381_803),
        ("decomposable-intra-snli", {}, 582_215),
        ("esim", {}, 4_326_303),
        ("infersent-snli", {}, 47_139_331),
        ("shortcut-snli", {}, 140_173_123),
        ("residual-snli", {}, 28_337_603),
        ("kim", {}, 4_339_803),
        ("kim", {"relation_pooling": True}, 4_339_803 + 360_006),
        ("cafe-authors-snli", {}, 1_643_060),
        ("dr-bilstm-snli", {}, 7_568_703),
    ],
)
def test_published_parameter_counts(name, changes, count):
    model = full_size(name, **changes)
    tables = [layer for layer in model.layers if isinstance(layer, keras.layers.Embedding)]
    assert model.count_params() - sum(table.count_params() for table in tables) == count


CHARACTERS = {"chars", "CharCNN"}
WORD_LEVEL = {"words", "Lookup", "tags", "match", *CHARACTERS, "SelfAttention", "FuseGate"}


@pytest.mark.parametrize(
    ("name", "removed"),
    [
        ("diin-glove-only", {"tags", "match", *CHARACTERS}),
        ("diin-no-char", CHARACTERS),
        ("diin-no-syntax", {"tags", "match"}),
        ("diin-chars", WORD_LEVEL),
        ("diin-no-highway", {"Highway"}),
        ("diin-no-densenet", {"DenseNet"}),
        ("diin-no-encoding", {"Highway", "SelfAttention", "FuseGate"}),
        ("diin-no-attention", {"SelfAttention", "FuseGate"}),
        ("diin-no-fuse-gate", {"FuseGate"}),
        ("cafe-no-factorization", {"FactorizationMachine"}),
        ("cafe-bilstm", {"LSTM"}),
        ("cafe-no-char", CHARACTERS),
        ("cafe-no-syntax", {"tags"}),
    ],
)
def test_an_ablation_lacks_just_what_it_removes(name, removed):
    base, ablated = map(narrow_model, (find(name).base_name, name))
    assert parts(base) - parts(ablated) == removed
    assert parts(type(ablated).from_config(ablated.get_config())) == parts(ablated)


def test_the_remaining_ablations():
    def count(layers, kind):
        return sum(type(layer).__name__ == kind for layer in layers)

    alone = full_size("cafe-no-inter-attention").layers
    assert (count(alone, "SoftAlignment"), count(alone, "FactorizationMachine")) == (1, 3)
    for name, highways in (("cafe-dense-encoding", (0, 2)), ("cafe-dense-prediction", (2, 0))):
        model = full_size(name)
        assert (count(model.encoder, "Highway"), count(model.predictor, "Highway")) == highways
    assert full_size("diin-chars-36", layers_per_block=1).features == (("one_hot", (36,)),)
    autoencoder = full_size("diin-chars-autoencoded", layers_per_block=1).autoencoder
    assert autoencoder(np.zeros((1, 278, 53), "float32")).shape == (1, 276, 20)
    assert not autoencoder.trainable_weights


def test_the_grus_start_as_the_original_does():
    model = full_size("gru-single")
    kernel, recurrent, bias = model.grus[0][0].get_weights()
    assert bias.tolist() == [1] * 600 + [0] * 300
    for weight in (kernel, recurrent):
        limits = np.abs(weight[:, :600]).max(), np.abs(weight[:, 600:]).max()
        assert limits == pytest.approx([(6 / 1200) ** 0.5, (6 / 900) ** 0.5], rel=1e-3)
    assert model.classifier.bias.numpy() == pytest.approx(0.1)
    assert not model.word_table.trainable_weights


SHORTENED_ROWS = [name for name, e in EXPERIMENTS.items() if e.base_name == "diin-words-quick"]


@pytest.mark.parametrize("name", SHORTENED_ROWS)
def test_a_shortened_row_has_urays_features_and_the_common_recipe(name):
    shortened, original = full_size(name), narrow_model(name.removesuffix("-quick"))
    assert shortened.features == original.features
    assert parts(shortened) == parts(original)
    base, row = find("diin-words-quick").settings, find(name).settings
    for key in ("steps", "batch_size", "learning_rate", "dense_blocks", "growth_rate"):
        assert getattr(row, key) == getattr(base, key)


def behaviour(name):
    """What an experiment's settings make of a run, short of training it."""
    settings = find(name).settings
    featuriser = settings.featuriser(Vocabulary(("a",), ("a",)))
    limits = Limits(settings, settings, epoch_steps=5000)
    job = Job(find(name))
    return {
        "arrays": featuriser.inputs,
        "tokens": featuriser.options,
        "network": settings.network(),
        "keep rate": narrow_model(name).dropout.keep_rate_at(5000),
        "rate": [schedules.learning_rate(settings, step, False) for step in (0, 3000)],
        "batch": settings.batch_size,
        "limits": (limits.last_step, limits.eval_every, limits.patience),
        "data": [job._defaults(role) for role in ROLES],
    }


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_experiment_builds_follows_its_settings_and_differs_from_its_parent(name):
    experiment, model = find(name), narrow_model(name)
    settings = experiment.settings.changed(dict(word.split("=") for word in narrow(name)))
    assert settings.network().items() <= model.get_config().items()
    assert model.dropout.keep_rate_at(0) == settings.keep_rate
    asked_for = {name.replace("letters", "one_hot") for name in settings.featuriser().inputs}
    assert model.input_shapes.keys() == asked_for
    if model.word_table is not None:
        assert bool(model.word_table.trainable_weights) == settings.train_words
    if experiment.base_name:
        assert behaviour(name) != behaviour(experiment.base_name)


@pytest.mark.parametrize("name", [*ONE_OF_EACH_MODEL, "diin-chars-autoencoded"])
def test_train_save_reload_and_predict(name, toy, trained, data_dir):
    settings, run = find(name).settings, trained(name)
    # Training scored the dev pairs in a traced graph; here the saved model runs eagerly.
    predictor = open_predictor(run, data_dir, eager=True)
    together = probabilities(predictor.predict(toy.pairs + ODD_PAIRS))
    assert np.isfinite(together).all()
    in_training = RunFolder(run).predictions("toy_dev", len(toy.pairs))
    np.testing.assert_allclose(together[: len(toy.pairs)], probabilities(in_training), atol=1e-5)
    alone = [probabilities(predictor.predict([pair]))[0] for pair in toy.pairs[:3] + ODD_PAIRS]
    np.testing.assert_allclose(alone, [*together[:3], *together[len(toy.pairs) :]], atol=1e-5)

    gold = [predictor.labels.index(row["label"]) for row in read_jsonl(toy.dev_file)]
    accuracy = json.loads((run / "results.json").read_text())["scores"]["toy_dev"]["accuracy"]
    assert np.mean(together[: len(gold)].argmax(axis=1) == gold) == accuracy
    if getattr(settings, "autoencoder", False):
        record = json.loads((run / "run.json").read_text())
        assert record["pretraining"]["autoencoder_accuracy"] > 0.95


def test_list():
    listed = {entry["name"]: entry for entry in json.loads(diin("list", "--json").out)}
    assert listed["diin"]["published"] == {"dev_matched": 77.90, "dev_mismatched": 77.03}
    assert all(name in diin("list").out for name in listed)
    assert "growth_rate" in diin("list", "diin").out
    assert all(name in diin("list", "mitura").out for name in ("gru-single", "gru-double"))
    assert "'diin-snli'" in diin("list", "diin-snl").refusal()


def test_no_experiment_is_named_like_a_command():
    assert all(parse([name]).name == name for name in EXPERIMENTS)


def test_quick_commands_do_not_import_tensorflow(toy):
    script = (
        "import sys; sys.modules['tensorflow'] = sys.modules['keras'] = None;"
        "from diin_tf.cli import main;"
        f"assert main(['list']) == main(['inspect', {str(toy.dev_file)!r}]) == 0; main(['--help'])"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "bacth_size=3"], "'batch_size'"),
        (["--set", "batch_size=0"], "batch_size cannot be '0'"),
        (["--set", "learning_rate=nan"], "learning_rate"),
        (["--set", "optimizer=adan"], "'adam'"),
        (["--set", "fold"], "KEY=VALUE"),
        (["--set", "length=3"], "cannot be halved"),
        (["--set", "chars_per_word=2"], "no model: a window of 5 does not fit"),
        (["--set", "devices=GPU:7"], "GPU:7"),
        (["--steps", "many"], "steps"),
        (["--labels", "one"], "two or more"),
        (["--train", "absent.jsonl"], "absent.jsonl"),
        (["--bogus"], "--bogus"),
    ],
)
def test_mistakes_are_named(words, cause, tmp_path):
    assert cause in diin("demo", "--run-dir", tmp_path, *words).refusal()


@pytest.mark.parametrize(
    ("name", "words", "ignored"),
    [
        ("gru-single", ["--set", "chars_per_word=9", "hidden_width=5"], ["chars_per_word"]),
        (
            "gru-single",
            ["--set", "share_cell=false", "difference_penalty=1"],
            ["share_cell", "difference_penalty"],
        ),
        ("demo", ["--set", "chars=false", "char_width=3", "rho=0.5"], ["char_width", "rho"]),
        ("demo", ["--set", "alphabet=full", "holdout=0.2"], ["alphabet", "holdout"]),
        ("diin-chars", ["--ignore-parses"], ["ignore_parses", "vectors"]),
        ("demo", ["--set", "chars_per_word=9", "difference_penalty=1"], []),
    ],
)
def test_a_setting_without_effect_gets_a_warning(name, words, ignored, toy):
    result = diin("prepare", name, *toy.files, *words)
    assert result.status == 0
    assert re.findall(r"warning: the setting (\w+) has no effect", result.err) == ignored


@pytest.mark.parametrize("name", ONE_OF_EACH_MODEL)
def test_a_networks_settings_default_to_its_constructors_arguments(name):
    plain = type(find(name).settings)()
    model_class = getattr(keras_models, plain.model)
    parameters = {
        key: parameter
        for kind in reversed(model_class.__mro__[: model_class.__mro__.index(keras.Model)])
        for key, parameter in inspect.signature(kind.__init__).parameters.items()
    }
    assert plain.network() == {key: parameters[key].default for key in plain.network()}
    assert not type(plain).__annotations__.keys() & Settings.model_fields.keys()
    assert plain.network().keys() <= narrow_model(name).get_config().keys()


@eagerly
def test_a_users_own_variant(toy, tmp_path):
    config = tmp_path / "mine.json"
    changes = {"dense_layers": 1, "keep_rate": 0.5}
    config.write_text(json.dumps({"name": "mine", "base": "gru-single", "changes": changes}))
    _, *flags = toy.command("gru-single", tmp_path / "run", 1, keep_rate=0.75)
    assert diin("train", "--config", config, *flags).status == 0
    record = json.loads((tmp_path / "run/run.json").read_text())
    assert (record["experiment"], record["base"]) == ("mine", "gru-single")
    assert (record["settings"]["dense_layers"], record["settings"]["keep_rate"]) == (1, 0.75)

    config.write_text(json.dumps({"name": "diin", "base": "gru-single", "changes": {}}))
    assert "must be new" in diin("train", "--config", config).refusal()
