"""The folder that holds a run. `docs/runs.md` gives its format. Needs no TensorFlow."""

import gzip
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict

from filelock import FileLock, Timeout

from diin_data.files import remove_leftovers, replacing, writing_to
from diin_tf.errors import UserError
from diin_tf.runs.record import Results, RunRecord, reading
from diin_tf.runs.stored_model import StoredModel


class ScoredPair(TypedDict):
    """A line of a file in `predictions/`."""

    id: str
    genre: str
    premise: str
    hypothesis: str
    gold_label: str
    label: str
    probabilities: dict[str, float]


class Metrics(TypedDict, total=False):
    """A line of `metrics.jsonl`: a step's losses and speed, or an evaluation."""

    step: int
    pairs_per_second: float
    epoch: float
    train_accuracy: float
    dev_accuracy: Mapping[str, float]


class RunFolder(StoredModel):
    """A stored model with the state of its training."""

    record: RunRecord

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.checkpoint_path = path / "checkpoint.npz"
        self.metrics_path = path / "metrics.jsonl"
        self.results_path = path / "results.json"
        # While a finished run is extended, its results wait here in case the best model stays.
        self.earlier_results_path = path / "earlier-results.json"
        self.predictions_path = path / "predictions"
        self.tensorboard_path = path / "tensorboard"

    @property
    def parts(self) -> list[Path]:
        """The files and folders that training writes."""
        return [path for name, path in vars(self).items() if name.endswith("_path")]

    def metrics(self) -> list[Metrics]:
        with reading(self.metrics_path), self.metrics_path.open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines if line.endswith("\n")]

    def results(self) -> Results | None:
        """The final scores, or None while the run is unfinished."""
        return Results.load(self.results_path) if self.results_path.is_file() else None

    def latest_results(self) -> Results | None:
        """The best model's scores, also while the run is being extended."""
        path = self.earlier_results_path
        return self.results() or (Results.load(path) if path.is_file() else None)

    def predictions(self, name: str, pairs: int) -> list[ScoredPair]:
        path = self._predictions_file(name)
        with reading(path), gzip.open(path, "rt", encoding="utf-8") as lines:
            rows = list(map(json.loads, lines))
            if lost := {key for row in rows for key in ScoredPair.__required_keys__ - row.keys()}:
                raise KeyError(min(lost))
            if len(rows) != pairs:
                raise ValueError(f"it has {len(rows):,} rows for {pairs:,} pairs")
        return rows

    def write_predictions(self, name: str, rows: Iterable[Mapping[str, object]]) -> None:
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
        with writing_to(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                held = FileLock(self.path / ".lock").acquire(blocking=False)
            except Timeout:
                raise UserError(f"another process is already training in {self.path}") from None
        with held:
            for part in self.parts:
                remove_leftovers(part)
            yield
