"""Checks the models' logits under JAX, on a machine that needs no TensorFlow.

python -m benchmarks.backends record DIR    # where TensorFlow is: models, inputs and logits
python -m benchmarks.backends check DIR     # where JAX is; needs only keras, jax and numpy
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np

_WORDS = {"word_count": 1000, "char_count": 50, "tag_count": 47}
_NARROW_DIIN = {"dense_blocks": 2, "layers_per_block": 2, "growth_rate": 3, "word_width": 8}
MODELS = {  # the class, its arguments, and those that make it narrow
    "diin": ("DIIN", _WORDS | {"exact_match": True}, _NARROW_DIIN),
    "diin-chars": ("DIIN", {"length": 278, "alphabet_size": 53, "attention": False}, _NARROW_DIIN),
    "gru-double": ("GRUEncoders", {"word_count": 1000, "gru_layers": 2}, {"hidden_width": 8}),
    "cafe": ("CAFE", _WORDS, {"hidden_width": 8, "prediction_width": 8}),
}
PRECISIONS = {"float32": "highest", "tf32": "tensorfloat32"}  # and JAX's names for them
TOLERANCES = {"float32": 2e-4, "tf32": 5e-2}  # of a logit
_PAIRS = 8


def record(folder, narrow=False):
    import keras_models
    from benchmarks.samples import random_batch

    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    for name, (kind, arguments, narrowing) in MODELS.items():
        model = getattr(keras_models, kind)(**arguments, **(narrowing if narrow else {}))
        longest = model.length // 2
        batch = random_batch(model, random.integers(longest, size=(_PAIRS, 2)), random)
        inputs = {key: batch[key] for key in model.input_shapes}
        # The logits are those of all the padding; the inputs are cropped, so that JAX folds.
        cropped = {key: x[:, :longest] if x.ndim > 1 else x for key, x in inputs.items()}
        np.savez(folder / f"{name}.npz", logits=model(inputs), **cropped)
        model.save(folder / f"{name}.keras")


def check(folder):
    os.environ["KERAS_BACKEND"] = "jax"
    import jax
    import keras

    import keras_models  # noqa: F401 (registers the classes)

    print(f"{keras.backend.backend()} on {jax.devices()[0].device_kind}")
    failed = []
    for name in MODELS:
        model = keras.saving.load_model(folder / f"{name}.keras")
        inputs = dict(np.load(folder / f"{name}.npz"))
        expected = inputs.pop("logits")
        for precision in PRECISIONS if jax.default_backend() == "gpu" else ["float32"]:
            with jax.default_matmul_precision(PRECISIONS[precision]):
                # Keras would run a model with an LSTM operation by operation.
                error = np.abs(jax.jit(model.__call__)(inputs) - expected).max()
            print(f"{name}, {precision}: logits within {error:.1e}")
            failed += [] if error < TOLERANCES[precision] else [f"{name} in {precision}"]
    if failed:
        sys.exit(f"the logits differ too much: {', '.join(failed)}")


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["record", "check"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args(argv)
    (record if arguments.action == "record" else check)(arguments.folder)


if __name__ == "__main__":
    main()
