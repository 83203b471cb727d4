"""The folder that holds a run. `docs/runs.md` gives its format. Needs no TensorFlow."""

import gzip
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from diin_tf.errors import UserError
from diin_tf.experiments.settings import Settings
from diin_tf.runs.record import ModelRecord, Results, RunRecord, reading
from preprocessing.files import remove_leftovers, replacing
from preprocessing.vocabulary import Vocabulary

PRETRAINED_FOLDER = Path(__file__).parents[1] / "pretrained"
_PREDICTION_KEYS = ("id", "genre", "premise", "hypothesis", "gold_label", "label", "probabilities")


def read_vocabulary(path: Path, record: ModelRecord) -> Vocabulary:
    with reading(path):
        vocabulary = Vocabulary.load(path)
    if record.vocabulary_digest not in (None, vocabulary.digest):
        raise foreign_vocabulary_error(path)
    return vocabulary


def foreign_vocabulary_error(path: Path) -> UserError:
    return UserError(f"{path} does not belong to this model; put back the one that it came with")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record_path = path / "run.json"
        self.vocabulary_path = path / "vocabulary.json"
        self.best_model_path = path / "best.keras"
        self.packed_weights_path = path / "weights.npz"  # a packed model has no best.keras
        self.checkpoint_path = path / "checkpoint.npz"
        self.metrics_path = path / "metrics.jsonl"
        self.results_path = path / "results.json"
        # While a finished run is extended, its results wait here in case the best model stays.
        self.earlier_results_path = path / "earlier-results.json"
        self.predictions_path = path / "predictions"
        self.tensorboard_path = path / "tensorboard"

    @classmethod
    def named(cls, name: Path) -> Self:
        """The run that a user names. A folder called `pretrained` comes before the package's."""
        is_ours = str(name) == PRETRAINED_FOLDER.name and not name.is_dir()
        return cls(PRETRAINED_FOLDER if is_ours else name)

    @property
    def has_model(self) -> bool:
        return self.best_model_path.is_file() or self.packed_weights_path.is_file()

    @property
    def parts(self) -> list[Path]:
        """The files and folders that training writes."""
        return [path for name, path in vars(self).items() if name.endswith("_path")]

    @cached_property
    def record(self) -> RunRecord:
        if not self.record_path.is_file():
            inside = next(self.path.glob("*/run.json"), None)
            hint = f"; did you mean {inside.parent}?" if inside else ""
            if not inside and str(self.path) == PRETRAINED_FOLDER.name:
                hint = "; rename this folder in order to use the package's model of that name"
            raise UserError(f"{self.path} is not a run folder: it has no run.json{hint}")
        return RunRecord.load(self.record_path)

    @cached_property
    def settings(self) -> Settings:
        return self.record.checked_settings(self.record_path)

    def vocabulary(self) -> Vocabulary:
        return read_vocabulary(self.vocabulary_path, self.record)

    def write_record(self, record: RunRecord) -> None:
        record.save(self.record_path)
        self.record, self.settings = record, record.checked_settings(self.record_path)

    def write_vocabulary(self, vocabulary: Vocabulary) -> None:
        with replacing(self.vocabulary_path) as partial:
            vocabulary.save(partial)

    def metrics(self) -> list[dict[str, Any]]:
        with reading(self.metrics_path), self.metrics_path.open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines if line.endswith("\n")]

    def results(self) -> Results | None:
        """The final scores, or None while the run is unfinished."""
        return Results.load(self.results_path) if self.results_path.is_file() else None

    def latest_results(self) -> Results | None:
        """The best model's scores, also while the run is being extended."""
        path = self.earlier_results_path
        return self.results() or (Results.load(path) if path.is_file() else None)

    def predictions(self, name: str, pairs: int) -> list[dict[str, Any]]:
        path = self._predictions_file(name)
        with reading(path), gzip.open(path, "rt", encoding="utf-8") as lines:
            rows = [{key: row[key] for key in _PREDICTION_KEYS} for row in map(json.loads, lines)]
            if len(rows) != pairs:
                raise ValueError(f"it has {len(rows):,} rows for {pairs:,} pairs")
        return rows

    def write_predictions(self, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
        with replacing(self._predictions_file(name)) as partial, gzip.open(partial, "wt") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)

    def remove_predictions(self, keep: Collection[str] = ()) -> None:
        kept = set(map(self._predictions_file, keep))
        for path in set(self.predictions_path.glob("*.jsonl.gz")) - kept:
            path.unlink()

    def remove_results(self) -> None:
        """Call it before the best model is replaced, so that no other model's results remain."""
        self.results_path.unlink(missing_ok=True)
        self.earlier_results_path.unlink(missing_ok=True)
        self.remove_predictions()

    def _predictions_file(self, name: str) -> Path:
        return self.predictions_path / f"{name}.jsonl.gz"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process ends, however it does."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise UserError(f"another process is already training in {self.path}") from None
        with held:
            for part in self.parts:
                remove_leftovers(part)
            yield
