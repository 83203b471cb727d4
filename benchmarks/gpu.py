"""`python -m benchmarks.gpu`: checks the main models on this machine's GPUs. Needs no corpus.

In float32 and in TF32, it trains each briefly on all GPUs, compares the GPU's logits with the
CPU's, and loads the export in a process that sees no GPU. Without --narrow, the contextual models
download their encoders.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.backends import TOLERANCES
from benchmarks.samples import narrow
from diin_data.reading.pair_file import PairFile
from diin_data.synthetic import synthetic_file
from diin_tf.engine.process import start_tensorflow, using_tf32

FAMILIES = ["diin", "diin-chars", "gru-single", "cafe", "esim", "diin-contextual", "ready-large"]
_PAIRS = 32


def command(*words):
    from diin_tf.cli import main

    with redirect_stdout(sys.stderr):
        if main([str(word) for word in words]):
            sys.exit(f"diin {words[0]} failed")


def check(name, precision, folder, arguments):
    import tensorflow as tf

    import diin_tf
    from diin_tf.engine.devices import Cluster
    from diin_tf.engine.micro_batches import MicroBatching, batch_logits
    from diin_tf.runs.folder import RunFolder

    run, export = folder / f"{name}-{precision}", folder / f"{name}-{precision}-export"
    cluster, gpus = Cluster.find(), [d.name for d in tf.config.list_logical_devices("GPU")]
    for gpu in gpus:
        tf.config.experimental.reset_memory_stats(gpu)
    # Without tags and matches, nothing needs NLTK's data.
    sets = ["corpus=synthetic", "vectors=none", "missing_vectors=random", "drop_unknown=false"]
    sets += ["tags=false", "exact_match=false", "log_every=10", "tuned_for=gpu"]
    sets += [*(narrow(name) if arguments.narrow else []), "devices=none"]
    sets += [f"tf32={precision == 'tf32'}", *arguments.set]
    command("train", name, "--run-dir", run, "--data-dir", folder, "--steps", 30, "--set", *sets)
    speed = [line["pairs_per_second"] for line in RunFolder(run).metrics() if "loss" in line][-1]
    peaks = [tf.config.experimental.get_memory_info(gpu)["peak"] for gpu in gpus]

    dev = synthetic_file("dev", folder)
    pairs, logits = list(PairFile(dev))[:_PAIRS], []
    for device, tuned_for in (("CPU:0", "cpu"), (cluster.devices[-1], "gpu")):
        with tf.device(device), using_tf32(precision == "tf32"):
            predictor = diin_tf.load(run)
            settings = RunFolder(run).settings.changed({"tuned_for": tuned_for})
            batching = MicroBatching.choose(predictor.featuriser.inputs, settings, on_gpu=False)
            predictor.network.choose_kernels("GPU" in device, batching.xla)  # as in training
            predictor.network.choose_embedder_kernels("GPU" in device, batching.xla)
            classify = tf.function(batch_logits(predictor.network, batching), autograph=False)
            logits.append(classify(batching.convert(predictor.featuriser(pairs))))

    command("export", run, export)
    predict = [sys.executable, "-m", "diin_tf", "predict", export, dev.path]
    out = subprocess.check_output(predict, env=os.environ | {"CUDA_VISIBLE_DEVICES": "-1"})
    served = [list(json.loads(line)["probabilities"].values()) for line in out.splitlines()]
    expected = tf.nn.softmax(logits[0] / RunFolder(run).record.temperature).numpy()
    return {
        "model": name,
        "precision": precision,
        "devices": cluster.describe(),
        "pairs/s": round(speed),
        "GPU GB": max(peaks) / 1e9 if peaks else None,
        "host GB so far": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        "logits error": np.abs(logits[0] - logits[1]).max(),
        "export error": np.abs(served[:_PAIRS] - expected).max(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=FAMILIES, metavar="NAME")
    parser.add_argument("--logical-cpus", type=int, help="try it without a GPU, on so many devices")
    parser.add_argument("--narrow", action="store_true", help="narrow models")
    parser.add_argument(
        "--set", nargs="+", default=[], metavar="KEY=VALUE", help="such as xla=true"
    )
    arguments = parser.parse_args()
    start_tensorflow()
    import tensorflow as tf

    if arguments.logical_cpus:
        parts = [tf.config.LogicalDeviceConfiguration()] * arguments.logical_cpus
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], parts)
    elif not tf.config.list_physical_devices("GPU"):
        sys.exit("TensorFlow sees no GPU: install the gpu extra, or try --logical-cpus 2")
    precisions = ["float32"] if arguments.logical_cpus else list(TOLERANCES)  # a CPU has no TF32
    with tempfile.TemporaryDirectory() as folder:
        cases = product(arguments.names, precisions)
        rows = [check(name, precision, Path(folder), arguments) for name, precision in cases]
    print(tabulate(rows, "keys", "github", floatfmt=".2g"))
    for row in rows:
        is_close = row["logits error"] < TOLERANCES[row["precision"]]
        if not (is_close and row["export error"] < TOLERANCES["float32"]):
            sys.exit(f"the error of {row['model']} in {row['precision']} is too large")


if __name__ == "__main__":
    main()
