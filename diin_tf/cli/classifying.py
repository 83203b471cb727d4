"""`classify`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain, islice, tee

from diin_data.reading.pair_file import PairFile, Reading
from diin_data.reading.sources import Source
from diin_tf.cli.predicting import FEW_PAIRS, open_model
from diin_tf.cli.reading_options import row_filter
from diin_tf.errors import UserError
from diin_tf.inference.classifying import TEMPLATE, Classes
from diin_tf.inference.outputs import write_table


def classify(arguments: Namespace) -> None:
    template = TEMPLATE if arguments.template is None else arguments.template
    classes = Classes.of(arguments.classes, template, arguments.multi_label)
    texts = _texts(arguments)
    first = list(islice(texts, FEW_PAIRS + 1))  # a file that cannot be read fails at once
    if not first:
        raise UserError(f"{arguments.file} holds no texts")
    model = open_model(arguments, eager=len(first) * len(classes.labels) <= FEW_PAIRS)
    named, read = tee(chain(first, texts))
    results = classes.classify(model, (text for _, text in read))
    for number, ((name, text), result) in enumerate(zip(named, results, strict=True)):
        if arguments.format == "jsonl":
            print(json.dumps({"id": name, **result}))
            continue
        row: dict[str, str | float] = {"id": name, "text": text, "label": result["label"] or ""}
        row |= {f"p_{label}": share for label, share in result["probabilities"].items()}
        row |= {"cropped": result["cropped"]}
        row |= {"labels": ",".join(result["labels"])} if "labels" in result else {}
        write_table(sys.stdout, [list(row)] * (not number) + [list(row.values())])


def _texts(arguments: Namespace) -> Iterator[tuple[str, str]]:
    """Each with its id."""
    if not arguments.file and sys.stdin.isatty():
        raise UserError("give a FILE, or its rows on standard input")
    source = Source.named(arguments.file or "-")
    names_columns = arguments.text_column or arguments.id_column or arguments.where
    if source.name.lower().endswith((".txt", ".txt.gz")) and not names_columns:
        return ((str(number), line.strip()) for number, line in source.lines() if line.strip())
    columns = dict.fromkeys(("premise", "hypothesis"), arguments.text_column or "text")
    columns |= {"id": arguments.id_column} if arguments.id_column else {}
    where = row_filter(arguments.where)
    reading = Reading(columns=columns, where=where, use_labels=False, has_one_text=True)
    return PairFile(source, reading).texts()
