import os
import subprocess
import sys
from itertools import combinations

import keras
import numpy as np
import pytest
import tensorflow as tf

from benchmarks.paths import ROOT
from benchmarks.samples import random_batch
from keras_models import DIIN, layers
from tests.helpers import randomise

RANDOM = np.random.default_rng(0)
TOKENS, OTHER = RANDOM.normal(size=(2, 3, 5, 6)).astype("float32")
LENGTHS = np.array([5, 2, 0], "int32")


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=-1, keepdims=True)


@pytest.mark.parametrize(
    ("layer", "inputs", "shape"),
    [
        (layers.Highway(), [TOKENS], (3, 5, 6)),
        (layers.SelfAttention(full_length=9), [TOKENS, LENGTHS], (3, 5, 6)),
        (layers.FuseGate(keep_rate=0.5), [TOKENS, OTHER], (3, 5, 6)),
        (layers.CharCNN(filters=4, kernel_size=2), [TOKENS], (3, 4)),
        (layers.DenseNet(16, 2, 2, 3, 0.5), [TOKENS[:, None] * OTHER[:, :, None]], (3, 4, 4, 5)),
        (layers.DenseNet(None, 1, 1, 3, 0.5), [TOKENS[:, None] * OTHER[:, :, None]], (3, 2, 2, 3)),
        (layers.DecayingDropout(0.7, 0.5, 10), [TOKENS], (3, 5, 6)),
        (layers.FactorizationMachine(factors=2), [TOKENS], (3, 5, 1)),
        (layers.SoftAlignment(), [TOKENS, LENGTHS], (3, 5, 6)),
        (layers.FastGRU(4, reset_after=False), [TOKENS], (3, 4)),
        (layers.FastTimeDistributed(keras.layers.Dense(2)), [TOKENS], (3, 5, 2)),
    ],
    ids=lambda value: type(value).__name__ if isinstance(value, keras.Layer) else "",
)
def test_shape_config_and_saving(layer, inputs, shape, tmp_path):
    symbolic = [keras.Input(array.shape[1:], dtype=array.dtype.name) for array in inputs]
    model = randomise(keras.Model(symbolic, layer(*symbolic)), RANDOM)
    assert model.output_shape[1:] == shape[1:]
    assert model(inputs).shape == shape
    assert np.isfinite(model(inputs, training=True)).all()
    assert type(layer).from_config(layer.get_config()).get_config() == layer.get_config()
    model.save(tmp_path / "layer.keras")
    loaded = keras.models.load_model(tmp_path / "layer.keras")
    np.testing.assert_array_equal(loaded(inputs), model(inputs))


def test_dropout_decays_with_the_step_and_keeps_the_mean():
    layer, ones = layers.DecayingDropout(1.0, 0.5, 100), np.ones(100_000, "float32")

    def dropped(step, seed):
        noise = layers.Noise(step, keras.ops.convert_to_tensor([seed, 0]))
        return [layer(ones, training=True, noise=noise).numpy() for _ in range(2)]

    first, second = dropped(150, 1)
    assert np.mean(first > 0) == pytest.approx(0.5**1.5, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert (first != second).any()
    assert (first == dropped(150, 1)[0]).all()
    assert (first != dropped(150, 2)[0]).any()
    assert (layer(ones) == ones).numpy().all()


def test_dropout_on_its_own_counts_its_calls():
    layer = layers.DecayingDropout(1.0, 0.5, 1, seed=0)
    kept = [np.mean(layer(np.ones(50_000, "float32"), training=True) > 0) for _ in range(3)]
    assert kept == pytest.approx([1, 0.5, 0.25], abs=0.01)


def test_a_model_trains_under_keras_fit():
    model = DIIN(length=8, word_count=9, word_width=8, dense_blocks=1, layers_per_block=1)
    batch = random_batch(model, RANDOM.integers(9, size=(16, 2)), RANDOM)
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    labels = batch.pop("label")
    losses = model.fit(batch, labels, epochs=10, verbose=0).history["loss"]
    assert losses[-1] < losses[0]


def test_the_factorization_machine_is_the_double_sum():
    layer, x = layers.FactorizationMachine(3, dtype="float64"), RANDOM.normal(size=(4, 7))
    layer(x)
    w, b, v = randomise(layer, RANDOM).get_weights()
    pairs = sum(v[i] @ v[j] * x[:, i] * x[:, j] for i, j in combinations(range(7), 2))
    np.testing.assert_allclose(layer(x)[:, 0], b + x @ w[:, 0] + pairs, atol=1e-12)


def test_alignment_averages_the_other_sentences_real_tokens():
    layer, other_lengths = layers.SoftAlignment(), np.array([3, 5, 1], "int32")
    to_a, to_b = layer(TOKENS, LENGTHS, OTHER, other_lengths)
    kernel, bias = layer.get_weights()
    for pair in range(2):
        a, b = TOKENS[pair, : LENGTHS[pair]], OTHER[pair, : other_lengths[pair]]
        scores = np.maximum(a @ kernel + bias, 0) @ np.maximum(b @ kernel + bias, 0).T
        np.testing.assert_allclose(to_a[pair, : len(a)], softmax(scores) @ b, atol=1e-5)
        np.testing.assert_allclose(to_b[pair, : len(b)], softmax(scores.T) @ a, atol=1e-5)
    assert not to_b[2].numpy().any()


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"return_sequences": True, "use_bias": False},
        {"return_sequences": True, "zero_output_for_mask": True},
        {"go_backwards": True},
        {"activation": "softsign"},
        {"reset_after": True, "activation": "relu"},
    ],
)
def test_the_fast_gru_is_a_drop_in(options, masked):
    options = {"reset_after": False, "return_state": True} | options
    stock, fast = keras.layers.GRU(4, **options), layers.FastGRU(4, **options)
    mask = np.array([[1, 1, 0, 1, 0], [0, 1, 1, 1, 1], [0] * 5], bool) if masked else None
    arguments = {"mask": mask, "initial_state": keras.ops.array(OTHER[:, 0, :4])}
    for layer in (stock, fast):
        layer.build(TOKENS.shape)
    fast.set_weights(randomise(stock, RANDOM).get_weights())

    def outputs_and_gradients(layer):
        inputs = [tf.constant(TOKENS), arguments["initial_state"]]
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            outputs = layer(inputs[0], **arguments)
            loss = sum(tf.reduce_sum(tf.sin(output)) for output in outputs)
        return [*outputs, *tape.gradient(loss, [*inputs, *layer.trainable_weights])]

    for ours, theirs in zip(*map(outputs_and_gradients, (fast, stock)), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.slow
def test_jax_gives_the_same_logits_without_tensorflow(tmp_path):
    from benchmarks import backends

    backends.record(tmp_path, narrow=True, gradients=False)
    script = (
        "import sys; sys.modules['tensorflow'] = None; from benchmarks import backends;"
        f"backends.main(['check', {str(tmp_path)!r}])"
    )
    quick = os.environ | {"JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=ROOT, env=quick, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "jax" in done.stdout
    assert all(family in done.stdout for family in backends.MODELS)


def test_fast_time_distributed_passes_a_mask_on_as_keras_does():
    x = RANDOM.normal(size=(2, 3, 4, 5)).astype("float32")
    mask = keras.ops.array(np.arange(4) < RANDOM.integers(1, 4, size=(2, 3, 1)))
    inner = keras.layers.GRU(2)
    stock, fast = keras.layers.TimeDistributed(inner), layers.FastTimeDistributed(inner)
    np.testing.assert_allclose(fast(x, mask=mask), stock(x, mask=mask), atol=1e-6)
    assert not np.allclose(fast(x, mask=mask), fast(x), atol=1e-3)
