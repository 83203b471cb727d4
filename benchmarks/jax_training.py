"""Times `diin`'s training step under JAX, for a GPU machine on which TensorFlow is not installed.

python -m benchmarks.jax_training record DIR    # where TensorFlow and the shared data are
python -m benchmarks.jax_training time DIR --group-size 35 --precision tf32

The step is the product's model, compiled by XLA for each shape of micro-batch that real MultiNLI
batches have, with dropout, clipping and Adadelta. It leaves out the penalties, and its word table
has 1,000 rows.
"""

import argparse
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.backends import MODELS, PRECISIONS

_GROUP_SIZES = (10, 14, 18, 24, 35, 70)
_MULTINLI_PAIRS = 392_702


def record(folder):
    from benchmarks.gpu_step import micro_batch_shapes
    from diin_tf.experiments import find

    settings = find("diin").settings
    shapes = {n: micro_batch_shapes(settings.changed({"group_size": n})) for n in _GROUP_SIZES}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "shapes.json").write_text(json.dumps(shapes))


def _micro_batch(model, pairs, *rows):
    random = np.random.default_rng(0)
    batch = {}
    for side, count in zip(("premise", "hypothesis"), rows, strict=True):
        batch[f"{side}_length"] = random.integers(count, size=pairs, dtype="int32")
        for name, rest in model.features:
            batch[f"{side}_{name}"] = random.integers(2, size=(pairs, count, *rest), dtype="int32")
    return batch, random.integers(model.classes, size=pairs, dtype="int32")


def time_steps(steps, precision):
    os.environ["KERAS_BACKEND"] = "jax"
    import jax
    import keras

    from keras_models import DIIN
    from keras_models.layers import Noise

    jax.config.update("jax_default_matmul_precision", PRECISIONS[precision])
    model = DIIN(**MODELS["diin"][1])
    optimizer = keras.optimizers.Adadelta(0.5, 0.95, 1e-8, global_clipnorm=1.0)
    optimizer.build(model.trainable_variables)
    weights, frozen, state = (
        [variable.value for variable in variables]
        for variables in (
            model.trainable_variables,
            model.non_trainable_variables,
            optimizer.variables,
        )
    )

    def loss(weights, batch, labels, seed):
        noise = Noise(50_000, seed)
        logits, _ = model.stateless_call(weights, frozen, batch, training=True, noise=noise)
        return keras.losses.sparse_categorical_crossentropy(labels, logits, True).sum() / 70

    @jax.jit
    def add_gradients(totals, weights, *inputs):
        return jax.tree.map(jax.numpy.add, totals, jax.grad(loss)(weights, *inputs))

    apply, seed = jax.jit(optimizer.stateless_apply), np.zeros(2, "uint32")
    zeros = jax.tree.map(jax.numpy.zeros_like, weights)
    batches = {tuple(shape): _micro_batch(model, *shape) for step in steps for shape in step}
    started = time.perf_counter()
    lowered = [add_gradients.lower(zeros, weights, *batch, seed) for batch in batches.values()]
    with ThreadPoolExecutor() as pool:
        compiled = dict(zip(batches, pool.map(lambda f: f.compile(), lowered), strict=True))
    compiling = time.perf_counter() - started

    for _ in range(2):  # the first pass warms up
        started = time.perf_counter()
        for step in steps:
            totals = zeros
            for shape in map(tuple, step):
                totals = compiled[shape](totals, weights, *batches[shape], seed)
            # The product's loop waits for each step's loss, too.
            weights, state = jax.block_until_ready(apply(state, totals, weights))
        rate = sum(shape[0] for step in steps for shape in step) / (time.perf_counter() - started)
    device = jax.devices()[0]
    peak = (device.memory_stats() or {}).get("peak_bytes_in_use", np.nan) / 1e9
    print(
        f"{device.device_kind}, {precision}, {len(steps[0])} micro-batches: {rate:,.0f} pairs/s,"
        f" {_MULTINLI_PAIRS / rate:.0f} s for an epoch, {peak:.1f} GB;"
        f" {len(batches)} shapes compiled in {compiling:.0f} s"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["record", "time"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--group-size", type=int, choices=_GROUP_SIZES, default=35)
    parser.add_argument("--precision", choices=PRECISIONS, default="float32")
    arguments = parser.parse_args()
    if arguments.action == "record":
        return record(arguments.folder)
    shapes = json.loads((arguments.folder / "shapes.json").read_text())
    time_steps(shapes[str(arguments.group_size)], arguments.precision)


if __name__ == "__main__":
    main()
