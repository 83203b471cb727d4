"""`python -m benchmarks.speed [NAME ...]`: our speed against the baselines, on real sentences."""

import argparse
import json
import os
import sys
from itertools import islice

import numpy as np
from tabulate import tabulate

from benchmarks.measuring import in_process, seconds_for, use_shared_data
from diin_tf import data
from diin_tf.cli.arguments import parse
from diin_tf.cli.training import job_of
from diin_tf.experiments import find
from diin_tf.job import features_of
from diin_tf.process import start_tensorflow
from preprocessing.corpora import Pair, PairFile
from preprocessing.features import Featuriser
from preprocessing.sources import Source
from preprocessing.vocabulary import Vocabulary
from tests.paths import VECTORS, corpus_file

# The baseline; and for ours and for it, the steps to train and the batches to predict.
CASES = {
    "diin": ("literal_diin", {"ours": (10, 22), "baseline": (2, 2)}),
    "diin-chars": ("literal_diin", {"ours": (4, 12), "baseline": (1, 1)}),
    "gru-single": ("stock_gru", {"ours": (100, 128), "baseline": (30, 64)}),
}


def training_flags(name):
    corpus, dev = ("snli", "dev") if name.startswith("gru") else ("multinli", "dev_matched")
    files = ["--train", corpus_file(corpus, "train"), "--dev", corpus_file(corpus, dev)]
    if corpus == "multinli":
        files.append(corpus_file(corpus, "dev_mismatched"))
    return [name, *map(str, files), "--vectors", str(VECTORS)]


def set_up(name):
    from diin_tf.models import build_model

    job = job_of(parse(training_flags(name)))
    prepared = data.prepare(job, job.files(), Vocabulary())
    return job.settings, prepared, build_model(job.settings, prepared.featuriser, 300)


def numpy_batches(epochs):
    for (batch,) in epochs.dataset(0, lambda rows: [rows]):
        yield {name: array.numpy() for name, array in batch.items()}


def short_pair(number):
    """Raw text that differs each time, so that no tokens or tags are remembered."""
    return Pair.of_text(f"A man plays guitar for {number} people.", f"{number} women are asleep.")


def measure(name, side):
    """Pairs a second. The first step, which traces, is left out."""
    if side == "ours":
        start_tensorflow()
    from benchmarks import baselines
    from diin_tf.engine.devices import Cluster
    from diin_tf.engine.step import TrainingStep

    settings, prepared, model = set_up(name)
    epochs = prepared.epochs
    baseline, amounts = CASES[name]
    steps, predicted = amounts[side]
    if side == "ours":
        step, classify = (
            TrainingStep(model, settings, Cluster()),
            Cluster().classifier(model, settings),
        )

        def train(batches):
            for batch in batches:
                step([batch], 50_000)

        def predict(batch):
            classify([batch])
    else:
        train, predict = getattr(baselines, baseline)(model, settings)

    batches, size = numpy_batches(epochs), settings.batch_size
    # Characters run one pair at a time, so one pair traces all.
    first = epochs.train[: 1 if settings.tokenizer == "characters" else size].read()
    train([first])
    found = {"train": steps * size / seconds_for(train, islice(batches, steps))}
    predict(first)
    pairs = epochs.train[: predicted * size].read()
    found["predict"] = predicted * size / seconds_for(predict, pairs)
    if side == "ours":
        found["pipeline"] = 200 * size / seconds_for(lambda: sum(1 for _ in islice(batches, 200)))
        found["one_pair_ms"] = 1000 * np.median(
            [
                seconds_for(lambda pair: predict(prepared.featuriser([pair])), short_pair(n))
                for n in range(20)
            ]
        )
        rows = range(0, len(pairs["label"]), predicted // 4)
        found["flops"] = np.mean([forward_flops(model, pairs, row) for row in rows])
    return found


def forward_flops(model, pairs, row):
    """Those of the matrix products and convolutions that one pair needs, folded on its own."""
    from keras_models.layers.folding import Axis, Fold

    lengths = [int(pairs[f"{side}_length"][row]) for side in ("premise", "hypothesis")]

    def size(layers):
        return sum(np.prod(w.shape) for layer in layers for w in layer.weights if w.ndim > 1)

    if hasattr(model, "grus"):
        per_token = size([model.projections[0], *model.grus[0]])
        return 2 * (sum(lengths) * per_token + size([*model.hidden, model.classifier]))
    rows = [min(length + 1, model.length) for length in lengths]
    total = sum(rows) * size([*model.highways, *model.fuse_gates[:1]]) + size([model.classifier])
    total += np.prod(rows) * np.prod(model.densenet.scale_down_kernel.shape)
    fold = Fold(*(Axis.ending_in_padding(count, model.length) for count in rows))
    for block in model.densenet.blocks:
        width = block.group_ends[0]
        total += fold.rows.size * fold.columns.size * width * block.channels
        for later in range(block.depth, 0, -1):
            fold = fold.for_convolution()
            total += fold.rows.size * fold.columns.size * 9 * width * later * block.growth
            width = block.growth
        fold = fold.for_pooling()
        total += fold.rows.size * fold.columns.size * block.depth * block.growth * block.channels
        fold = fold.pooled()
    return 2 * total


def peak_flops():
    import tensorflow as tf

    matrix = tf.random.normal((3000, 3000))
    return 2 * 3000**3 / min(seconds_for(lambda: (matrix @ matrix).numpy()) for _ in range(6))


def featurising():
    """Pairs a second with parses: once as WordNet loads and every word is new, and once more."""
    featuriser = Featuriser(features_of(find("diin").settings), Vocabulary())
    pairs = list(PairFile(Source(corpus_file("multinli", "dev_matched"))))
    return [len(pairs) / seconds_for(featuriser, pairs) for _ in range(2)]


def ratio(ours, baseline):
    return f"{ours:,.1f} / {baseline:,.1f} = {ours / baseline:.1f}×"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES), metavar="NAME")
    parser.add_argument("--side", choices=["ours", "baseline", "peak"], help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    use_shared_data()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if arguments.side:
        is_peak = arguments.side == "peak"
        print(json.dumps(peak_flops() if is_peak else measure(arguments.names[0], arguments.side)))
        return

    peak = json.loads(in_process(__spec__.name, "--side", "peak").out)
    rows = []
    for name in arguments.names:
        in_process("diin_tf", "prepare", *training_flags(name))
        runs = [in_process(__spec__.name, name, "--side", side) for side in ("ours", "baseline")]
        ours, base = (json.loads(run.out) for run in runs)
        rows.append(
            {
                "": name,
                **{
                    f"{mode} pairs/s": ratio(ours[mode], base[mode])
                    for mode in ("train", "predict")
                },
                "GB": f"{runs[0].peak_gb:.2f} / {runs[1].peak_gb:.2f}",
                "of peak": ", ".join(
                    f"{passes * ours['flops'] * ours[mode] / peak:.0%}"
                    for mode, passes in (("train", 3), ("predict", 1))
                ),
                "pipeline": f"{ours['pipeline']:,.0f}/s",
                "its share of a step": f"{ours['train'] / ours['pipeline']:.1%}",
                "one pair": f"{ours['one_pair_ms']:.0f} ms",
            }
        )
        print(*rows[-1].values(), sep=", ", file=sys.stderr)
    print(f"Ours / the baseline. A large matrix product reaches {peak / 1e9:.0f} GFLOP/s.")
    print(tabulate(rows, "keys", "github"))
    first, again = featurising()
    print(f"Featurising: {again:,.0f} pairs/s; {first:,.0f} while every word is new")
    for word in ("list", "--help"):
        print(f"diin {word}: {min(in_process('diin_tf', word).seconds for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
