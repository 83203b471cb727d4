"""`python -m benchmarks.gpu`: checks every model family on this machine's GPUs. Needs no data.

It trains each briefly on all GPUs, compares the GPU's logits with the CPU's, and loads the export
in a process that sees no GPU.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from tabulate import tabulate

from diin_tf.engine.process import start_tensorflow
from preprocessing.reading.pair_file import PairFile
from preprocessing.synthetic import synthetic_file

FAMILIES = ["diin", "diin-chars", "gru-single", "cafe"]
_TOLERANCE = 2e-4
_PAIRS = 32


def command(*words):
    from diin_tf.cli import main

    with redirect_stdout(sys.stderr):
        if main([str(word) for word in words]):
            sys.exit(f"diin {words[0]} failed")


def check(name, folder, arguments):
    import tensorflow as tf

    import diin_tf
    from diin_tf.engine.devices import Cluster, grouping_for
    from diin_tf.engine.groups import as_inputs, grouped_logits
    from diin_tf.runs.folder import RunFolder
    from tests.helpers import narrow, probabilities

    run, export, cluster = folder / name, folder / f"{name}-export", Cluster.find()
    gpus = [device.name for device in tf.config.list_logical_devices("GPU")]
    for gpu in gpus:
        tf.config.experimental.reset_memory_stats(gpu)
    # Without tags and matches, nothing needs NLTK's data.
    sets = ["corpus=synthetic", "vectors=none", "missing_vectors=random", "drop_unknown=false"]
    sets += ["tags=false", "exact_match=false", "log_every=10", "tuned_for=gpu"]
    sets += [*(narrow(name) if arguments.narrow else []), "devices=none", *arguments.set]
    command("train", name, "--run-dir", run, "--data-dir", folder, "--steps", 30, "--set", *sets)
    speed = [line["pairs_per_second"] for line in RunFolder(run).metrics() if "loss" in line][-1]
    peaks = [tf.config.experimental.get_memory_info(gpu)["peak"] for gpu in gpus]

    dev = synthetic_file("dev", folder)
    pairs, logits = list(PairFile(dev))[:_PAIRS], []
    for device, on_gpu in (("CPU:0", False), (cluster.devices[-1], True)):
        with tf.device(device):
            predictor = diin_tf.load(run)
            model, grouping = predictor.model, grouping_for(predictor.settings, on_gpu)
            inputs = as_inputs([predictor.featuriser(pairs)], model.input_shapes)[0]
            logits.append(tf.function(grouped_logits(model, grouping), autograph=False)(inputs))

    command("export", run, export)
    predict = [sys.executable, "-m", "diin_tf", "predict", export, dev.path]
    out = subprocess.check_output(predict, env=os.environ | {"CUDA_VISIBLE_DEVICES": "-1"})
    served = probabilities(map(json.loads, out.splitlines()[:_PAIRS]))
    return {
        "model": name,
        "devices": cluster.describe(),
        "pairs/s": round(speed),
        "GPU GB": max(peaks) / 1e9 if peaks else None,
        "host GB so far": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        "logits error": np.abs(logits[0] - logits[1]).max(),
        "export error": np.abs(served - tf.nn.softmax(logits[0])).max(),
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

    tf.config.experimental.enable_tensor_float_32_execution(False)
    if arguments.logical_cpus:
        parts = [tf.config.LogicalDeviceConfiguration()] * arguments.logical_cpus
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], parts)
    elif not tf.config.list_physical_devices("GPU"):
        sys.exit("TensorFlow sees no GPU: install the gpu extra, or try --logical-cpus 2")
    with tempfile.TemporaryDirectory() as folder:
        rows = [check(name, Path(folder), arguments) for name in arguments.names]
    print(tabulate(rows, "keys", "github", floatfmt=".2g"))
    if not np.max([[row["logits error"], row["export error"]] for row in rows]) < _TOLERANCE:
        sys.exit(f"an error is above {_TOLERANCE}")


if __name__ == "__main__":
    main()
