"""Groups finished runs into variants: runs that differ in nothing but their seed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from diin_tf.errors import UserError
from diin_tf.experiments import EXPERIMENTS
from diin_tf.experiments.settings import Settings
from diin_tf.runs.folder import RunFolder
from preprocessing.downloads import ARCHIVES
from preprocessing.reading.sources import key_of

_LONGEST_NAME = 48
_TRAINING_PAIRS = {"snli": 549_367, "multinli": 392_702}


@dataclass(frozen=True)
class Scores:
    """A variant's predictions on one data set."""

    role: str
    rows: list[dict[str, Any]]  # of its first seed
    correct: np.ndarray  # (seeds, pairs)
    predicted: np.ndarray  # (seeds, pairs), label names
    known_words: float | None


@dataclass(eq=False)
class Variant:
    runs: list[RunFolder]
    name: str = ""
    scores: dict[str, Scores] = field(default_factory=dict)

    @property
    def record(self) -> dict[str, Any]:
        return self.runs[0].record

    @property
    def experiment(self) -> str:
        return self.record["experiment"]

    @cached_property
    def departures(self) -> dict[str, str]:
        """How it differs from the experiment as published, or from its base if it is a user's."""
        record = self.record
        original = EXPERIMENTS.get(self.experiment) or EXPERIMENTS.get(record["base"])
        ours = _deciding(self.runs[0].settings)
        theirs = _deciding(original.settings) if original else {}
        found = {key: f"{key}={value}" for key, value in ours.items() if theirs.get(key) != value}
        for role, files in record["files"].items():
            if any(file["given"] for file in files) or (files and self._is_cut_down(role)):
                names = ", ".join(f"{file['name']} [{file['digest'][:6]}]" for file in files)
                found[f"{role} files"] = f"{role}: {names}"
        if record["columns"]:
            found["columns"] = f"columns: {record['columns']}"
        if record["init_from"]:
            found["init_from"] = f"started from {record['init_from']}"
        return found

    def _is_cut_down(self, role: str) -> bool:
        """Whether a file in the data folder is less than the official one whose name it has."""
        settings, record = self.runs[0].settings, self.record
        if role == "train" and settings.corpus in _TRAINING_PAIRS:
            return record["corpus_pairs"] != _TRAINING_PAIRS[settings.corpus]
        if role == "vectors" and settings.vectors in ARCHIVES:
            # However it is packed, it cannot be much smaller than the official archive.
            return record["files"][role][0]["bytes"] < 0.7 * ARCHIVES[settings.vectors].size
        return False

    def departures_beside(self, *ignored: str) -> dict[str, str]:
        return {key: text for key, text in self.departures.items() if key not in ignored}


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
            raise UserError(f"there is no run in {path}")
        for record in records:
            found.setdefault(record.resolve(), RunFolder(record.parent))
    return list(found.values())


def group_runs(runs: Sequence[RunFolder]) -> tuple[list[Variant], list[str]]:
    """The variants, and a note for each run that is left out."""
    groups: dict[str, list[RunFolder]] = {}
    notes = []
    for run in runs:
        record = run.record
        if run.results() is None:
            notes.append(f"{run.path} is unfinished, and is left out.")
            continue
        data = {role: [f["digest"] for f in files] for role, files in record["files"].items()}
        start = record["columns"], record["init_from"]
        group = groups.setdefault(
            key_of(record["experiment"], _deciding(run.settings), data, start), []
        )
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
    variants.sort(key=lambda v: (order.get(v.experiment, len(order)), v.record["train_pairs"]))
    _name(variants)
    _read_scores(variants)
    return variants, notes


def _name(variants: Sequence[Variant]) -> None:
    """Variants of one experiment are told apart by their differences, or else by a number."""
    numbers: Counter[str] = Counter()
    for variant in variants:
        numbers[variant.experiment] += 1
        siblings = [other for other in variants if other.experiment == variant.experiment]
        own = [
            text
            for key, text in variant.departures.items()
            if any(other.departures.get(key) != text for other in siblings)
        ]
        name = f"{variant.experiment} ({', '.join(own)})" if own else variant.experiment
        if len(name) > _LONGEST_NAME or any(other.name == name for other in siblings):
            name = f"{variant.experiment} #{numbers[variant.experiment]}"
        variant.name = name


def _read_scores(variants: Sequence[Variant]) -> None:
    """A data set is known by its pairs, so that only the same pairs are ever compared."""
    names: dict[str, str] = {}
    for variant in variants:
        results = [(run.results() or {})["scores"] for run in variant.runs]
        for position, (name, score) in enumerate(results[0].items()):
            # Seeds may have read the same content under other file names.
            own = [list(of_run.items())[position] for of_run in results]
            seeds = [run.predictions(n) for run, (n, _) in zip(variant.runs, own, strict=True)]
            rows = seeds[0]
            content = key_of(
                [(row["premise"], row["hypothesis"], row["gold_label"]) for row in rows]
            )
            if content not in names:
                names[content] = f"{name} [{content[:6]}]" if name in names.values() else name
            predicted = np.array([[row["label"] for row in seed] for seed in seeds])
            known = [s["known_words"]["accuracy"] for _, s in own if "known_words" in s]
            variant.scores[names[content]] = Scores(
                score["role"],
                rows,
                predicted == np.array([row["gold_label"] for row in rows]),
                predicted,
                float(np.mean(known)) if known else None,
            )


def base_of(variant: Variant, variants: Sequence[Variant]) -> Variant | None:
    """The closest run of the base experiment on the same data, else a plainer run of this one."""

    def distance(other: Variant) -> int:
        return len(variant.departures.items() ^ other.departures.items())

    def training_data(of: Variant) -> tuple[Any, ...]:
        return [file["digest"] for file in of.record["files"]["train"]], of.runs[0].settings.limit

    alike = [v for v in variants if v is not variant and training_data(v) == training_data(variant)]
    bases = [other for other in alike if other.experiment == variant.record["base"]]
    plainer = [
        other
        for other in alike
        if other.experiment == variant.experiment
        and other.departures.items() < variant.departures.items()
    ]
    return min(bases or plainer, key=distance, default=None)
