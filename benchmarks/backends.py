"""Checks the models' logits and gradients under JAX, on a machine that needs no TensorFlow.

python -m benchmarks.backends record DIR             # where TensorFlow is
python -m benchmarks.backends check DIR [MODEL ...]  # where JAX is; needs only keras, jax and numpy

Both sides draw the weights from one seed, so the folder is small.
"""

import argparse
import json
import os
import sys
from pathlib import Path

import numpy as np


def _on_encoder(width, depth, **own):
    sizes = {"width": width, "depth": depth, "heads": 2, "inner_width": 4 * width}
    encoder = {"piece_count": 64, "max_positions": 512, **sizes, **own}
    return {"features": {"pieces": {"encoder": encoder}}}


_WORDS = {"word_count": 1000, "char_count": 50, "tag_count": 47}
_NARROW_DIIN = {"dense_blocks": 2, "layers_per_block": 2, "growth_rate": 3, "word_width": 8}
_BERT, _DEBERTA = {"segment_count": 2}, {"position_buckets": 8, "adapter_rank": 4}
MODELS = {  # the class, its arguments, and those that make it narrow
    "diin": ("DIIN", _WORDS | {"exact_match": True}, _NARROW_DIIN),
    "diin-chars": ("DIIN", {"length": 278, "alphabet_size": 53, "attention": False}, _NARROW_DIIN),
    "gru-double": ("GRUEncoders", {"word_count": 1000, "gru_layers": 2}, {"hidden_width": 8}),
    "cafe": ("CAFE", _WORDS, {"hidden_width": 8, "prediction_width": 8}),
    "diin-contextual": ("ContextualDIIN", _on_encoder(128, 3, **_BERT), _on_encoder(8, 1, **_BERT)),
    "first-token": ("FirstToken", _on_encoder(128, 3, **_DEBERTA), _on_encoder(8, 2, **_DEBERTA)),
}
PRECISIONS = {"float32": "highest", "tf32": "tensorfloat32"}  # and JAX's names for them
TOLERANCES = {"float32": 2e-4, "tf32": 5e-2}  # of a logit
_GRADIENT_TOLERANCE = 1e-2  # of the weights' gradient norms, relative to the whole norm
_PAIRS = 8


def _seeded_model(kind, arguments):
    import keras_models
    from keras_models.structure import weights_by_path

    model, random = getattr(keras_models, kind)(**arguments), np.random.default_rng(0)
    for path, weight in weights_by_path(model).items():
        inputs = np.prod(weight.shape[:-1]) if len(weight.shape) > 1 else 100
        spread = 0.4 if path.endswith("embeddings") else inputs**-0.5
        weight.assign(random.normal(path.endswith("scale"), spread, weight.shape))
    return model


def record(folder, narrow=False, gradients=True):
    import tensorflow as tf

    from benchmarks.samples import random_batch

    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    for name, (kind, arguments, narrowing) in MODELS.items():
        arguments = arguments | (narrowing if narrow else {})
        model = _seeded_model(kind, arguments)
        longest = model.length // 2
        batch = random_batch(model, random.integers(longest, size=(_PAIRS, 2)), random)
        inputs = {key: batch[key] for key in model.input_shapes}
        with tf.GradientTape() as tape:
            found = {"logits": model(inputs)}
            total = tf.reduce_sum(tf.sin(found["logits"]))
        if gradients:
            slopes = tape.gradient(total, model.trainable_weights)
            found["norms"] = [tf.norm(tf.convert_to_tensor(slope)) for slope in slopes]
        # The logits are those of all the padding; the inputs are cropped, so that JAX folds.
        cropped = {key: x[:, :longest] if x.ndim > 1 else x for key, x in inputs.items()}
        np.savez_compressed(folder / name, model=json.dumps([kind, arguments]), **found, **cropped)


def _differences(path):
    """For each check, its name, the difference from TensorFlow, and the most that is allowed."""
    import jax

    inputs = dict(np.load(path))
    model = _seeded_model(*json.loads(inputs.pop("model").item()))
    expected, norms = inputs.pop("logits"), inputs.pop("norms", None)
    weights = [weight.value for weight in model.trainable_variables]
    frozen = [weight.value for weight in model.non_trainable_variables]

    def logits(weights, inputs):
        return model.stateless_call(weights, frozen, inputs)[0]

    for precision in PRECISIONS if jax.default_backend() == "gpu" else ["float32"]:
        with jax.default_matmul_precision(PRECISIONS[precision]):
            error = np.abs(jax.jit(logits)(weights, inputs) - expected).max()
        yield f"{precision} logits", error, TOLERANCES[precision]
    if norms is not None:
        with jax.default_matmul_precision(PRECISIONS["float32"]):
            slopes = jax.jit(jax.grad(lambda *x: jax.numpy.sin(logits(*x)).sum()))(weights, inputs)
        error = np.linalg.norm([np.linalg.norm(slope) for slope in slopes] - norms)
        yield "gradient norms", error / np.linalg.norm(norms), _GRADIENT_TOLERANCE


def check(folder, names):
    os.environ["KERAS_BACKEND"] = "jax"
    import jax
    import keras

    print(f"{keras.backend.backend()} {jax.__version__} on {jax.devices()[0].device_kind}")
    failed = []
    for name in names:
        for what, error, allowed in _differences(folder / f"{name}.npz"):
            print(f"{name}: {what} within {error:.1e}", flush=True)
            failed += [] if error < allowed else [f"{name}'s {what}"]
    if failed:
        sys.exit(f"these differ too much: {', '.join(failed)}")


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["record", "check"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    arguments = parser.parse_args(argv)
    if arguments.action == "record":
        record(arguments.folder)
    else:
        check(arguments.folder, arguments.models)


if __name__ == "__main__":
    main()
