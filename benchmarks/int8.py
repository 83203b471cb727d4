"""`python -m benchmarks.int8 MODEL`: what rounding to int8 changes, on SNLI's dev pairs."""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np

import diin_tf
from benchmarks.measuring import use_shared_data
from benchmarks.ready_models import labelled
from diin_tf.backends.opening import needs_tensorflow
from diin_tf.engine.process import start_tensorflow

_ALONE = 100


def probabilities(model, pairs):
    return np.array([list(result["probabilities"].values()) for result in model.predict(pairs)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--pairs", type=int, default=2000)
    arguments = parser.parse_args()
    use_shared_data()
    if needs_tensorflow(arguments.model):
        start_tensorflow()
    model, rows = diin_tf.load(arguments.model), labelled("snli", "dev")
    random.Random(0).shuffle(rows)
    pairs, gold = zip(*((row[:2], row[2]) for row in rows[: arguments.pairs]), strict=True)
    labels = []
    for int8 in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            model.export(folder, "onnx", int8)
            export, size = diin_tf.load(folder), Path(folder, "model.onnx").stat().st_size
            together = probabilities(export, pairs)
            alone = np.concatenate([probabilities(export, [pair]) for pair in pairs[:_ALONE]])
        labels.append(together.argmax(axis=1))
        print(
            f"{'int8' if int8 else 'float32'}: {size / 1e6:.0f} MB,"
            f" accuracy {np.mean(labels[-1] == gold):.2%};"
            f" alone, a probability differs by up to {np.abs(alone - together[:_ALONE]).max():.1g}"
        )
    print(f"The same label on {np.mean(labels[0] == labels[1]):.2%} of {len(pairs):,} pairs")


if __name__ == "__main__":
    main()
