"""A model on disk: its record, its vocabulary, and its weights or its graph.

A run folder is one with its training state, and an export is one with a graph. A ready model is a
folder in the package. What a model answers never depends on where its folder lies.
"""

import os
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from diin_data.featurisers import Featuriser
from diin_data.files import replacing
from diin_data.vocabulary import Vocabulary
from diin_tf.errors import UserError
from diin_tf.experiments.groups import Value
from diin_tf.experiments.settings import Settings
from diin_tf.runs.record import ModelRecord, RunRecord, reading

RUN_RECORD, EXPORT_RECORD = "run.json", "assets.extra/export.json"
READY_MODELS = {
    "pretrained": Path(__file__).parents[1] / "pretrained",
    # The bases of the others are on the hub.
    "pretrained-large": Path(__file__).parents[1] / "pretrained_large",
    "pretrained-large-0.2": Path(__file__).parents[1] / "pretrained_large_0_2",  # its first stage
    "pretrained-xl": Path(__file__).parents[1] / "pretrained_xl",
}


class StoredModel:
    def __init__(self, path: Path, record_name: str = RUN_RECORD) -> None:
        self.path = path
        self.record_path = path / record_name
        self.vocabulary_path = self.record_path.with_name("vocabulary.json")
        self.best_model_path = path / "best.keras"
        self.packed_weights_path = path / "weights.npz"  # a packed model has no best.keras
        self.graph_path = path / "graph.onnx"  # of a packed model; it only names the weights
        self.onnx_path = path / "model.onnx"  # of an export

    @staticmethod
    def named(name: str | Path) -> "StoredModel":
        """The model that a user names. A folder comes before a ready model of the same name."""
        path = Path(os.path.expanduser(name))
        if not path.is_dir():
            path = READY_MODELS.get(str(path), path)
        return StoredModel(path, EXPORT_RECORD if (path / EXPORT_RECORD).is_file() else RUN_RECORD)

    @property
    def name(self) -> str:
        """What `named` takes. A ready model's name is the same in every installation."""
        return next((n for n, path in READY_MODELS.items() if path == self.path), str(self.path))

    @property
    def has_model(self) -> bool:
        return self.best_model_path.is_file() or self.packed_weights_path.is_file()

    @property
    def model_files(self) -> list[Path]:
        """What it answers with, beside its record."""
        weights = self.packed_weights_path, self.best_model_path
        return [p for p in (self.vocabulary_path, self.graph_path, *weights) if p.is_file()]

    @cached_property
    def record(self) -> ModelRecord:
        if not self.record_path.is_file():
            inside = next(self.path.glob(f"*/{RUN_RECORD}"), None)
            hint = f"; did you mean {inside.parent}?" if inside else ""
            if not self.path.exists() and (near := get_close_matches(str(self.path), READY_MODELS)):
                hint = f"; did you mean {near[0]}?"
            if not inside and str(self.path) in READY_MODELS:
                hint = "; rename this folder in order to use the package's model of that name"
            raise UserError(f"{self.path} is not a run folder: it has no {RUN_RECORD}{hint}")
        kind = RunRecord if self.record_path.name == RUN_RECORD else ModelRecord
        return kind.load(self.record_path)

    @cached_property
    def settings(self) -> Settings:
        return self.record.checked_settings(self.record_path)

    def vocabulary(self) -> Vocabulary:
        digest = self.record.vocabulary_digest
        with reading(self.vocabulary_path):
            vocabulary = Vocabulary.load(self.vocabulary_path)
        if vocabulary.digest != digest:
            raise self.foreign_vocabulary_error()
        return vocabulary

    def featuriser(self, **changes: Value) -> Featuriser:
        featuriser = self.settings.changed(changes).featuriser(self.vocabulary())
        is_export = self.record_path.name != RUN_RECORD
        return featuriser.with_files_in(self.path) if is_export else featuriser

    def foreign_vocabulary_error(self) -> UserError:
        return UserError(
            f"{self.vocabulary_path} does not belong to this model; put back the one that it came"
            " with"
        )

    def write_record(self, record: ModelRecord) -> None:
        record.save(self.record_path)
        self.record, self.settings = record, record.checked_settings(self.record_path)

    def write_vocabulary(self, vocabulary: Vocabulary) -> None:
        with replacing(self.vocabulary_path) as partial:
            vocabulary.save(partial)
