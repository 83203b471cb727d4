"""The report's closer looks: accuracy on groups of pairs, confusions and mistakes."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from diin_data.files import key_of
from diin_tf import figures
from diin_tf.inference.scores import confusion_matrix
from diin_tf.report import phenomena
from diin_tf.report.comparison import estimate
from diin_tf.report.content import Percent, Row, Section, Table
from diin_tf.report.phenomena import Groups
from diin_tf.report.variants import Scores, Variant
from diin_tf.runs.folder import ScoredPair

_MISTAKES = 5
_LENGTH_LIMITS = (15, 20, 30, 45)
_LENGTH_NAMES = ("up to 15", "16–20", "21–30", "31–45", "over 45")

Key = TypeVar("Key", int, str)
DataSets = Mapping[str, Mapping[str, Scores]]  # for each data set, each variant's scores


def data_sets(variants: Sequence[Variant]) -> DataSets:
    found: dict[str, dict[str, Scores]] = defaultdict(dict)
    for variant in variants:
        for name, scores in variant.scores.items():
            found[name][variant.name] = scores
    return found


def _pairs(sets: DataSets, name: str) -> list[ScoredPair]:
    return next(iter(sets[name].values())).rows


def _file_name(kind: str, data_set: str) -> str:
    """A name that had to be altered gets a digest, so that no two become one."""
    safe = re.sub(r"[^A-Za-z0-9._-]+", "_", data_set)
    return f"{kind}-{safe}" + (f"-{key_of(data_set)[:8]}" if safe != data_set else "")


def _by_group(
    kind: str, title: str, text: str, sets: DataSets, groupings: Mapping[str, Groups]
) -> Section | None:
    pictures = {}
    rows: list[Row] = []
    for name, groups in groupings.items():
        if not groups:
            continue
        estimates = {
            variant: {g: estimate(scores.correct[:, at]) for g, at in groups.items()}
            for variant, scores in sets[name].items()
        }
        sizes = {group: len(at) for group, at in groups.items()}
        any_scores = next(iter(sets[name].values()))
        majority = {group: any_scores.majority(at) for group, at in groups.items()}
        pictures[_file_name(kind, name)] = figures.by_group(name, sizes, estimates, majority)
        rows += [
            {
                "Data": name,
                "Group": group,
                "Pairs": size,
                "Experiment": variant,
                "Accuracy": Percent(found[group].accuracy),
                "95% low": Percent(found[group].low),
                "95% high": Percent(found[group].high),
                "Majority": Percent(majority[group]),
            }
            for group, size in sizes.items()
            for variant, found in estimates.items()
        ]
    if not rows:
        return None
    text += " Bars are 95% intervals, dashes the majority baseline, and brackets the group's size."
    return Section(title, text, pictures, [Table(kind, rows, is_detail=True)])


def _grouped(
    sets: DataSets, key: Callable[[ScoredPair], Key], name_of: Callable[[Key], str] = str
) -> dict[str, Groups]:
    found = {}
    for name in sets:
        groups = defaultdict(list)
        for index, pair in enumerate(_pairs(sets, name)):
            groups[key(pair)].append(index)
        if len(groups) > 1:  # a single group would only repeat the score
            found[name] = {name_of(g): groups[g] for g in sorted(groups) if g != ""}
    return found


def phenomena_section(sets: DataSets, folder: Path | None, all_tags: bool) -> Section | None:
    if folder is None:
        return None
    ids = {name: [pair["id"] for pair in _pairs(sets, name)] for name in sets}
    groups, notes = phenomena.tagged_rows(folder, ids, all_tags)
    which = "Pairs count for each of their tags." if all_tags else "Pairs with exactly one tag."
    title, text = "Accuracy by linguistic phenomenon", " ".join([which, *notes])
    # The notes say why no pair counts, where none does.
    return _by_group("phenomena", title, text, sets, groups) or Section(title, text)


def genres_section(sets: DataSets) -> Section | None:
    groups = _grouped(sets, lambda pair: pair["genre"])
    return _by_group("genres", "Accuracy by genre", "The mean over seeds.", sets, groups)


def lengths_section(sets: DataSets) -> Section | None:
    def band(pair: ScoredPair) -> int:
        return bisect_left(_LENGTH_LIMITS, len(f"{pair['premise']} {pair['hypothesis']}".split()))

    groups = _grouped(sets, band, _LENGTH_NAMES.__getitem__)
    text = "By the number of words in both sentences together."
    return _by_group("lengths", "Accuracy by length", text, sets, groups)


def confusion_section(sets: DataSets) -> Section:
    pictures = {}
    rows: list[Row] = []
    for name, by_variant in sets.items():
        labels = list({k: 0 for s in by_variant.values() for k in s.rows[0]["probabilities"]})
        labels += sorted({pair["gold_label"] for pair in _pairs(sets, name)}.difference(labels))
        number = np.vectorize({label: index for index, label in enumerate(labels)}.get)
        gold = number([pair["gold_label"] for pair in _pairs(sets, name)])
        matrices = {
            variant: confusion_matrix(gold, number(s.predicted), len(labels)) / len(s.predicted)
            for variant, s in by_variant.items()
        }
        pictures[_file_name("confusion", name)] = figures.confusion(matrices, labels, name)
        rows += [
            {"Data": name, "Experiment": variant, "Gold": labels[g], "Predicted": labels[p]}
            | {"Pairs": round(float(count), 2)}
            for variant, matrix in matrices.items()
            for (g, p), count in np.ndenumerate(matrix)
            if count or len(labels) <= figures.MOST_LABELS_WITH_COUNTS
        ]
    text = "Numbers of pairs, as the mean over seeds."
    return Section("Confusion matrices", text, pictures, [Table("confusion", rows, True)])


def mistakes_section(sets: DataSets) -> Section | None:
    rows: list[Row] = []
    for name, by_variant in sets.items():
        for variant, scores in by_variant.items():
            wrong = [scores.rows[index] for index in np.flatnonzero(~scores.correct[0])]
            wrong.sort(key=lambda row: -row["probabilities"][row["label"]])
            rows += [
                {
                    "Data": name,
                    "Experiment": variant,
                    "Id": row["id"],
                    "Premise": row["premise"],
                    "Hypothesis": row["hypothesis"],
                    "Gold": row["gold_label"],
                    "Predicted": row["label"],
                    "Confidence": Percent(row["probabilities"][row["label"]]),
                }
                for row in wrong[:_MISTAKES]
            ]
    text = f"Up to {_MISTAKES} for each experiment's first seed."
    tables = [Table("mistakes", rows)]
    return Section("Most confident mistakes", text, tables=tables) if rows else None
