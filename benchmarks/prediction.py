"""`python -m benchmarks.prediction`: the ready models beside `transformers`, from raw SNLI text.

Each side has a process of its own. They take turns, on pairs that are new to them in each round,
and each figure is the median of the rounds.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from statistics import median

from tabulate import tabulate

from benchmarks.measuring import use_shared_data
from benchmarks.paths import ROOT
from benchmarks.ready_models import labelled
from diin_data.reading.labels import NLI_LABELS
from diin_tf.runs.stored_model import StoredModel

_ONE_PAIR = [("A man plays guitar.", "A woman is asleep.")]


class Side:
    def __init__(self, python, library, model, offline=True):
        command = [python, "-m", "benchmarks.prediction_side", library, model]
        environment = os.environ | {"HF_HUB_OFFLINE": str(int(offline))}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started = time.perf_counter()
        self._process = subprocess.Popen(command, cwd=ROOT, env=environment, **pipes)
        self.ask(_ONE_PAIR)
        self.first_answer = time.perf_counter() - started

    def ask(self, pairs):
        print(json.dumps([pair[:2] for pair in pairs]), file=self._process.stdin, flush=True)
        seconds, labels, self.megabytes = json.loads(self._process.stdout.readline())
        return len(pairs) / seconds, labels

    def close(self):
        self._process.communicate()
        return self


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="pretrained-large", help="beside its base")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pairs", type=int, default=512, help="in a round; `pretrained` gets 6×")
    parser.add_argument(
        "--sentence-transformers",
        nargs=2,
        metavar=("PYTHON", "MODEL"),
        help="an interpreter that has sentence-transformers[onnx], and its folder of the model",
    )
    arguments = parser.parse_args()
    use_shared_data()
    base = StoredModel.named(arguments.model).settings.encoder_name
    commands = {
        "`transformers` pipeline": (sys.executable, "transformers", base),
        f"`{arguments.model}`": (sys.executable, "ours", arguments.model),
        "`pretrained`": (sys.executable, "ours", "pretrained"),
    }
    if arguments.sentence_transformers:
        python, model = arguments.sentence_transformers
        commands["`sentence-transformers`, ONNX"] = python, "sentence_transformers", model
    for command in commands.values():
        Side(*command, offline=False).close()  # fills the caches
    starts = [[Side(*c).close().first_answer for c in commands.values()] for _ in range(3)]

    pairs = labelled("snli", "dev")
    random.Random(0).shuffle(pairs)
    sides = {title: Side(*command) for title, command in commands.items()}
    rates, right = ({title: [] for title in sides} for _ in range(2))
    for start in range(0, 6 * arguments.pairs * arguments.rounds, 6 * arguments.pairs):
        for title, side in sides.items():
            own = pairs[start : start + arguments.pairs * (6 if title == "`pretrained`" else 1)]
            rate, labels = side.ask(own)
            rates[title].append(rate)
            right[title] += [NLI_LABELS[p[2]] == said for p, said in zip(own, labels, strict=True)]

    rows, base_rates = [], next(iter(rates.values()))
    for column, (title, side) in enumerate(sides.items()):
        ratios = [own / base for own, base in zip(rates[title], base_rates, strict=True)]
        first = median(row[column] for row in starts)
        sooner = median(row[0] / row[column] for row in starts)
        rows.append(
            {
                "": title,
                "Pairs a second": f"{median(rates[title]):,.0f}",
                "Rate": f"{median(ratios):.1f}× ({min(ratios):.1f} to {max(ratios):.1f})",
                "First answer": f"{first:.1f} s, {sooner:.1f}× sooner",
                "Peak memory": f"{side.close().megabytes:,.0f} MB",
                "Accuracy": f"{sum(right[title]) / len(right[title]):.1%}",
            }
        )
    print(tabulate(rows, "keys", "github"))


if __name__ == "__main__":
    main()
