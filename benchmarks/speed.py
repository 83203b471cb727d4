"""`python -m benchmarks.speed [NAME ...]`: our speed against the baselines, on real sentences.

A machine's speed drifts, so the two sides take turns, and each figure is the median of the rounds.
"""

import argparse
import os
import sys
from multiprocessing import get_context
from multiprocessing.managers import BaseManager
from statistics import median
from typing import NamedTuple

from tabulate import tabulate

from benchmarks.contenders import Baseline, Ours
from benchmarks.measuring import in_process, seconds_for, use_shared_data
from benchmarks.paths import VECTORS, corpus_file
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import in_blocks
from diin_data.reading.sources import Source
from diin_tf.experiments import find


class Turn(NamedTuple):
    training_steps: int
    predicted_batches: int


class Case(NamedTuple):
    baseline: str
    our_turn: Turn
    its_turn: Turn
    its_flags: tuple = ()


CASES = {
    "diin": Case("literal_diin", Turn(2, 4), Turn(1, 1)),
    # The baseline takes one pair at a time, at a cost that is the same for all.
    "diin-chars": Case("literal_diin", Turn(2, 4), Turn(1, 1), ("--set", "batch_size=4")),
    "gru-single": Case("stock_gru", Turn(30, 64), Turn(15, 32)),
    "esim-snli": Case("stock_esim", Turn(30, 64), Turn(15, 32)),
}


class Process(BaseManager):
    """Holds a contender, which thus has its own threads and its own peak of memory."""


Process.register("Ours", Ours)
Process.register("Baseline", Baseline)


def training_flags(name):
    corpus = find(name).settings.corpus
    dev = "dev" if corpus == "snli" else "dev_matched"
    files = ["--train", corpus_file(corpus, "train"), "--dev", corpus_file(corpus, dev)]
    if corpus == "multinli":
        files.append(corpus_file(corpus, "dev_mismatched"))
    return [name, *map(str, files), "--vectors", str(VECTORS)]


def one_round(case, ours, baseline):
    """Pairs a second: ours and the baseline's, in training and in prediction."""
    turns = (ours, case.our_turn), (baseline, case.its_turn)
    return {
        "train": [side.training_rate(turn.training_steps) for side, turn in turns],
        "predict": [side.prediction_rate(turn.predicted_batches) for side, turn in turns],
        "peak": baseline.peak_flops(),
    }


def compared(rates):
    ratios = [ours / theirs for ours, theirs in rates]
    ours, theirs = map(median, zip(*rates, strict=True))
    spread = f"{min(ratios):.1f} to {max(ratios):.1f}"
    return f"{ours:,.1f} / {theirs:,.1f}: {median(ratios):.1f}× ({spread})"


def measure(name, round_count, onednn):
    case, flags, context = CASES[name], training_flags(name), get_context("spawn")
    in_process("diin_tf", "prepare", *flags)
    with Process(ctx=context) as our_process, Process(ctx=context) as its_process:
        ours = our_process.Ours(flags)
        baseline = its_process.Baseline([*flags, *case.its_flags], case.baseline, onednn)
        # Both trace at first, and the baseline's second turn still finds new shapes and memory.
        ours.training_rate(1), ours.prediction_rate(1)
        for _ in range(2):
            baseline.training_rate(case.its_turn.training_steps)
            baseline.prediction_rate(case.its_turn.predicted_batches)
        rounds = [one_round(case, ours, baseline) for _ in range(round_count)]
        memory = f"{ours.peak_gb():.2f} / {baseline.peak_gb():.2f}"
        flops, pipeline = ours.flops_per_pair(), ours.pipeline_rate(50)
        one_pair = ours.one_pair_seconds()

    shares = (
        median(passes * flops * r[mode][0] / r["peak"] for r in rounds)
        for mode, passes in (("train", 3), ("predict", 1))
    )
    return {
        "": name,
        **{f"{mode} pairs/s": compared([r[mode] for r in rounds]) for mode in ("train", "predict")},
        "GB": memory,
        "peak GFLOP/s": f"{median(r['peak'] for r in rounds) / 1e9:.0f}",
        "our share of it": ", ".join(f"{share:.0%}" for share in shares),
        "pipeline": f"{pipeline:,.0f}/s",
        "its share of a step": f"{median(r['train'][0] for r in rounds) / pipeline:.1%}",
        "one pair": f"{1000 * one_pair:.0f} ms",
    }


def featurising():
    """Pairs a second with parses: once as WordNet loads and every word is new, and once more."""
    featuriser = find("diin").settings.featuriser()
    pairs = list(PairFile(Source(corpus_file("multinli", "dev_matched"))))
    return [
        len(pairs) / seconds_for(list, map(featuriser, in_blocks(pairs, 1000))) for _ in range(2)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES), metavar="NAME")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--onednn", choices=("0", "1"), help="for the baselines; by default TensorFlow decides"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(CASES):
        parser.error(f"{', '.join(unknown)} is none of {', '.join(CASES)}")
    use_shared_data()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

    rows = []
    for name in arguments.names:
        rows.append(measure(name, arguments.rounds, arguments.onednn))
        print(*rows[-1].values(), sep=" | ", file=sys.stderr)
    print("Ours / the baseline:")
    print(tabulate(rows, "keys", "github"))
    first, again = featurising()
    print(f"Featurising: {again:,.0f} pairs/s; {first:,.0f} while every word is new")
    for word in ("list", "--help"):
        print(f"diin {word}: {min(in_process('diin_tf', word).seconds for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
