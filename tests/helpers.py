"""Small corpora, narrow models, and ways to run the command."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import numpy as np

from diin_tf.cli import main
from diin_tf.experiments import find
from preprocessing.synthetic import synthetic_file
from tests.paths import ROOT

_NARROW = {
    "DIIN": "char_filters=4 layers_per_block=1 growth_rate=3",
    "GRUEncoders": "hidden_width=8 dense_width=8",
    "CAFE": "hidden_width=8 prediction_width=8 char_filters=4 tag_width=3",
}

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


def start(*words, **options):
    """The command in a process of its own."""
    command = [sys.executable, ROOT / "run_experiment.py", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **(pipes | options))


def finish(process, text=None):
    try:
        out, err = process.communicate(text, timeout=300)
    finally:
        process.kill()
    return Result(process.returncode, out, err)


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def narrow(name):
    settings = find(name).settings
    length = 40 if settings.tokenizer == "characters" else 12
    return [*_NARROW[settings.model].split(), f"length={length}", "batch_size=16", "devices=CPU:0"]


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


def random_batch(model, lengths, random):
    """Fully padded inputs of `model` with the given (premise, hypothesis) lengths."""
    lengths = np.array(lengths, "int32").reshape(-1, 2)
    batch = {"label": random.integers(model.classes, size=len(lengths))}
    tables = {"words": model.word_table, "chars": model.char_table}
    limits = {name: table.input_dim for name, table in tables.items() if table is not None}
    limits |= {"tags": model.tag_count + 1, "match": 2, "one_hot": 2}
    for side, of_side in zip(("premise", "hypothesis"), lengths.T, strict=True):
        batch[f"{side}_length"] = of_side
        is_real = np.arange(model.length) < of_side[:, None]
        for name, rest in model.features:
            values = random.integers(limits[name], size=(*is_real.shape, *rest))
            batch[f"{side}_{name}"] = values * (is_real[..., None] if rest else is_real)
    return {name: array.astype("int32") for name, array in batch.items()}


def randomise(model, random):
    """Biases start at zero, which would hide mistakes in them."""
    model.set_weights([w + random.normal(0, 0.1, w.shape) for w in model.get_weights()])
    return model
