"""The fold changes no number: seeded comparisons with the literal version, in float64."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import literal
from benchmarks.samples import inputs_of, random_batch
from diin_tf.engine.gradients import batch_sums
from diin_tf.engine.micro_batches import MicroBatching, batch_logits
from keras_models import DIIN
from keras_models.layers import DenseNet, winograd
from keras_models.layers.folding import Axis
from tests.helpers import dense, randomise

WORDS = {
    **{"word_count": 9, "word_width": 3, "tag_count": 2, "exact_match": True},
    **{"char_count": 5, "chars_per_word": 6, "char_width": 2, "char_filters": 2},
}
LETTERS = {"alphabet_size": 4, "attention": False}


@pytest.mark.parametrize(
    ("length", "network", "batching", "batches"),
    [
        (37, WORDS | {"layers_per_block": 1}, {"size": 1, "parallel": 2}, 12),
        (101, WORDS | {"layers_per_block": 2, "fuse_gate": False}, {"size": 3, "round_to": 7}, 6),
        (9, WORDS | {"dense_blocks": 0}, {"size": 1}, 5),
        (63, LETTERS | {"layers_per_block": 1, "autoencoder": True}, {"size": 1}, 10),
    ],
)
def test_logits_and_gradients_are_the_literal_ones(length, network, batching, batches):
    assert_matches_literal(narrow_diin(length, network), batching, batches)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("length", "inputs", "size", "batches"), [(48, WORDS, 2, 6), (278, LETTERS, 1, 2)]
)
def test_the_papers_depth_has_the_literal_loss_and_gradients(length, inputs, size, batches):
    """The loss stands for the logits, whose graph would take half as long again to trace."""
    model = narrow_diin(length, inputs | {"layers_per_block": 8})
    assert_matches_literal(model, {"size": size}, batches, with_logits=False)


@pytest.mark.parametrize(("length", "depth"), [(48, 4), (21, 1)])
@pytest.mark.slow
def test_winograd_and_sorted_gradients_match_the_literal_model(length, depth, monkeypatch):
    monkeypatch.setattr(winograd, "_FEWEST_CHANNELS", 1)
    model = narrow_diin(length, LETTERS | {"layers_per_block": depth})
    model.densenet.sorted_gradients = True
    assert_matches_literal(model, {"size": 2}, batches=8, with_logits=depth == 1)


@pytest.mark.parametrize(
    ("width", "size", "allowed", "dtype", "convolutions"),
    [
        (80, None, True, "float32", 1),
        (79, None, True, "float32", 2),
        (80, 5, True, "float32", 2),
        (80, None, False, "float32", 2),
        (80, None, True, "mixed_bfloat16", 2),
    ],
)
def test_winograd_replaces_only_a_wide_dynamic_convolution(
    width, size, allowed, dtype, convolutions
):
    network = DenseNet(8, 1, 2, 40, 1.0, dtype=dtype)
    network.build((None, None, None, width))
    network.winograd = allowed
    traced = tf.function(lambda grid: network(grid), autograph=False)
    graph = traced.get_concrete_function(tf.TensorSpec((None, size, size, width))).graph
    assert sum(op.type == "Conv2D" for op in graph.get_operations()) == convolutions


def test_the_densenet_ignores_the_image_data_format():
    network = DenseNet(16, 2, 2, 3, 0.5)
    grid = np.random.default_rng(0).normal(size=(2, 5, 7, 6)).astype("float32")
    expected, before = network(grid), keras.config.image_data_format()
    keras.config.set_image_data_format("channels_first")
    try:
        np.testing.assert_array_equal(network(grid), expected)
    finally:
        keras.config.set_image_data_format(before)


def narrow_diin(length, network):
    narrow = {"highway_layers": 1, "growth_rate": 2, "scale_down_ratio": 0.5}
    return DIIN(length=length, keep_decay=1, dtype="float64", **narrow, **network)


def assert_matches_literal(model, batching, batches, with_logits=True):
    length = model.length
    batching = MicroBatching(inputs_of(model), **batching)
    random = np.random.default_rng(length)
    weights = [weight.value for weight in randomise(model, random).trainable_weights]
    options = {"reduce_retracing": True, "autograph": False}
    logits_of = tf.function(batch_logits(model, batching), **options)
    sums_of = tf.function(batch_sums(model, batching, 0), **options)

    edges = [0, 1, length - 3, length - 2, length - 1, length]
    for _ in range(batches):
        lengths = np.where(
            random.random((4, 2)) < 0.3,
            random.choice(edges, (4, 2)),
            random.integers(length // 2, size=(4, 2)),
        )
        batch = random_batch(model, lengths, random)
        inputs = {name: batch[name] for name in model.input_shapes}
        with tf.GradientTape() as tape:
            expected = literal.activations(model, batch)["logits"]
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(batch["label"], expected)
        sums = sums_of(batch, tf.constant(0), tf.constant([0, 0]))

        np.testing.assert_allclose(sums.cross_entropy, np.sum(losses), rtol=0, atol=1e-10)
        if with_logits:
            np.testing.assert_allclose(logits_of(inputs), expected, rtol=0, atol=1e-10)
        for ours, theirs, weight in zip(
            sums.gradients, tape.gradient(losses, weights), weights, strict=True
        ):
            np.testing.assert_allclose(
                dense(ours, weight), dense(theirs, weight), rtol=0, atol=1e-9
            )


@given(st.integers(8, 278), st.integers(0, 278), st.integers(1, 8))
def test_a_folded_axis_stays_within_its_bounds(full, length, depth):
    size = min(length + 1, full)
    # As in a traced graph, nothing is known of the size beforehand.
    axis = Axis(full, size, size - 1, most_missing=full - 1)
    for _ in range(3):
        for _ in range(depth):
            axis = axis.for_convolution()
        axis = axis.for_pooling()
        assert (axis.full - axis.size) % 2 == 0
        axis = axis.pooled()
        assert 0 <= axis.full - axis.size <= axis.most_missing
        assert axis.size == axis.full or 0 <= axis.mid < axis.size
