"""The accuracy of `classify` on DBpedia's 14 classes, and on model-written news of four topics."""

import argparse
import json

import numpy as np

import diin_tf
from benchmarks.measuring import use_shared_data
from benchmarks.paths import WRITTEN, wider_rows


def news():
    return list(map(json.loads, (WRITTEN / "news_topics.jsonl").read_text("utf-8").splitlines()))


def accuracy(model, rows, count=None):
    labels, rows = sorted({row["label"] for row in rows}), rows[:count]
    results = model.classify([row["text"] for row in rows], labels)
    return np.mean(
        [found["label"] == row["label"] for found, row in zip(results, rows, strict=True)]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["pretrained", "pretrained-large"])
    parser.add_argument("--rows", type=int, default=100, help="of DBpedia")
    arguments = parser.parse_args()
    use_shared_data()
    dbpedia = wider_rows("eval", "topics_dbpedia")
    for name in arguments.models:
        model = diin_tf.load(name)
        for what, rows, count in (
            ("news", news(), len(news())),
            ("DBpedia", dbpedia, arguments.rows),
        ):
            share = accuracy(model, rows, count)
            error = np.sqrt(share * (1 - share) / count)
            print(f"{name}, {what}: {share:.0%} ± {error:.0%} of {count} texts", flush=True)


if __name__ == "__main__":
    main()
