"""What `diin_tf.load` returns: a trained model that answers raw text."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from diin_tf.errors import UserError
from diin_tf.inference.evaluation import Evaluation
from diin_tf.inference.evidence import LongPremise
from diin_tf.inference.outputs import Result, prediction
from preprocessing.featurisers import Arrays
from preprocessing.progress import progress_bar, show_progress
from preprocessing.reading.labels import checked_labels
from preprocessing.reading.memory import MemorySource, as_source
from preprocessing.reading.pair_file import PairFile, Reading
from preprocessing.reading.pairs import Pair, in_blocks

if TYPE_CHECKING:
    from diin_tf.inference.explanation import Explanation

Pairs = Any  # a path, tuples, dicts, a pandas or Polars frame, or a Hugging Face dataset


class Scored(NamedTuple):
    pairs: list[Pair]
    probabilities: np.ndarray  # (pairs, labels)
    features: Arrays
    evidence: list[str] | None  # the part of each premise that was judged, if they were split

    def results(self, labels: Sequence[str]) -> Iterator[Result]:
        for index, row in enumerate(self.probabilities):
            result = Result(
                **prediction(labels, row), cropped=bool(self.features["cropped"][index])
            )
            if self.evidence is not None:
                result["evidence"] = self.evidence[index]
            yield result


class Predictor(ABC):
    """A trained model, ready for raw text. Several threads may use it at once.

    Wherever it takes pairs, they may be a path, tuples of two or three, dicts, a frame or a
    dataset. `columns`, `labels`, `label_map` and `where` say how to read them, as the command
    line's options of those names do.
    """

    labels: tuple[str, ...]
    length: int  # in tokens; longer input is cropped
    block_size: int  # how many pairs are sorted by length and scored together
    long_premise: LongPremise = "crop"  # for a call that does not choose
    featurises_ahead = False  # whether the next block is featurised while one is scored
    drops_unknown_words = False  # if so, pairs without such words get a score of their own
    is_labelled_by_user = False  # whether its outputs had no names until it was opened

    @property
    @abstractmethod
    def digest(self) -> str:
        """Changes when the weights or the labels do. Each use reads all the weights."""

    @abstractmethod
    def featurise(self, pairs: list[Pair]) -> Arrays:
        """The model's inputs, and each pair's `cropped`, `tokens` and `unknown_tokens`."""

    @abstractmethod
    def probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        """(pairs, labels)"""

    @abstractmethod
    def with_evidence(self, pair: Pair) -> Pair:
        """The pair with its premise's most relevant part."""

    def predict(
        self, pairs: Pairs, *, long_premise: LongPremise | None = None, **reading: Any
    ) -> list[Result]:
        """For each pair: its `label`, `probabilities` by label, and whether it was `cropped`.

        With `long_premise="split"`, the hypothesis is judged against the most relevant sentence
        of the premise, which the result gives as `evidence`. The default is "crop", and for
        `pretrained` "split".
        """
        show_progress()
        blocks = self.score(
            progress_bar("Predicting", self._unlabelled(pairs, reading)), long_premise
        )
        return [result for block in blocks for result in block.results(self.labels)]

    def evaluate(
        self, pairs: Pairs, *, long_premise: LongPremise | None = None, **reading: Any
    ) -> dict[str, Any]:
        """The scores on labelled pairs, as `diin evaluate --json` prints them."""
        show_progress()
        evaluation = Evaluation(self, self.read(pairs, reading, two_way=True), long_premise)
        for _ in evaluation.mistakes():
            pass
        return evaluation.summary()

    def request(self, pairs: Pairs, **reading: Any) -> dict[str, list[Any]]:
        """The inputs of the export's `serving_default` for these pairs, ready for JSON."""
        raise self._needs_a_run("request")

    def explain(self, premise: str, hypothesis: str) -> "Explanation":
        """Each pair of tokens' part in the decision. It draws itself in a notebook."""
        raise self._needs_a_run("explain")

    @property
    def network(self) -> Any:
        """The Keras model, compiled for `fit`. `predict` follows any change of its weights."""
        raise self._needs_a_run("network")

    def dataset(self, pairs: Pairs, batch_size: int = 32, **reading: Any) -> Any:
        """A `tf.data.Dataset` of (inputs, labels) for `network`: the labelled pairs, in order."""
        raise self._needs_a_run("dataset")

    def encode(self, sentences: Iterable[str], side: str = "premise") -> np.ndarray:
        """(sentences, width), from a model that encodes each sentence alone."""
        raise self._needs_a_run("encode")

    def export(self, folder: str | Path) -> None:
        """Writes a SavedModel, as `diin export` does, with the network's present weights."""
        raise self._needs_a_run("export")

    def read(self, pairs: Pairs, choices: Mapping[str, Any], **fixed: Any) -> PairFile:
        """`labels` among the choices says only how the pairs number the model's labels."""
        choices = {name: value for name, value in choices.items() if value is not None}
        if unknown := choices.keys() - {"labels", "columns", "label_map", "where"}:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        order = checked_labels(choices.pop("labels")) if "labels" in choices else None
        return PairFile(as_source(pairs, "pairs"), Reading(self.labels, order, **choices, **fixed))

    def _unlabelled(self, pairs: Pairs, choices: Mapping[str, Any]) -> Iterable[Pair]:
        file = self.read(pairs, choices, use_labels=False)
        is_empty = isinstance(file.source, MemorySource) and not file.source.items
        return () if is_empty else file

    def score(
        self, pairs: Iterable[Pair], long_premise: LongPremise | None = None
    ) -> Iterator[Scored]:
        """In blocks, so that memory does not grow."""
        long_premise = self.long_premise if long_premise is None else long_premise
        if long_premise not in ("crop", "split"):
            raise UserError(f"long_premise is crop or split, not {long_premise!r}")
        is_split = long_premise == "split"

        def prepared(block: list[Pair]) -> Callable[[], Scored]:
            """Featurises now, and returns the rest of the work."""
            judged = list(map(self.with_evidence, block)) if is_split else block
            evidence = [pair.premise.text for pair in judged] if is_split else None
            features = self.featurise(judged)
            return lambda: Scored(block, self.probabilities(judged, features), features, evidence)

        jobs = map(prepared, in_blocks(pairs, self.block_size))
        yield from _overlapped(jobs) if self.featurises_ahead else (job() for job in jobs)

    def _needs_a_run(self, what: str) -> UserError:
        return UserError(f"{what} needs a single run folder, not an export or an ensemble")


def _overlapped(jobs: Iterable[Callable[[], Scored]]) -> Iterator[Scored]:
    """Runs each job in another thread while the next one is prepared."""
    running: Future[Scored] | None = None
    with ThreadPoolExecutor(1) as worker:
        for job in jobs:
            earlier, running = running, worker.submit(job)
            if earlier:
                yield earlier.result()
        if running:
            yield running.result()
