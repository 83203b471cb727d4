"""BERT and DeBERTa-v3 against `transformers`, and how their checkpoints are found."""

import json

import numpy as np
import pytest
import tensorflow as tf

from benchmarks.tiny_encoders import CONFIGS, write_encoder
from diin_data.reading.pairs import Pair
from diin_tf import UserError
from diin_tf.engine.fusing import fused
from diin_tf.experiments import find
from diin_tf.runs.models import build_model
from keras_models.embedders.pieces import sides_of
from keras_models.structure import weights_by_path

# The first is longer than the tiny DeBERTa's last bucket.
TEXTS = [
    ("The man quickly walks to town.", "A dog is not sleeping."),
    ("A dog sleeps.", "The dog"),
    ("", "Ω"),
]
PAIRS = [Pair.of_text(*texts) for texts in TEXTS]


def built(experiment, folder, **changes):
    changes = {"encoder_name": str(folder), "length": 32, "precision": "float32"} | changes
    settings = find(experiment).settings.changed(changes)
    featuriser = settings.featuriser()
    arrays = featuriser(PAIRS)
    inputs = {name: tf.constant(arrays[name]) for name in featuriser.inputs}
    return build_model(settings, featuriser, 0), inputs


@pytest.mark.parametrize("kind", CONFIGS)
def test_the_encoder_and_its_head_give_what_transformers_gives(kind, tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder = write_encoder(tmp_path, kind)
    theirs, report = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, output_loading_info=True
    )
    assert not any(report.values())
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), pad_token="[PAD]"
    )
    encoded = tokenizer(TEXTS, padding=True, return_token_type_ids=True, return_tensors="pt")
    with torch.no_grad():
        expected = theirs(**encoded, output_hidden_states=True)

    model, inputs = built("first-token", folder)
    logits = expected.logits.numpy()[:, [1, 2, 0]]
    np.testing.assert_allclose(model(inputs), logits, atol=2e-5)
    arrays = (encoded[name].numpy() for name in ("input_ids", "token_type_ids", "attention_mask"))
    np.testing.assert_allclose(model(sides_of(*arrays)), logits, atol=2e-5)

    model, inputs = built("diin-contextual", folder)
    premise, hypothesis = model.sentences(inputs)
    for row, vectors in enumerate(expected.hidden_states[-1].numpy()):
        sides = [side["vectors"][row, : side["length"][row]] for side in (premise, hypothesis)]
        real = vectors[: encoded["attention_mask"][row].sum()]
        np.testing.assert_allclose(np.concatenate(sides), real, atol=2e-5)


def test_an_adapter_has_the_logits_and_the_gradients_of_its_merged_kernels(tmp_path):
    folder = write_encoder(tmp_path, "deberta")
    whole, inputs = built("first-token", folder)
    adapted, _ = built("first-token", folder, adapter_rank=2)
    np.testing.assert_allclose(adapted(inputs), whole(inputs), atol=1e-6)
    weights, random = weights_by_path(adapted), np.random.default_rng(0)
    for path in (path for path in weights if path.endswith("/up")):
        weights[path].assign(random.normal(0, 0.3, weights[path].shape))
    arrays = {path: weight.numpy() for path, weight in weights.items()}
    for layer in (path.removesuffix("/up") for path in weights if path.endswith("/up")):
        arrays[f"{layer}/kernel"] += arrays[f"{layer}/down"] @ arrays[f"{layer}/up"]
    whole.start_from(arrays)
    adapted.choose_embedder_kernels(on_gpu=False, xla=False, fuse=fused)

    def slopes(model):
        trained = {path: w.value for path, w in weights_by_path(model).items() if w.trainable}
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(model(inputs) ** 2)
        return loss, tape.gradient(loss, trained)

    (loss, ours), (expected_loss, of_kernels) = slopes(adapted), slopes(whole)
    np.testing.assert_allclose(loss, expected_loss, rtol=1e-5)
    layers = [path.removesuffix("/up") for path in ours if path.endswith("/up")]
    assert len(layers) == 12 and len(ours) == 2 * 12 + 4
    for layer in layers:
        slope = of_kernels[f"{layer}/kernel"].numpy()
        down, up = (weights[f"{layer}/{name}"].numpy() for name in ("down", "up"))
        np.testing.assert_allclose(ours[f"{layer}/down"], slope @ up.T, atol=1e-4)
        np.testing.assert_allclose(ours[f"{layer}/up"], down.T @ slope, atol=1e-4)


@pytest.mark.parametrize(
    "kind, key, value",
    [
        ("bert", "model_type", "roberta"),
        ("bert", "hidden_act", "relu"),
        ("bert", "position_embedding_type", "relative_key"),
        ("deberta", "conv_kernel_size", 3),
        ("deberta", "share_att_key", False),
        ("deberta", "position_buckets", -1),
        ("deberta", "embedding_size", 4),
    ],
)
def test_a_config_that_asks_for_something_else_is_refused_by_name(kind, key, value, tmp_path):
    write_encoder(tmp_path, kind)
    (tmp_path / "config.json").write_text(json.dumps(CONFIGS[kind] | {key: value}))
    with pytest.raises(UserError, match=f"{key}={value!r}"):
        built("first-token", tmp_path)


def test_a_long_side_keeps_its_markers_and_a_typed_marker_is_text(tmp_path):
    changes = {"encoder_name": str(write_encoder(tmp_path, "bert")), "length": 6}
    featuriser = find("first-token").settings.changed(changes).featuriser()
    fitting, long = Pair.of_text("a a a a", "[SEP]"), Pair.of_text("a a a a a", "dog")
    assert featuriser([fitting, long])["cropped"].tolist() == [0, 1]
    assert featuriser.positions(long)["premise"] == ["[CLS]", *"aaaa", "[SEP]"]
    assert featuriser.positions(fitting)["hypothesis"] == ["[", "s", "##e", "##p", "]", "[SEP]"]
