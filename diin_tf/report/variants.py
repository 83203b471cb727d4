"""Groups finished runs into variants: runs that differ in nothing but their seed."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from diin_data.files import key_of
from diin_data.reading.labels import TWO_WAY_LABELS, are_nli, entailment_index
from diin_tf.errors import UserError
from diin_tf.experiments import EXPERIMENTS, Experiment
from diin_tf.experiments.groups import Value
from diin_tf.experiments.settings import Settings
from diin_tf.runs.folder import RunFolder, ScoredPair
from diin_tf.runs.record import Results, RunRecord
from diin_tf.runs.stored_model import StoredModel

_SEED_FOLDER = re.compile(r"seed-?\d+(-limit-\d+)?")


class Run(RunFolder):
    """A report builds no model, and so needs none of the user's own code."""

    @cached_property
    def settings(self) -> Settings:
        return self.record.known_settings(self.record_path)

    def deciding_settings(self) -> dict[str, Value]:
        known = type(self.settings).model_fields.keys() - {"features"}
        own = {key: value for key, value in self.record.settings.items() if key not in known}
        return _deciding(self.settings) | own


class Departure(NamedTuple):
    text: str
    content: tuple[str, ...] = ()  # tells apart files of the same name


@dataclass(frozen=True)
class Scores:
    """A variant's predictions on one data set."""

    role: str
    rows: list[ScoredPair]  # of its first seed
    correct: np.ndarray  # (seeds, pairs)
    predicted: np.ndarray  # (seeds, pairs), label names
    known_words: float | None
    official: str | None

    def majority(self, members: Sequence[int] | None = None) -> float:
        """The accuracy of always giving the commonest gold label, of all pairs or of some."""
        rows = self.rows if members is None else [self.rows[index] for index in members]
        return max(Counter(row["gold_label"] for row in rows).values()) / len(rows)


@dataclass(eq=False)
class Variant:
    runs: list[Run]
    name: str = ""
    scores: dict[str, Scores] = field(default_factory=dict)

    @property
    def record(self) -> RunRecord:
        return self.runs[0].record

    @property
    def experiment(self) -> str:
        return self.record.experiment

    @property
    def is_hypothesis_only(self) -> bool:
        return self.runs[0].settings.hypothesis_only

    @property
    def shortens(self) -> Experiment | None:
        return EXPERIMENTS[self.experiment].shortens if self.experiment in EXPERIMENTS else None

    @property
    def paper_row(self) -> Experiment | None:
        """The experiment whose published scores stand beside ours."""
        experiment = self.shortens or EXPERIMENTS.get(self.experiment)
        is_comparable = experiment and experiment.published and not self.is_hypothesis_only
        return experiment if is_comparable else None

    @property
    def is_as_published(self) -> bool:
        return bool(self.paper_row) and not self.shortens and not self.departures

    def main_set(self, among: Collection[str] | None = None) -> str | None:
        """Its first test set, or else its first dev set."""
        names = [name for name in self.scores if among is None or name in among]
        return min(names, key=lambda name: self.scores[name].role != "test", default=None)

    @cached_property
    def results(self) -> list[Results]:
        return [results for run in self.runs if (results := run.results())]

    @cached_property
    def departures(self) -> dict[str, Departure]:
        """How it differs from the experiment as published, or from its base if it is a user's."""
        record, settings = self.record, self.runs[0].settings
        original = EXPERIMENTS.get(self.experiment) or EXPERIMENTS.get(record.base or "")
        ours = self.runs[0].deciding_settings()
        theirs = _deciding(original.settings if original else type(settings)())
        found = {k: Departure(f"{k}={v}") for k, v in ours.items() if theirs.get(k) != v}
        for role, files in record.files.items():
            if any(file.given or not record.official.get(role, True) for file in files):
                names = ", ".join(file.name for file in files)
                found[f"{role} files"] = Departure(f"{role}: {names}", (*record.digests(role),))
        for name, choice in _reading_choices(record).items():
            if choice:
                found[name] = Departure(f"{name}: {choice}")
        if record.init_from:
            found["init_from"] = Departure(f"started from {record.init_from}")
        if record.teacher:
            found["teacher"] = Departure(f"taught by {record.teacher}")
        return found

    def departures_beside(self, *ignored: str) -> dict[str, Departure]:
        return {key: found for key, found in self.departures.items() if key not in ignored}


def _reading_choices(record: RunRecord) -> dict[str, object]:
    return record.model_dump(include={"columns", "label_map", "where"})


def _deciding(settings: Settings) -> dict[str, Value]:
    """The settings, other than the seed, that a score depends on."""
    values = settings.fixed() | {"steps": settings.steps, "eval_every": settings.eval_every}
    del values["seed"]
    return values | {"labels": ",".join(settings.labels)}


def find_runs(paths: Sequence[Path]) -> list[Run]:
    """Each path is a run, or a folder with runs below it."""
    found: dict[Path, Run] = {}
    for path in paths:
        if not (records := sorted(path.rglob("run.json"))):
            is_packed = StoredModel.named(path).packed_weights_path.is_file()
            hint = "; it is a model without results, which `diin evaluate` can score" * is_packed
            raise UserError(f"there is no run in {path}{hint}")
        for record in records:
            found.setdefault(record.resolve(), Run(record.parent))
    return list(found.values())


def group_runs(runs: Sequence[Run]) -> tuple[list[Variant], list[str]]:
    """The variants, and notes on runs that are left out or were trained on scored pairs."""
    groups: dict[str, list[Run]] = {}
    notes = []
    for run in runs:
        record = run.record
        if run.results() is None:
            notes.append(f"{run.path} is unfinished, and is left out.")
            continue
        data = {role: record.digests(role) for role in record.files}
        parent = record.init_from_digest or record.init_from
        start = _reading_choices(record), parent, record.teacher_digest or record.teacher
        key = key_of(record.experiment, run.deciding_settings(), data, start)
        group = groups.setdefault(key, [])
        if any(other.settings.seed == run.settings.seed for other in group):
            notes.append(f"{run.path} repeats another run's settings and seed, and is left out.")
        else:
            group.append(run)
    if not groups:
        raise UserError("none of these runs has finished")
    variants = [
        Variant(sorted(group, key=lambda run: run.settings.seed)) for group in groups.values()
    ]
    order = {name: index for index, name in enumerate(EXPERIMENTS)}
    variants.sort(key=lambda v: (order.get(v.experiment, len(order)), v.record.train_pairs))
    for variant, name in zip(variants, _run_names([v.runs for v in variants]), strict=True):
        variant.name = name
        notes += [
            f"{score.in_training:,} of the {score.pairs:,} pairs of {data_set} are also training"
            f" pairs of {name}."
            for data_set, score in variant.results[0].scores.items()
            if score.in_training
        ]
    _read_scores(variants)
    return variants, notes


def _read_scores(variants: Sequence[Variant]) -> None:
    """A data set is known by its pairs, so that only the same pairs are ever compared."""
    found = []
    first_seen: dict[str, tuple[str, str]] = {}  # by content: its name, and in which variant
    for variant in variants:
        for position, name in enumerate(variant.results[0].scores):
            scores = _scores_at(variant, position)
            pairs = [(row["premise"], row["hypothesis"], row["gold_label"]) for row in scores.rows]
            first_seen.setdefault(content := key_of(pairs), (name, variant.name))
            found.append((variant, content, scores))
    uses = Counter(name for name, _ in first_seen.values())
    for variant, content, scores in found:
        name, owner = first_seen[content]
        variant.scores[name if uses[name] == 1 else f"{name} of {owner}"] = scores


def _scores_at(variant: Variant, position: int) -> Scores:
    """By position, since the seeds may have read the same content under other file names."""
    names, scores = zip(*(list(r.scores.items())[position] for r in variant.results), strict=True)
    count = scores[0].pairs
    seeds = [run.predictions(name, count) for run, name in zip(variant.runs, names, strict=True)]
    predicted = np.array([[row["label"] for row in seed] for seed in seeds])
    known = [score.known_words.accuracy for score in scores if score.known_words]
    gold = np.array([row["gold_label"] for row in seeds[0]])
    labels = variant.runs[0].settings.labels
    is_correct = predicted == gold
    if are_nli(labels):  # a two-way row is right with either of the other two labels
        is_other = predicted != labels[entailment_index(labels) or 0]
        is_correct |= (gold == TWO_WAY_LABELS[1]) & is_other
    return Scores(
        scores[0].role,
        seeds[0],
        is_correct,
        predicted,
        float(np.mean(known)) if known else None,
        scores[0].official,
    )


def _run_names(groups: Sequence[Sequence[Run]]) -> list[str]:
    """A name for each group of seeds, from as few levels of their folders as tell them apart."""
    shortest = names = [_name(runs, 1) for runs in groups]
    for levels in range(2, max(len(runs[0].path.resolve().parts) for runs in groups)):
        counts = Counter(names)
        names = [
            name if counts[name] == 1 else _name(runs, levels)
            for name, runs in zip(names, groups, strict=True)
        ]
    # Those that are still alike lie in one folder, and differ only in the folders of their seeds.
    counts = Counter(names)
    return [
        name if counts[name] == 1 else f"{short}/{', '.join(run.path.name for run in runs)}"
        for name, short, runs in zip(names, shortest, groups, strict=True)
    ]


def _name(runs: Sequence[Run], levels: int) -> str:
    folders = [run.path.resolve() for run in runs]
    limit = ""
    if all(_SEED_FOLDER.fullmatch(folder.name) for folder in folders):
        limit = f" (limit={runs[0].settings.limit})" * ("limit" in folders[0].name)
        folders = [folder.parent for folder in folders]
    names = list(dict.fromkeys(_last(folder, levels) for folder in folders))
    if len(names) == 1:
        return names[0] + limit
    return (os.path.commonprefix(names).rstrip("-_. /") or ", ".join(names)) + limit


def _last(path: Path, levels: int) -> str:
    return "/".join(path.parts[1:][-levels:])
