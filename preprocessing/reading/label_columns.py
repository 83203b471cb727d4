"""Finds labels under unusual names, by the values of a file's first rows."""

from collections.abc import Sequence

from preprocessing.reading.columns import KNOWN_NAMES, POSSIBLE_LABEL_NAMES, plain
from preprocessing.reading.label_reader import LabelReader
from preprocessing.reading.labels import UNLABELLED
from preprocessing.reading.rows import Row, text_of

Values = dict[str, list[str]]  # by column


def values_of(sample: Sequence[Row]) -> Values:
    rows = [dict(zip(row.names, row.values, strict=True)) for row in sample]
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [text_of(row.get(name)) or "" for row in rows] for name in names}


def find_label_column(labels: LabelReader, unused: Values) -> str | None:
    """A column whose name may mean the label, and whose first values are labels."""
    for wanted in (*POSSIBLE_LABEL_NAMES, *KNOWN_NAMES["label"]):
        for name, texts in unused.items():
            if plain(name.rpartition(".")[2]) == plain(wanted):
                classes = set(map(labels.find, texts)) - {UNLABELLED}
                if (classes and None not in classes) or any(map(labels.is_name, texts)):
                    return name
    return None


def columns_of_label_names(labels: LabelReader, unused: Values) -> list[str]:
    return [
        name
        for name, texts in unused.items()
        if {labels.is_name(text) for text in texts if labels.find(text) != UNLABELLED} == {True}
    ]
