"""`inspect`: what the reader understood of a file."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from diin_data.featurisers import Featuriser
from diin_data.progress import progress_bar
from diin_data.reading.labels import NLI_LABELS, NOT_ENTAILED, UNLABELLED, checked_labels
from diin_data.reading.names import SENTENCES
from diin_data.reading.pair_file import PairFile, Reading
from diin_data.reading.sources import Source
from diin_tf.cli.reading_options import reading_choices
from diin_tf.cli.tables import table
from diin_tf.experiments import find

_FIRST_ROWS = 5


class _Findings(TypedDict):
    pairs: int
    unlabelled: int
    labels: dict[str, int]
    splits: dict[str, int]
    layout: str
    columns: Mapping[str, str]
    lengths: dict[str, dict[str, float]]  # for each side, the mean and the maximum
    cropped: int
    first_rows: list[dict[str, str | None]]


def inspect(arguments: Namespace) -> None:
    labels = checked_labels(arguments.labels) if arguments.labels else NLI_LABELS
    reading = Reading(
        labels, labels if arguments.labels else None, two_way=True, **reading_choices(arguments)
    )
    settings = find(arguments.experiment).settings
    changes = {"ignore_parses": True} if arguments.ignore_parses else {}
    featuriser = settings.changed(changes).featuriser()
    found = _survey(PairFile(Source.named(arguments.file), reading), featuriser)
    if arguments.json:
        print(json.dumps(found))
        return

    unit = "tokens" if featuriser.has_words else "characters"
    facts = {
        "Layout": found["layout"],
        "Columns": ", ".join(f"{role} = {name}" for role, name in found["columns"].items()),
        "Pairs": f"{found['pairs']:,}, of which {found['unlabelled']:,} are unlabelled",
        **({"Splits": _counted(found["splits"])} if found["splits"] else {}),
        "Labels": _counted(found["labels"]),
        **{
            f"{side.title()} length": f"{n['mean']:.1f} {unit} on average, {n['max']:,} at most"
            for side, n in found["lengths"].items()
        },
        "Cropped": f"{found['cropped']:,} pairs ({found['cropped'] / found['pairs']:.1%}) have a"
        f" sentence over the {featuriser.max_tokens} {unit} of {arguments.experiment}",
    }
    print(table(facts.items()), end="\n\n")
    shown = ("id", "premise", "hypothesis", "label")
    rows = [[_shortened(row[name] or "-") for name in shown] for row in found["first_rows"]]
    print(table(rows, shown))


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{name or '(none)'} {count:,}" for name, count in counts.items())


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 50 else f"{line[:49]}…"


def _survey(file: PairFile, featuriser: Featuriser) -> _Findings:
    names = dict(enumerate(file.reading.labels)) | {NOT_ENTAILED: "not_entailment"}
    counts: Counter[int] = Counter()
    first_rows: list[dict[str, str | None]] = []
    total, longest, cropped = np.zeros(2, int), np.zeros(2, int), 0
    for pair in progress_bar(f"Reading {file.source.name}", file):
        counts[pair.label] += 1
        lengths = [len(featuriser.tokens(sentence)) for sentence in (pair.premise, pair.hypothesis)]
        total, longest = total + lengths, np.maximum(longest, lengths)
        cropped += max(lengths) > featuriser.max_tokens
        if len(first_rows) < _FIRST_ROWS:
            first_rows.append({**pair.fields(), "label": names.get(pair.label)})
    if not counts[NOT_ENTAILED]:
        del names[NOT_ENTAILED]
    return {
        "pairs": counts.total(),
        "unlabelled": counts[UNLABELLED],
        "labels": {
            name: counts[index]
            for index, name in names.items()
            if counts[index] or not file.is_two_way
        },
        "splits": file.splits().rows,
        "layout": file.layout,
        "columns": file.columns,
        "lengths": {
            side: {"mean": total[i] / counts.total(), "max": int(longest[i])}
            for i, side in enumerate(SENTENCES)
        },
        "cropped": cropped,
        "first_rows": first_rows,
    }
