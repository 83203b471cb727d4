"""Small corpora, narrow models, and ways to run the command."""

import io
import json
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import numpy as np
import pytest
import tensorflow as tf

from benchmarks.paths import ROOT
from benchmarks.samples import inputs_of, narrow
from diin_data.synthetic import synthetic_file
from diin_tf.cli import main
from diin_tf.engine.micro_batches import MicroBatching
from diin_tf.experiments import EXPERIMENTS

STORED = ROOT / "tests" / "stored"

ONE_OF_EACH_MODEL = [name for name, e in EXPERIMENTS.items() if e.base_name is None]

# Tracing a network costs more than a few steps without a graph. This is for tests of what surrounds
# the graphs. Every model, and every option that changes a graph, also has a test that traces it.
eagerly = pytest.mark.usefixtures("eager")

ODD_PAIRS = [
    ("", "A dog barks."),
    ("", ""),
    ("?!", "..."),
    ("Le café ferme à minuit. 🌙", "咖啡馆关门了"),
    ("İstanbul'da ΟΔΟΣ \u00a0 T-shirt\u2003ǅ ²", '\t The\u00adbaker (is) "here" \x00'),
    ("very " * 400 + "long", "The baker " + "x" * 500),
]


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def lines(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    def refusal(self):
        """A user's mistake is one line and status 2."""
        assert self.status == 2, self
        assert self.err.count("diin: error: ") == 1
        assert self.err.splitlines()[-1].startswith("diin: error: ")
        return self.err.splitlines()[-1]


def diin(*words):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main([str(word) for word in words])
    return Result(status, out.getvalue(), err.getvalue())


def start(*words, prefix=(), **options):
    """The command in a process of its own."""
    command = [*prefix, sys.executable, ROOT / "run_experiment.py", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **(pipes | options))


def finish(process, text=None):
    try:
        out, err = process.communicate(text, timeout=300)
    finally:
        process.kill()
    return Result(process.returncode, out, err)


def wait_for(condition, process, pause=0.01):
    deadline = time.monotonic() + 200
    while not condition():
        assert process.poll() is None, finish(process)
        assert time.monotonic() < deadline
        time.sleep(pause)


def has_logged(run, step):
    metrics = run / "metrics.jsonl"
    return lambda: metrics.exists() and f'"step": {step},' in metrics.read_text()


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def probabilities(predictions):
    return np.array([list(p["probabilities"].values()) for p in predictions])


def checkpoint_arrays(run):
    with np.load(run / "checkpoint.npz") as stored:
        return {name: stored[name] for name in stored if name.startswith(("weight", "accum"))}


def assert_same_weights(run, other, tolerance=0.0):
    ours, theirs = checkpoint_arrays(run), checkpoint_arrays(other)
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=0, atol=tolerance, err_msg=name)


class Toy:
    """A few of the demo's pairs: 90 to train on, six steps an epoch, and 31 to score."""

    def __init__(self, folder):
        def first(split, count):
            rows = read_jsonl(synthetic_file(split, folder).path)[:count]
            rows = [row | {"genre": "ab"[i % 2], "id": f"p{i}"} for i, row in enumerate(rows)]
            return write_jsonl(folder / f"toy_{split}.jsonl", rows)

        self.train_file, self.dev_file = first("train", 90), first("dev", 31)
        odd = [
            {"premise": f"{p} {end}", "hypothesis": h, "label": i % 3}
            for i, (p, h) in enumerate(ODD_PAIRS)
            for end in ("", "is", "The")  # a rarer word would stay out of the vocabulary
        ]
        self.odd_file = write_jsonl(folder / "odd.jsonl", odd)
        self.pairs = [(row["premise"], row["hypothesis"]) for row in read_jsonl(self.dev_file)]
        lines = synthetic_file("vectors", folder).path.read_text().splitlines()
        self.vectors = folder / "vectors.txt"
        self.vectors.write_text("".join(" ".join(line.split()[:9]) + "\n" for line in lines))

    @property
    def files(self):
        return ["--train", self.train_file, "--dev", self.dev_file, "--vectors", self.vectors]

    def command(self, name, run, steps=3, flags=(), **changes):
        sets = [*narrow(name), *(f"{key}={value}" for key, value in changes.items())]
        return [name, *self.files, "--run-dir", run, "--steps", steps, *flags, "--set", *sets]

    def train(self, name, run, *arguments, **changes):
        result = diin(*self.command(name, run, *arguments, **changes))
        assert result.status == 0, result.err
        return run


def batching_for(model, settings, on_gpu=False):
    return MicroBatching.choose(inputs_of(model), settings, on_gpu)


def dense(gradient, weight):
    if isinstance(gradient, tf.IndexedSlices):
        return tf.math.unsorted_segment_sum(gradient.values, gradient.indices, weight.shape[0])
    return gradient


def randomise(model, random):
    """Biases start at zero, which would hide mistakes in them."""
    model.set_weights([w + random.normal(0, 0.1, w.shape) for w in model.get_weights()])
    return model
