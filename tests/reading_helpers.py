"""Reads pairs as the commands do, from their options."""

import argparse
import shlex

import pytest

from diin_data.errors import InputError
from diin_data.reading.formats.memory import as_source
from diin_data.reading.pair_file import PairFile, Reading
from diin_tf.cli.reading_options import add_reading_options, reading_choices

ROWS = [("A dog runs.", "It moves.", 0), ("A dog runs.", "It is Rex.", 1), ("Café, 9", "Tea", 2)]
DICTS = [dict(zip(("premise", "hypothesis", "label"), row, strict=True)) for row in ROWS]


def opened(pairs, flags="", **reading):
    """`--labels` gives the order of the numbers, as it does for `evaluate`."""
    parser = argparse.ArgumentParser(exit_on_error=False)
    add_reading_options(parser)
    arguments = parser.parse_args(shlex.split(flags))
    order = tuple(arguments.labels.split(",")) if arguments.labels else None
    choices = {"numeric_order": order, **reading_choices(arguments), **reading}
    return PairFile(as_source(pairs, "pairs"), Reading(**choices))


def triples(file):
    return [(pair.premise.text, pair.hypothesis.text, pair.label) for pair in file]


def read(pairs, flags="", **reading):
    return triples(opened(pairs, flags, **reading))


def warnings_of(pairs, flags="", **reading):
    file = opened(pairs, flags, **reading)
    list(file)
    return file.warnings


def refusal(pairs, flags="", **reading):
    with pytest.raises(InputError) as caught:
        read(pairs, flags, **reading)
    return str(caught.value)


def written(folder, content, name="pairs.txt"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name
