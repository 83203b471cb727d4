"""`inspect`: what the reader understood of a file."""

import json
from argparse import Namespace
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from tabulate import tabulate

from diin_tf.cli.arguments import chosen_columns
from diin_tf.experiments import find
from diin_tf.training.job import features_of
from preprocessing.features import FeatureSet
from preprocessing.progress import progress_bar
from preprocessing.reading.columns import SENTENCES
from preprocessing.reading.labels import NLI_LABELS, UNLABELLED, checked_labels
from preprocessing.reading.pair_file import PairFile, Reading
from preprocessing.reading.sources import Source

_FIRST_ROWS = 5


def inspect(arguments: Namespace) -> None:
    labels = checked_labels(arguments.labels.split(",")) if arguments.labels else NLI_LABELS
    file = PairFile(Source.named(arguments.file), Reading(labels, None, chosen_columns(arguments)))
    features = features_of(find(arguments.experiment).settings)
    found = _survey(file, replace(features, ignore_parses=arguments.ignore_parses))
    if arguments.json:
        print(json.dumps(found))
        return

    unit = "tokens" if features.has_words else "characters"
    facts = {
        "Layout": found["layout"],
        "Columns": ", ".join(f"{role} = {name}" for role, name in found["columns"].items()),
        "Pairs": f"{found['pairs']:,}, of which {found['unlabelled']:,} are unlabelled",
        "Labels": ", ".join(f"{name} {count:,}" for name, count in found["labels"].items()),
        **{
            f"{side.title()} length": f"{n['mean']:.1f} {unit} on average, {n['max']:,} at most"
            for side, n in found["lengths"].items()
        },
        "Cropped": f"{found['cropped']:,} pairs ({found['cropped'] / found['pairs']:.1%}) have a"
        f" sentence over the {features.length} {unit} of {arguments.experiment}",
    }
    print(tabulate(facts.items(), tablefmt="plain"), end="\n\n")
    shown = ("id", "premise", "hypothesis", "label")
    rows = [[_shortened(row[name] or "-") for name in shown] for row in found["first_rows"]]
    print(tabulate(rows, shown, disable_numparse=True))


def _shortened(text: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in text)
    return printable if len(printable) <= 50 else f"{printable[:49]}…"


def _survey(file: PairFile, features: FeatureSet) -> dict[str, Any]:
    labels = file.reading.labels
    counts: Counter[int] = Counter()
    first_rows: list[dict[str, Any]] = []
    total, longest, cropped = np.zeros(2, int), np.zeros(2, int), 0
    for pair in progress_bar(f"Reading {file.source.name}", file):
        counts[pair.label] += 1
        lengths = [len(features.tokens(sentence)) for sentence in (pair.premise, pair.hypothesis)]
        total, longest = total + lengths, np.maximum(longest, lengths)
        cropped += max(lengths) > features.length
        if len(first_rows) < _FIRST_ROWS:
            label = None if pair.label == UNLABELLED else labels[pair.label]
            first_rows.append({**pair.fields(), "label": label})
    return {
        "pairs": counts.total(),
        "unlabelled": counts[UNLABELLED],
        "labels": {name: counts[index] for index, name in enumerate(labels)},
        "layout": file.layout,
        "columns": file.columns,
        "lengths": {
            side: {"mean": total[i] / counts.total(), "max": int(longest[i])}
            for i, side in enumerate(SENTENCES)
        },
        "cropped": cropped,
        "first_rows": first_rows,
    }
