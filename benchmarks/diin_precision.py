"""`python -m benchmarks.diin_precision`: DIIN's prediction in each runtime and precision.

The baseline is the literal graph under oneDNN. All take turns on the same MultiNLI pairs.
"""

import argparse
import os
import tempfile
from multiprocessing import get_context
from multiprocessing.managers import BaseManager
from pathlib import Path

from tabulate import tabulate

from benchmarks.contenders import Baseline, Contender, Ours
from benchmarks.measuring import in_process, use_shared_data
from benchmarks.paths import corpus_file
from benchmarks.speed import compared
from diin_tf.engine.process import start_tensorflow


class OnOneDNN(Ours):
    def __init__(self, flags, precision):
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
        super().__init__([*flags, f"precision={precision}"])


class Onnx(Contender):
    def __init__(self, flags, int8):
        start_tensorflow()
        super().__init__(flags)
        from diin_tf.export.onnx.converting import converted
        from diin_tf.export.onnx.running import Runner
        from diin_tf.export.onnx.sessions import open_session

        featuriser = self._data.featuriser
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            converted(self._model, featuriser, 1.0).write_model(path, int8)
            session = open_session(path)
        self._predict = Runner(session, featuriser, self._settings.cpu_group_size, int8).logits


class Process(BaseManager):
    pass


for kind in (Baseline, Ours, OnOneDNN, Onnx):
    Process.register(kind.__name__, kind)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    use_shared_data()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    pairs = str(corpus_file("multinli", "dev_matched"))
    flags = ["diin", "--train", pairs, "--vectors", "none", "--set", "seed=0"]
    in_process("diin_tf", "prepare", *flags)

    def started(kind, *arguments):
        processes.append(process := Process(ctx=get_context("spawn")))
        process.start()
        side = getattr(process, kind)(flags, *arguments)
        side.prediction_rate(1)
        return side

    processes = []
    baseline = started("Baseline", "literal_diin", "1")
    sides = {
        "TensorFlow, float32": started("Ours"),
        "TensorFlow with oneDNN, bfloat16": started("OnOneDNN", "bfloat16"),
        "ONNX Runtime, float32": started("Onnx", False),
        "ONNX Runtime, int8": started("Onnx", True),
    }
    rates = {title: [] for title in sides}
    for _ in range(rounds):
        literal = baseline.prediction_rate(1)
        for title, side in sides.items():
            rates[title].append((side.prediction_rate(4), literal))
    rows = [(title, compared(own)) for title, own in rates.items()]
    print(tabulate(rows, ["", "Pairs a second: ours / the literal graph"], "github"))


if __name__ == "__main__":
    main()
