"""Opens what RUN names: a run folder, an export, or several of them as an ensemble."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

from diin_tf.errors import UserError
from diin_tf.experiments.settings import Settings
from diin_tf.export import RECORD, VOCABULARY
from diin_tf.export.twins import twin_class
from diin_tf.inference.predictor import Pairs, Predictor
from diin_tf.inference.run_predictor import RunPredictor
from diin_tf.runs.folder import RunFolder, read_vocabulary
from diin_tf.runs.record import ModelRecord
from preprocessing import nltk_data
from preprocessing.featurisers import Arrays, Featuriser
from preprocessing.reading.pairs import Pair
from preprocessing.vocabulary import Vocabulary


def open_predictor(
    path: str | Path, data_dir: Path, ignore_parses: bool = False, eager: bool = False
) -> Predictor:
    def featuriser(settings: Settings, vocabulary: Vocabulary) -> Featuriser:
        changes = {"ignore_parses": True} if ignore_parses else {}
        made = settings.changed(changes).featuriser(vocabulary)
        nltk_data.require(made.nltk_resources, data_dir)
        return made

    folder = Path(os.path.expanduser(path))
    if "," in str(path) and not folder.exists() and (parts := str(path).strip(",")):
        members = filter(None, parts.split(","))
        return Ensemble([open_predictor(m, data_dir, ignore_parses, eager) for m in members])
    if (folder / RECORD).is_file():
        record = ModelRecord.load(folder / RECORD)
        settings = record.checked_settings(folder / RECORD).for_inference()
        vocabulary = read_vocabulary(folder / VOCABULARY, record)
        return ExportPredictor(folder, settings, featuriser(settings, vocabulary))
    run = RunFolder(folder)
    return RunPredictor(run, featuriser(run.settings, run.vocabulary()), eager)


class ExportPredictor(Predictor):
    def __init__(self, folder: Path, settings: Settings, featuriser: Featuriser) -> None:
        super().__init__(settings, featuriser)
        try:
            self._saved_model = tf.saved_model.load(str(folder))
        except (OSError, ValueError, DecodeError, tf.errors.OpError) as error:
            raise UserError(f"{folder} is damaged: {str(error).splitlines()[0]}") from error

    def probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        inputs = twin_class(self.featuriser).request(self.featuriser, pairs)
        serve = self._saved_model.signatures["serving_default"]
        return serve(**{k: tf.constant(v) for k, v in inputs.items()})["probabilities"].numpy()

    def word_vectors(self, ids: Sequence[int]) -> np.ndarray | None:
        table = getattr(self._saved_model, "word_vectors", None)  # format version 1 names none
        return None if table is None else tf.gather(table, ids).numpy()


class Ensemble(Predictor):
    """Averages its members' probabilities. The first one chooses the evidence and counts tokens."""

    def __init__(self, members: Sequence[Predictor]) -> None:
        super().__init__(members[0].settings, members[0].featuriser)
        if any(set(member.labels) != set(self.labels) for member in members):
            found = " and ".join(",".join(member.labels) for member in members)
            raise UserError(f"the runs of an ensemble need the same labels, not {found}")
        self.members = members

    def request(self, pairs: Pairs, **reading: Any) -> dict[str, list[Any]]:
        raise UserError("an ensemble has no export; build a request with one of its runs")

    def probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        each = []
        for index, member in enumerate(self.members):
            own_features = member.featuriser(pairs) if index else features
            features["cropped"] |= own_features["cropped"]
            own = member.probabilities(pairs, own_features)
            each.append(own[:, [member.labels.index(label) for label in self.labels]])
        return np.mean(each, axis=0)

    def word_vectors(self, ids: Sequence[int]) -> np.ndarray | None:
        return self.members[0].word_vectors(ids)
