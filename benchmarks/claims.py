"""How well the ready models and the base of `pretrained-large` tell supported claims from the rest.

Each set is cut in two. Choose a recipe on `--half first`, and report on the second.
"""

import argparse
import gzip
import json
from dataclasses import replace

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from tabulate import tabulate

import diin_tf
from benchmarks.paths import DATA, ROOT
from diin_tf.engine.process import start_tensorflow

BASE = "base"
ORDINARY = "ordinary_claims"


def open_model(name):
    """`base` is `pretrained-large` without our training, so that both read the same evidence."""
    if name != BASE:
        return diin_tf.load(name)
    model = diin_tf.load("pretrained-large")
    model.network.start_from(model.featuriser.pretrained_weights(model.labels))
    for weight in model.network.weights:
        if weight.name == "up":
            weight.assign(np.zeros(weight.shape))
    return replace(model, temperature=1.0)


def claim_sets(half, count):
    """The files are shuffled, so their first rows are a sample."""
    for path in sorted((DATA / "wider" / "eval").glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as file:
            rows = list(map(json.loads, file))
        if "premise" in rows[0]:
            middle = len(rows) // 2
            yield (
                path.name.split(".")[0],
                (rows[middle:] if half == "second" else rows[:middle])[:count],
            )
    lines = (ROOT / "benchmarks" / f"{ORDINARY}.jsonl").read_text("utf-8").splitlines()
    yield ORDINARY, list(map(json.loads, lines))


def scores(model, rows):
    results = model.predict([(row["premise"], row["hypothesis"]) for row in rows])
    is_true = [row["label"] == "entailment" for row in rows]
    auc = roc_auc_score(is_true, [result["probabilities"]["entailment"] for result in results])
    accepted = [result["label"] == "entailment" for result in results]
    return auc, 100 * balanced_accuracy_score(is_true, accepted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["pretrained", BASE, "pretrained-large"])
    parser.add_argument("--half", choices=["first", "second"], default="second")
    parser.add_argument("--rows", type=int, help="the most rows of a set; by default its half")
    parser.add_argument("--sets", nargs="+", help="by default all")
    arguments = parser.parse_args()
    start_tensorflow(onednn=True)
    sets = dict(claim_sets(arguments.half, arguments.rows))
    table = {name: [name, len(sets[name])] for name in arguments.sets or sets}
    for model in map(open_model, arguments.models):
        for name, row in table.items():
            row.append("{:.2f} / {:.0f}".format(*scores(model, sets[name])))
    print("AUC / balanced accuracy")
    print(tabulate(table.values(), ["Set", "Rows", *arguments.models], "github"))


if __name__ == "__main__":
    main()
