"""Finds the label column, and what its numbers mean, from a file's first rows."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from diin_data.reading.labels import NUMBERED_TWO_WAY, UNLABELLED, normalised
from diin_data.reading.labels.reader import LabelReader
from diin_data.reading.names import KNOWN_NAMES, leaf, plain
from diin_data.reading.rows import Scan

Values = Mapping[str, list[str]]  # by column

# Such a column is the label only if its values are labels: `similarity` may hold scores.
_POSSIBLE_NAMES = (
    *("gold", "majority_label", "labels", "similarity", "Quality", "label_text", "label_name"),
    *("nli_label", "entailment", "class", "choice", "accept", "cats", *KNOWN_NAMES["label"]),
)
# A model's answers, or one annotator's.
_NOT_GOLD = re.compile(r"model|pred|guess|output|annotator|worker|label\d|old|orig|prev")
# The premise and hypothesis of LLM-AggreFact and of TRUE, whose 1 is entailment.
_BENCHMARKS = (("doc", "claim"), ("grounding", "generatedtext"))


class LabelColumn(NamedTuple):
    name: str | None
    unread: str | None = None  # a column of label names that the user may have meant


def choose_label_column(
    labels: LabelReader, scan: Scan, used: Mapping[str, str], values: Values
) -> LabelColumn:
    """`used` names the column of each role. Tells `labels` any order that the data states."""
    is_chosen = "label" in scan.reading.columns
    unused = {} if is_chosen else {n: v for n, v in values.items() if n not in used.values()}
    column = used.get("label") or _under_unusual_name(labels, unused)
    texts = values.get(column or "", [])
    of_names = [n for n in unused if n != column and _holds_gold_names(labels, n, unused[n])]
    if column is None or not any(texts):
        return LabelColumn(column, next(iter(of_names), None))
    numbers = {normalised(text) for text in texts if labels.find(text) != UNLABELLED}
    if column in scan.class_names:
        labels.use_stored_order(scan.class_names[column], "as stored with the data")
    elif numbers and labels.is_order_assumed and all(map(labels.is_number, numbers)):
        if spelled := next((n for n in of_names if _spells_out(texts, unused[n])), None):
            return LabelColumn(spelled)
        sentences = plain(used.get("premise", "")), plain(used.get("hypothesis", ""))
        if sentences in _BENCHMARKS and plain(column) == "label" and numbers <= {"0", "1"}:
            labels.use_stored_order(NUMBERED_TWO_WAY, "as in the benchmark with these columns")
    return LabelColumn(column)


def _under_unusual_name(labels: LabelReader, unused: Values) -> str | None:
    for wanted in _POSSIBLE_NAMES:
        for name, texts in unused.items():
            if leaf(name) == plain(wanted):
                classes = set(map(labels.find, texts)) - {UNLABELLED}
                may_be_numbers = wanted not in ("entailment", "class", "choice", "accept")
                if may_be_numbers and classes and None not in classes:
                    return name
                if any(map(labels.is_name, texts)):
                    return name
    return None


def _holds_gold_names(labels: LabelReader, name: str, texts: list[str]) -> bool:
    kinds = {labels.is_name(text) for text in texts if labels.find(text) != UNLABELLED}
    return kinds == {True} and not _NOT_GOLD.search(plain(name).replace("gold", ""))


def _spells_out(numbers: list[str], names: list[str]) -> bool:
    """Whether each number goes with one name, and each name with one number."""
    found = {(normalised(a), normalised(b)) for a, b in zip(numbers, names, strict=True)}
    return len(found) == len(dict(found)) == len({name for _, name in found})
