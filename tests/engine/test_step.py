"""The training step, where the recorded numbers cannot show it: other batches, groups, devices."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from benchmarks import literal
from benchmarks.samples import random_batch
from diin_tf.engine import optimizers, schedules
from diin_tf.engine.devices import Cluster
from diin_tf.engine.micro_batches import MicroBatching
from diin_tf.engine.step import TrainingStep
from diin_tf.errors import UserError
from diin_tf.experiments import find
from keras_models import DIIN
from tests.helpers import batching_for, randomise

SETTINGS = find("diin").settings.changed({"length": 16, "l2": 0.01, "l2_full_step": None})


def small_diin(dtype="float64"):
    keras.utils.set_random_seed(0)
    network = {"dense_blocks": 1, "layers_per_block": 2, "growth_rate": 2, "keep_decay": 1.0}
    network |= {"highway_layers": 1}
    model = DIIN(length=16, word_count=300, word_width=7, dtype=dtype, **network)
    return randomise(model, np.random.default_rng(0))


def batches(model):
    """The second has fewer pairs than there are replicas."""
    random = np.random.default_rng(1)
    return [random_batch(model, random.integers(17, size=(n, 2)), random) for n in (7, 1, 5, 6)]


def trained(cluster=None, dtype="float64", **changes):
    cluster = cluster or Cluster()
    with cluster.strategy.scope():
        model = small_diin(dtype)
    model.set_weights(small_diin().get_weights())
    settings = SETTINGS.changed(changes)
    step = TrainingStep(model, settings, cluster, batching_for(model, settings))
    for number, batch in enumerate(batches(model)):
        rows = cluster.own_shares(np.arange(len(batch["label"])))
        step([{name: array[share] for name, array in batch.items()} for share in rows], number)
    return np.concatenate([weight.ravel() for weight in model.get_weights()])


@pytest.fixture(scope="module")
def textbook():
    """Adadelta in NumPy on the literal version, moving only the table rows of each batch."""
    model = small_diin()
    weights = [weight.value for weight in model.trainable_weights]
    state = [np.zeros((2, *weight.shape)) for weight in weights]
    for batch in batches(model):
        with tf.GradientTape() as tape:
            loss = literal.summed_cross_entropy(model, batch) / len(batch["label"])
            loss += 0.01 * sum(tf.nn.l2_loss(w) for w in weights if "kernel" in w.name)
            loss += 1e-3 * sum(tf.nn.l2_loss(p.value - h.value) for p, h in model.tied_kernels)
        gradients = [tf.convert_to_tensor(g).numpy() for g in tape.gradient(loss, weights)]
        norm = np.sqrt(sum(np.sum(g**2) for g in gradients))
        words = np.unique([batch["premise_words"], batch["hypothesis_words"]])
        for weight, g, (a, d) in zip(weights, gradients, state, strict=True):
            rows = words if weight is model.word_table.embeddings.value else slice(None)
            g, value = g[rows] / max(norm, 1), weight.numpy()
            a[rows] = 0.95 * a[rows] + 0.05 * g**2
            u = g * np.sqrt(d[rows] + 1e-8) / np.sqrt(a[rows] + 1e-8)
            d[rows] = 0.95 * d[rows] + 0.05 * u**2
            value[rows] -= 0.5 * u
            weight.assign(value)
    return np.concatenate([weight.ravel() for weight in model.get_weights()])


@pytest.mark.parametrize(
    "changes", [{"group_size": 2}, {"tuned_for": "gpu", "xla_on_gpu": False}], ids=str
)
def test_differing_batches_give_the_textbook_update(textbook, changes):
    np.testing.assert_allclose(trained(**changes), textbook, rtol=0, atol=1e-10)


def test_two_devices_give_the_same_update(textbook):
    cluster = Cluster.find()
    assert cluster.describe() == "CPU:0, CPU:1"
    np.testing.assert_allclose(trained(cluster), textbook, rtol=0, atol=1e-10)


def test_devices_may_be_spelled_in_any_of_tensorflows_ways():
    for name in ("CPU:0", "cpu:0", "/cpu:0", "/device:CPU:0", "CPU"):
        cluster = Cluster.find([name])
        assert (cluster.describe(), cluster.is_distributed) == ("CPU:0", False)
    assert Cluster.find(["cpu:1"]).describe() == "CPU:1"
    for wrong in (["CPU:0", "cpu:0"], ["CPU:2"], [""], ["a:b:c"]):
        with pytest.raises(UserError, match="this machine has CPU:0, CPU:1"):
            Cluster.find(wrong)


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({"tuned_for": "gpu", "round_to": 16, "dtype": "float32"}, 0.01),
        ({"dtype": "mixed_bfloat16"}, 0.5),
    ],
    ids=["xla", "bfloat16"],
)
@pytest.mark.slow
def test_xla_and_bfloat16_stay_close(textbook, options, tolerance):
    start = np.concatenate([weight.ravel() for weight in small_diin().get_weights()])
    error = np.linalg.norm(trained(**options) - textbook) / np.linalg.norm(textbook - start)
    assert error < tolerance


def test_a_gpu_gets_few_large_groups_and_few_shapes():
    settings = find("diin").settings
    on_cpu, on_gpu = (MicroBatching.choose({}, settings, on_gpu) for on_gpu in (False, True))
    assert on_gpu.size >= settings.batch_size / 2 > on_cpu.size
    assert settings.length / on_gpu.round_to == 4
    assert on_gpu.xla and not on_cpu.xla
    assert MicroBatching.for_prediction({}, settings, on_gpu=True).size > 4 * settings.batch_size
    assert MicroBatching.for_prediction({}, settings, on_gpu=False) == on_cpu


def test_adam_is_kerass():
    random = np.random.default_rng(0)
    ours, theirs = tf.Variable(np.ones(5, "float32")), keras.Variable(np.ones(5, "float32"))
    state, stock = [tf.Variable(tf.zeros(5)) for _ in range(2)], keras.optimizers.Adam(0.1)
    for step in range(1, 5):
        gradient = tf.constant(random.normal(size=5), tf.float32)
        constants = optimizers.Constants(0, stock.epsilon, step)
        optimizers.update(ours, gradient, state, optimizers.RULES["adam"], 0.1, constants)
        stock.apply([gradient], [theirs])
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-5)


def test_schedules():
    settings = find("diin").settings
    assert schedules.l2_coefficient(settings, 50_000) == pytest.approx(4.5e-5)
    assert schedules.l2_coefficient(settings, 0) == pytest.approx(9e-5 / (1 + np.exp(8)))
    assert schedules.learning_rate(settings, 10**6, use_sgd=False) == 0.5
    assert schedules.learning_rate(settings, 10**6, use_sgd=True) == 3e-4
    ramp = settings.changed({"warmup_steps": 9, "anneal_steps": 100})
    rates = [schedules.learning_rate(ramp, step, False) for step in (0, 50, 500)]
    assert rates == pytest.approx([0.05, 0.25, 0.01])
