"""Groups finished runs into variants: runs that differ in nothing but their seed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from diin_data.files import key_of
from diin_data.reading.labels import TWO_WAY_LABELS, are_nli, entailment_index
from diin_tf.errors import UserError
from diin_tf.experiments import EXPERIMENTS
from diin_tf.experiments.settings import Settings
from diin_tf.report.names import run_names
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.record import Results, RunRecord
from diin_tf.runs.stored_model import StoredModel


class Departure(NamedTuple):
    text: str
    content: tuple[str, ...] = ()  # tells apart files of the same name


@dataclass(frozen=True)
class Scores:
    """A variant's predictions on one data set."""

    role: str
    rows: list[dict[str, Any]]  # of its first seed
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
    runs: list[RunFolder]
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
    def published(self) -> Mapping[str, float]:
        """The experiment's published scores, by split."""
        experiment = EXPERIMENTS.get(self.experiment)
        return experiment.published if experiment and not self.is_hypothesis_only else {}

    @property
    def is_as_published(self) -> bool:
        return bool(self.published) and not self.departures

    @cached_property
    def results(self) -> list[Results]:
        return [results for run in self.runs if (results := run.results())]

    @cached_property
    def departures(self) -> dict[str, Departure]:
        """How it differs from the experiment as published, or from its base if it is a user's."""
        record, settings = self.record, self.runs[0].settings
        original = EXPERIMENTS.get(self.experiment) or EXPERIMENTS.get(record.base or "")
        ours = _deciding(settings)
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


def _reading_choices(record: RunRecord) -> dict[str, Any]:
    return record.model_dump(include={"columns", "label_map", "where"})


def _deciding(settings: Settings) -> dict[str, Any]:
    """The settings, other than the seed, that a score depends on."""
    values = settings.fixed() | {"steps": settings.steps, "eval_every": settings.eval_every}
    del values["seed"]
    return values | {"labels": ",".join(settings.labels)}


def find_runs(paths: Sequence[Path]) -> list[RunFolder]:
    """Each path is a run, or a folder with runs below it."""
    found: dict[Path, RunFolder] = {}
    for path in paths:
        if not (records := sorted(path.rglob("run.json"))):
            is_packed = StoredModel.named(path).packed_weights_path.is_file()
            hint = "; it is a model without results, which `diin evaluate` can score" * is_packed
            raise UserError(f"there is no run in {path}{hint}")
        for record in records:
            found.setdefault(record.resolve(), RunFolder(record.parent))
    return list(found.values())


def group_runs(runs: Sequence[RunFolder]) -> tuple[list[Variant], list[str]]:
    """The variants, and notes on runs that are left out or were trained on scored pairs."""
    groups: dict[str, list[RunFolder]] = {}
    notes = []
    for run in runs:
        record = run.record
        if run.results() is None:
            notes.append(f"{run.path} is unfinished, and is left out.")
            continue
        data = {role: record.digests(role) for role in record.files}
        parent = record.init_from_digest or record.init_from
        start = _reading_choices(record), parent, record.teacher_digest or record.teacher
        key = key_of(record.experiment, _deciding(run.settings), data, start)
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
    for variant, name in zip(variants, run_names([v.runs for v in variants]), strict=True):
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


def base_of(variant: Variant, variants: Sequence[Variant]) -> Variant | None:
    """The closest run of the base experiment on the same data, else a plainer run of this one."""

    def distance(other: Variant) -> int:
        return len(variant.departures.items() ^ other.departures.items())

    def training_data(other: Variant) -> tuple[Any, ...]:
        return other.record.digests("train"), other.runs[0].settings.limit

    alike = [v for v in variants if v is not variant and training_data(v) == training_data(variant)]
    bases = [other for other in alike if other.experiment == variant.record.base]
    plainer = [
        other
        for other in alike
        if other.experiment == variant.experiment
        and other.departures.items() < variant.departures.items()
    ]
    if variant.is_hypothesis_only:
        return min(plainer, key=distance, default=None)
    bases = [other for other in bases if not other.is_hypothesis_only]
    return min(bases or plainer, key=distance, default=None)


def hypothesis_only_twin(variant: Variant, variants: Sequence[Variant]) -> Variant | None:
    """The variant that differs from this one only in that it never saw a premise."""
    twins = (
        other
        for other in variants
        if other.is_hypothesis_only
        and other.experiment == variant.experiment
        and other.departures_beside("hypothesis_only") == variant.departures
    )
    return next(twins, None)
