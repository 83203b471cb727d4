"""`python -m benchmarks.ready_models`: `pretrained` beside two small hub models, from raw text.

Each model runs in a process of its own, on the same samples.
"""

import argparse
import json
import random

from tabulate import tabulate

import diin_tf
from benchmarks import probes
from benchmarks.measuring import in_process, seconds_for, use_shared_data
from benchmarks.paths import corpus_file
from diin_data.reading.labels import UNLABELLED
from diin_data.reading.pair_file import PairFile
from diin_data.reading.sources import Source
from diin_tf.backends.opening import HUB, needs_tensorflow
from diin_tf.engine.process import keep_freed_memory, start_tensorflow
from diin_tf.runs.stored_model import StoredModel

_MODELS = [
    "pretrained",
    "pretrained-large",
    "hub:cross-encoder/nli-MiniLM2-L6-H768",
    "hub:cross-encoder/nli-deberta-v3-xsmall",
]
_SETS = {"SNLI": ("snli", "dev"), "MultiNLI mismatched": ("multinli", "dev_mismatched")}
_ONE_PAIR = ["--premise", "A man plays guitar.", "--hypothesis", "A woman is asleep."]
_PROBE_PAIRS = 300


def labelled(corpus, split):
    file = PairFile(Source(corpus_file(corpus, split)))
    return [(p.premise.text, p.hypothesis.text, p.label) for p in file if p.label != UNLABELLED]


def measure(name, size):
    start_tensorflow() if needs_tensorflow(name) else keep_freed_memory()
    model, draw = diin_tf.load(name), random.Random(0)

    def sample(pairs, count):
        return draw.sample(pairs, min(count, len(pairs)))

    def share(pairs, label):
        results = model.predict(sample(pairs, _PROBE_PAIRS))
        return sum(result["label"] == label for result in results) / len(results)

    sets = {title: labelled(*split) for title, split in _SETS.items()}
    premises, hypotheses = (sorted({pair[side] for pair in sets["SNLI"]}) for side in (0, 1))
    probed = {
        "Negation": 1 - share(probes.negated(hypotheses), "entailment"),
        "Swapped word": share(probes.swapped(premises, draw), "contradiction"),
    }
    model.evaluate(sets["SNLI"][:10])  # the first scores import SciPy, which must not be timed
    scores, seconds, count = {}, 0.0, 0
    for title, pairs in sets.items():
        chosen, summary = sample(pairs, size), {}
        seconds += seconds_for(lambda s, pairs: s.update(model.evaluate(pairs)), summary, chosen)
        scores[title], count = summary["accuracy"], count + len(chosen)
    shares = {title: f"{value:.1%}" for title, value in (scores | probed).items()}
    return shares | {"Pairs/s": round(count / seconds), "MB": round(megabytes(name, model))}


def megabytes(name, model):
    if name.startswith(HUB):
        from huggingface_hub import scan_cache_dir

        repos = scan_cache_dir().repos
        return next(r.size_on_disk for r in repos if r.repo_id == name.removeprefix(HUB)) / 1e6
    return sum(path.stat().st_size for path in StoredModel.named(model.name).path.rglob("*")) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=_MODELS, help="runs, or hub:OWNER/NAME")
    parser.add_argument("--pairs", type=int, default=1000, help="of each dev set")
    parser.add_argument("--in-this-process", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    use_shared_data()
    if arguments.in_this_process:
        return print(json.dumps(measure(*arguments.models, arguments.pairs)))
    rows = []
    for name in arguments.models:
        whole = in_process(__spec__.name, name, "--pairs", arguments.pairs, "--in-this-process")
        first = in_process("diin_tf", "predict", name, *_ONE_PAIR)
        costs = {"First answer, s": round(first.seconds, 1), "Peak GB": round(whole.peak_gb, 2)}
        rows.append({"Model": name, **json.loads(whole.out), **costs})
    print(tabulate(rows, "keys", "github"))


if __name__ == "__main__":
    main()
