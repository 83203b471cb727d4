"""`python -m benchmarks.fine_tuning RUN`: recipes for fine-tuning on MultiNLI's fiction.

Each recipe trains on samples of that genre, picks its best model on 300 further pairs, and is
scored on the genre's dev pairs.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

import diin_tf
from benchmarks.measuring import use_shared_data
from benchmarks.paths import VECTORS, corpus_file
from diin_data.reading.pair_file import PairFile, Reading
from diin_data.reading.sources import Source
from diin_tf.engine.process import start_tensorflow
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.stored_model import StoredModel

_DEV_PAIRS = 300


def fiction(split):
    pairs = PairFile(Source(corpus_file("multinli", split)), Reading())
    return [(p.premise.text, p.hypothesis.text, p.label) for p in pairs if p.genre == "fiction"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="the base model")
    parser.add_argument("--sizes", nargs="+", type=int, default=[200, 1000, 2000, 5000])
    text = "default, scratch, or changes to the default such as learning_rate=1e-4,steps=50"
    parser.add_argument("--recipes", nargs="+", default=["default", "scratch"], help=text)
    arguments = parser.parse_args()
    use_shared_data()
    start_tensorflow()
    logging.getLogger("diin_tf").setLevel(logging.ERROR)
    pool, test = fiction("train"), fiction("dev_matched")
    base = diin_tf.load(arguments.run)
    print(f"The base model: {base.evaluate(test)['accuracy']:.1%}", flush=True)

    rows = []
    for size in arguments.sizes:
        data = {"train": pool[_DEV_PAIRS : _DEV_PAIRS + size], "dev": pool[:_DEV_PAIRS]}
        for recipe in arguments.recipes:
            changes = dict(word.split("=") for word in recipe.split(",") if "=" in word)
            options = {"init_from": base, "settings": changes}
            if recipe == "scratch":
                options = {
                    "name": StoredModel.named(base.name).record.experiment,
                    "vectors": VECTORS,
                }
            with tempfile.TemporaryDirectory() as folder:
                started = time.perf_counter()
                model = diin_tf.train(**data, **options, run_dir=Path(folder, "run"))
                seconds, results = (
                    time.perf_counter() - started,
                    RunFolder(Path(model.name)).results(),
                )
            accuracy = model.evaluate(test)["accuracy"]
            rows.append(
                [size, recipe, results.step, results.best_step, f"{accuracy:.1%}", round(seconds)]
            )
            print(*rows[-1], flush=True)
    print(tabulate(rows, ["pairs", "recipe", "steps", "best", "accuracy", "seconds"], "github"))


if __name__ == "__main__":
    main()
