"""Probabilities for any pairs: from a run, an export, or several of them together."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from diin_tf.engine.devices import Cluster, grouping_for
from diin_tf.errors import UserError
from diin_tf.experiments import stored_settings
from diin_tf.experiments.settings import Settings
from diin_tf.export import serving
from diin_tf.inference.outputs import Prediction, prediction
from diin_tf.runs.folder import RunFolder, read_record
from diin_tf.runs.models import load_best_model
from diin_tf.training.job import features_of
from preprocessing import nltk_data
from preprocessing.features import Arrays, Featuriser
from preprocessing.reading.pairs import Pair, in_blocks
from preprocessing.vocabulary import Vocabulary

TextPairs = Iterable[Sequence[str]]


class Scored(NamedTuple):
    pairs: list[Pair]
    probabilities: np.ndarray  # (pairs, labels)
    features: Arrays


class Predictor:
    """A trained model, ready for raw text."""

    def __init__(self, settings: Settings, featuriser: Featuriser) -> None:
        self.labels = settings.labels
        self.settings = settings
        self.featuriser = featuriser

    def predict(self, pairs: TextPairs) -> list[Prediction]:
        """For each (premise, hypothesis): its `label`, and `probabilities` by label."""
        blocks = self.score(_as_pairs(pairs))
        return [prediction(self.labels, row) for block in blocks for row in block.probabilities]

    def request(self, pairs: TextPairs) -> dict[str, list[Any]]:
        """The inputs of this model's export for each (premise, hypothesis), ready for JSON."""
        return serving.request(self.featuriser.features, list(_as_pairs(pairs)))

    def score(self, pairs: Iterable[Pair]) -> Iterator[Scored]:
        """In blocks, so that memory does not grow with the number of pairs."""
        for block in in_blocks(pairs, grouping_for(self.settings, on_gpu=False).window):
            features = self.featuriser(block)
            yield Scored(block, self._probabilities(block, features), features)

    def _probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        raise NotImplementedError


class RunPredictor(Predictor):
    def __init__(self, run: RunFolder, data_dir: Path, ignore_parses: bool) -> None:
        settings = run.settings.for_inference()
        super().__init__(settings, _featuriser(settings, run.vocabulary(), data_dir, ignore_parses))
        self.model = load_best_model(run)
        self._classify = Cluster().classifier(self.model, settings)

    def _probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        return self._classify([features])[0]


class ExportPredictor(Predictor):
    def __init__(self, folder: Path, data_dir: Path, ignore_parses: bool) -> None:
        record = read_record(folder / serving.RECORD)
        settings = stored_settings(record["model"], record["settings"]).for_inference()
        vocabulary = Vocabulary.load(folder / serving.VOCABULARY)
        super().__init__(settings, _featuriser(settings, vocabulary, data_dir, ignore_parses))
        self._saved_model = tf.saved_model.load(str(folder))

    def _probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        inputs = serving.request(self.featuriser.features, pairs)
        serve = self._saved_model.signatures["serving_default"]
        return serve(**{k: tf.constant(v) for k, v in inputs.items()})["probabilities"].numpy()


class Ensemble(Predictor):
    """Averages its members' probabilities. Counts of cropping and unknown words are the first's."""

    def __init__(self, members: Sequence[Predictor]) -> None:
        super().__init__(members[0].settings, members[0].featuriser)
        if any(set(member.labels) != set(self.labels) for member in members):
            found = " and ".join(",".join(member.labels) for member in members)
            raise UserError(f"the runs of an ensemble need the same labels, not {found}")
        self.members = members

    def request(self, pairs: TextPairs) -> dict[str, list[Any]]:
        raise UserError("an ensemble has no export; build a request with one of its runs")

    def _probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        each = []
        for index, member in enumerate(self.members):
            own = member._probabilities(pairs, member.featuriser(pairs) if index else features)
            each.append(own[:, [member.labels.index(label) for label in self.labels]])
        return np.mean(each, axis=0)


def open_predictor(path: str | Path, data_dir: Path, ignore_parses: bool = False) -> Predictor:
    """`path` is a run, an export, or several joined by commas."""
    folder = Path(os.path.expanduser(path))
    if "," in str(path) and not folder.exists():
        parts = filter(None, str(path).split(","))
        return Ensemble([open_predictor(part, data_dir, ignore_parses) for part in parts])
    if (folder / serving.RECORD).is_file():
        return ExportPredictor(folder, data_dir, ignore_parses)
    return RunPredictor(RunFolder(folder), data_dir, ignore_parses)


def _featuriser(
    settings: Settings, vocabulary: Vocabulary, data_dir: Path, ignore_parses: bool
) -> Featuriser:
    features = features_of(settings)
    nltk_data.require(features.nltk_resources, data_dir)
    ignore_parses |= features.ignore_parses
    return Featuriser(replace(features, ignore_parses=ignore_parses), vocabulary)


def _as_pairs(pairs: TextPairs) -> Iterator[Pair]:
    for pair in pairs:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise UserError(f"expected a list of (premise, hypothesis), but one is {pair!r:.80}")
        yield Pair.of_text(*pair)
