"""`python -m benchmarks.raw_text RUN [RUN ...]`: raw text, in Python and through an export."""

import argparse
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

import diin_tf
from benchmarks.measuring import in_process, seconds_for, use_shared_data
from benchmarks.paths import corpus_file
from diin_data.reading.names import SENTENCES
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import Pair, in_blocks
from diin_data.reading.sources import Source
from diin_data.text.parses import parsed_leaves
from diin_data.text.tokenizer import tokenize
from diin_tf.engine.process import start_tensorflow

_SPLITS = [("snli", "dev"), ("multinli", "dev_matched"), ("multinli", "dev_mismatched")]
_TIMED_PAIRS, _ROUNDS = 2000, 3


def token_agreement(pairs):
    sentences = {
        s
        for pair in pairs
        for s in (pair.premise, pair.hypothesis)
        if parsed_leaves(s.parse, s.binary_parse)
    }
    return np.mean(
        [tokenize(s.text) == parsed_leaves(s.parse, s.binary_parse).tokens for s in sentences]
    )


def raw(pairs):
    return [Pair.of_text(pair.premise.text, pair.hypothesis.text) for pair in pairs]


def predicted(model, pairs):
    return np.concatenate([block.probabilities for block in model.score(pairs)])


def rate_ratio(function, baseline):
    """The median over rounds, which each get other pairs, after one that warms up."""
    ratios = [seconds_for(baseline, n) / seconds_for(function, n) for n in range(_ROUNDS + 1)]
    return median(ratios[1:])


def measure(run, sets, folder):
    import tensorflow as tf

    model = diin_tf.load(run)
    model.export(folder)
    export = tf.saved_model.load(str(folder))

    def served(pairs):
        texts = {
            side: tf.constant([getattr(pair, side).text for pair in pairs]) for side in SENTENCES
        }
        return export.signatures["text"](**texts)["probabilities"].numpy()

    for name, pairs in sets.items():
        theirs = np.concatenate(list(map(served, in_blocks(pairs, 500))))
        agree = np.abs(theirs - predicted(model, raw(pairs))).max(axis=1) < 1e-4
        print(f"{run}, {name}: text is within 1e-4 of predict on {agree.mean():.2%}", flush=True)

    parsed = list(in_blocks(sets["snli dev"], _TIMED_PAIRS))
    texts = list(map(raw, parsed))
    rows = [[(pair.premise.text, pair.hypothesis.text) for pair in block] for block in parsed]
    requests = [{k: tf.constant(v) for k, v in model.request(block).items()} for block in rows]
    default = export.signatures["serving_default"]
    ratio = rate_ratio(lambda n: served(texts[n]), lambda n: default(**requests[n]))
    print(f"text runs at {ratio:.2f} of the rate of serving_default")
    ratio = rate_ratio(lambda n: predicted(model, texts[n]), lambda n: predicted(model, parsed[n]))
    print(f"predict from raw text runs at {ratio:.2f} of its rate from parses")

    size = sum(path.stat().st_size for path in folder.rglob("*"))
    print(
        f"The export has {size / 1e6:.1f} MB, the weights {4e-6 * model.network.count_params():.1f}"
    )
    pair = ["--premise", "A man plays guitar.", "--hypothesis", "A woman is asleep."]
    seconds = in_process("diin_tf", "predict", run, *pair).seconds
    print(f"diin predict answers one pair in {seconds:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", metavar="RUN")
    arguments = parser.parse_args()
    use_shared_data()
    start_tensorflow()
    sets = {" ".join(split): list(PairFile(Source(corpus_file(*split)))) for split in _SPLITS}
    for name, pairs in sets.items():
        print(f"{name}: {token_agreement(pairs):.2%} of sentences get the tokens of their parse")
    for run in arguments.runs:
        with tempfile.TemporaryDirectory() as folder:
            measure(run, sets, Path(folder, "export"))


if __name__ == "__main__":
    main()
