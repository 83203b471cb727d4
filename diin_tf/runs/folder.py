"""The folder that holds a run. `docs/runs.md` gives its format. Needs no TensorFlow."""

import gzip
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from diin_tf.errors import UserError
from diin_tf.experiments import stored_settings
from diin_tf.experiments.settings import Settings
from diin_tf.training.job import Job
from preprocessing.files import replacing
from preprocessing.vocabulary import Vocabulary

FORMAT_VERSION = 1


def read_record(path: Path) -> dict[str, Any]:
    """The JSON file that describes a run or an export."""
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
        is_newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged: {error}") from None
    if is_newer:
        raise UserError(
            f"{path} has format version {record['format_version']}, newer than the"
            f" {FORMAT_VERSION} that this release reads; upgrade diin-tf"
        )
    return record


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record_path = path / "run.json"
        self.vocabulary_path = path / "vocabulary.json"
        self.best_model_path = path / "best.keras"
        self.checkpoint_path = path / "checkpoint.npz"
        self.metrics_path = path / "metrics.jsonl"
        self.results_path = path / "results.json"
        self.tensorboard_path = path / "tensorboard"

    @cached_property
    def record(self) -> dict[str, Any]:
        if not self.record_path.is_file():
            inside = next(self.path.glob("*/run.json"), None)
            hint = f"; did you mean {inside.parent}?" if inside else ""
            raise UserError(f"{self.path} is not a run folder: it has no run.json{hint}")
        return read_record(self.record_path)

    @cached_property
    def settings(self) -> Settings:
        return stored_settings(self.record["model"], self.record["settings"])

    def vocabulary(self) -> Vocabulary:
        try:
            return Vocabulary.load(self.vocabulary_path)
        except (ValueError, TypeError) as error:
            raise UserError(f"{self.vocabulary_path} is damaged: {error}") from None

    def metrics(self) -> list[dict[str, Any]]:
        with self.metrics_path.open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines if line.endswith("\n")]

    def results(self) -> dict[str, Any] | None:
        """The final scores, or None while the run is unfinished."""
        return json.loads(self.results_path.read_bytes()) if self.results_path.is_file() else None

    def predictions(self, name: str) -> list[dict[str, Any]]:
        with gzip.open(self._predictions_path(name), "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    def write_predictions(self, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
        with replacing(self._predictions_path(name)) as partial, gzip.open(partial, "wt") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)

    def _predictions_path(self, name: str) -> Path:
        return self.path / "predictions" / f"{name}.jsonl.gz"

    def write_record(self, record: Mapping[str, Any], vocabulary: Vocabulary) -> None:
        with replacing(self.vocabulary_path) as partial:
            vocabulary.save(partial)
        write_json(self.record_path, {"format_version": FORMAT_VERSION, **record})

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process ends, however it does."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise UserError(f"another process is already training in {self.path}") from None
        with held:
            yield

    def differences(self, job: Job, files: Mapping[str, Any]) -> list[str]:
        """What keeps this job, with these files, from continuing this run."""
        settings = job.settings
        if settings.model != self.settings.model:
            return [f"the model was {self.settings.model}, now {settings.model}"]
        before = self.settings.fixed() | {k: self.record[k] for k in ("columns", "init_from")}
        now = settings.fixed() | {"columns": dict(job.columns)}
        if job.init_from:
            now["init_from"] = str(job.init_from)
        found = [f"{k} was {before[k]}, now {now[k]}" for k in now if before[k] != now[k]]
        for role in ("train", "dev", "mix", *(["vectors"] if files["vectors"] else [])):
            old, new = self.record["files"][role], files[role]
            if [file["digest"] for file in old] != [file["digest"] for file in new]:
                was, is_now = (", ".join(f["name"] for f in side) or "none" for side in (old, new))
                content = " with other content" if old and new else ""
                found.append(f"the {role} data was {was}, now {is_now}{content}")
        return found
