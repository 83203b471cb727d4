"""What `diin_tf.load` returns: a trained model that answers raw text."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from diin_data.documents import says_nothing
from diin_data.featurisers import Arrays
from diin_data.files import key_of
from diin_data.progress import progress_bar, show_progress
from diin_data.reading.answers import holds_answers, read_answers
from diin_data.reading.formats.memory import MemorySource, Pairs, as_source
from diin_data.reading.labels import checked_labels
from diin_data.reading.pair_file import PairFile, Reading
from diin_data.reading.pairs import Pair, Sentence, in_blocks
from diin_tf.checking.cases import Case, Sources
from diin_tf.checking.evaluation import AnswerEvaluation
from diin_tf.checking.judging import check_cases
from diin_tf.checking.model import Judgement
from diin_tf.checking.relevance import WordStatistics
from diin_tf.checking.result import CheckResult
from diin_tf.checking.verdicts import CONTRADICTION, ENTAILMENT, withholding
from diin_tf.errors import UserError
from diin_tf.inference.backend import Backend, PairFeaturiser, Request
from diin_tf.inference.calibration import softmax
from diin_tf.inference.classifying import TEMPLATE, Classes, Classification
from diin_tf.inference.evaluation import Evaluation
from diin_tf.inference.results import LongPremise, Result, Scored
from diin_tf.inference.splitting import Splitter

if TYPE_CHECKING:
    import tensorflow as tf

    from diin_tf.inference.explanation import Explanation
    from keras_models import PairClassifier

_FEW_PAIRS = 32  # so that a check's results and progress come steadily


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor:
    """A trained model, ready for raw text. Several threads may use it at once.

    The methods that take pairs also take these keywords, as the command line does:

        columns    {"premise": "report", "hypothesis": "claim", "label": "verdict"}
        labels     ["contradiction", "neutral", "entailment"], the order of numeric labels
        label_map  {"yes": "entailment", "no": "contradiction"}
        where      {"split": "test"}

    Attributes:
        labels: The labels, in the order of the model's outputs.

    Example:
        model = diin_tf.load("pretrained")
        model.predict([("A dog runs.", "An animal moves.")])
    """

    name: str  # as `load` takes it
    labels: tuple[str, ...]
    featuriser: PairFeaturiser = field(repr=False)
    backend: Backend = field(repr=False)
    long_premise: LongPremise = "crop"  # for a call that does not choose
    premise_sentences: int | None = None  # the most that `split` reads at once
    reads_context: bool = field(default=False, repr=False)
    temperature: float = 1.0
    threshold: float = 0.5  # the probability of entailment from which a claim is supported
    # If so, the pairs without unknown words get a score of their own.
    drops_unknown_words: bool = field(default=False, repr=False)
    is_labelled_by_user: bool = field(default=False, repr=False)  # its outputs had no names

    def predict(
        self, pairs: Pairs, *, long_premise: LongPremise | None = None, **reading: Any
    ) -> list[Result]:
        """Classifies each pair.

        Args:
            pairs: A path, tuples of two or three, dicts, a frame or a dataset.
            long_premise: "crop" reads the start of each side. "split" judges each sentence of the
                hypothesis against the most relevant ones of the premise. By default, the model's
                rule.
            **reading: `columns`, `labels`, `label_map` and `where`; see `Predictor`.

        Returns:
            A dict for each: its `label`, `probabilities` by label, whether it was `cropped`, and
            whether its words are `mostly_unknown` to the model. "split" adds its `evidence`.

        Example:
            (result,) = model.predict([("A dog runs.", "An animal moves.")])
            print(result["label"], result["probabilities"])
        """
        show_progress()
        blocks = self.score(
            progress_bar("Predicting", self._unlabelled(pairs, reading)), long_premise
        )
        return [result for block in blocks for result in block.results(self.labels)]

    def evaluate(
        self,
        pairs: Pairs,
        *,
        long_premise: LongPremise | None = None,
        threshold: float | None = None,
        **reading: Any,
    ) -> dict[str, Any]:
        """The scores on labelled pairs or answers, as `diin evaluate --json` prints them.

        Args:
            pairs: As for `predict`, with labels.
            long_premise: As for `predict`.
            threshold: For labelled answers, as for `check`.
            **reading: `columns`, `labels`, `label_map` and `where`; see `Predictor`.

        Example:
            print(model.evaluate("test.jsonl")["accuracy"])
        """
        show_progress()
        file = self.read(pairs, reading, two_way=True)
        if answers := self.answer_evaluation(file, threshold):
            return dict(answers.run().summary())
        evaluation = self.evaluation(file, long_premise)
        for _ in evaluation.mistakes():
            pass
        return evaluation.summary()

    def check(
        self,
        text: str,
        sources: Sources,
        question: str | None = None,
        threshold: float | None = None,
    ) -> CheckResult:
        """Each claim of the text with its verdict and its evidence, and a `score` for the whole.

        Args:
            text: Plain text, Markdown or HTML.
            sources: A source, a list of them, or a dict of name to source. A source is a string
                (never a path), a `pathlib.Path`, a record (a dict in the list), or a document of
                LangChain or LlamaIndex.
            question: What the text answers. It supports nothing that it only asks.
            threshold: The probability of entailment from which a claim is supported. By default,
                the model's own.

        Example:
            result = model.check("The pool is heated.", {"hotel": "We have a heated pool."})
            print(result.verdict, result.score)
        """
        show_progress()
        (result,) = check_cases(self, [Case.of(text, sources, question)], threshold)
        return result

    def classify(
        self,
        texts: Iterable[str],
        labels: Iterable[str],
        template: str = TEMPLATE,
        multi_label: bool = False,
    ) -> list[Classification]:
        """For each text: its likeliest `label`, and `probabilities` by label.

        Args:
            texts: Strings, or a frame's column.
            labels: The labels to choose among, in plain words.
            template: The sentence that a text with the label entails, with `{}` for the label.
            multi_label: Judge each label on its own. Otherwise the probabilities sum to 1.

        Example:
            (result,) = model.classify(["A dog runs."], ["a car", "an animal"], "There is {}.")
        """
        show_progress()
        classes = Classes.of(labels, template, multi_label)
        return list(classes.classify(self, [texts] if isinstance(texts, str) else texts))

    def request(self, pairs: Pairs, **reading: Any) -> Request:
        """The inputs of a SavedModel's `serving_default` for these pairs, ready for JSON.

        Args:
            pairs: A path, tuples of two or three, dicts, a frame or a dataset.
            **reading: `columns`, `labels`, `label_map` and `where`; see `Predictor`.

        Example:
            body = {"inputs": model.request([("A dog runs.", "An animal moves.")])}
        """
        return self.backend.tensorflow_inputs("request").request(self._unlabelled(pairs, reading))

    def explain(self, premise: str, hypothesis: str) -> "Explanation":
        """Each pair of tokens' part in the decision. It draws itself in a notebook.

        Args:
            premise, hypothesis: One pair, for DIIN or a model with attention.

        Example:
            model.explain("A dog runs.", "A dog sleeps.").save("why.png")
        """
        pair = Pair.of_text(premise, hypothesis)
        tools = self.backend.network_tools("explain")
        if self.long_premise == "split":
            pair = next(self.score([pair])).deciding[0]
        return tools.explain(pair)

    @property
    def network(self) -> "PairClassifier":
        """The Keras model, compiled for `fit` with Adam at 1e-4, cross-entropy and accuracy.

        `predict` follows any change of its weights.

        Example:
            model.network.summary()
        """
        return self.backend.network()

    def dataset(self, pairs: Pairs, batch_size: int = 32, **reading: Any) -> "tf.data.Dataset":
        """A `tf.data.Dataset` of (inputs, labels) for `network`: the labelled pairs, in order.

        Args:
            pairs: A path, tuples of two or three, dicts, a frame or a dataset.
            batch_size: The pairs in a batch.
            **reading: `columns`, `labels`, `label_map` and `where`; see `Predictor`.

        Example:
            data = model.dataset("pairs.jsonl", batch_size=16)  # for model.network.fit
        """
        inputs = self.backend.tensorflow_inputs("dataset")
        return inputs.dataset(self.read(pairs, reading), batch_size)

    def encode(self, sentences: Iterable[str], side: str = "premise") -> np.ndarray:
        """An array (sentences, width), from a model that encodes each sentence alone.

        Those are the GRUs, Bowman's baselines, InferSent and the stacked encoders.

        Args:
            sentences: Strings.
            side: "premise" or "hypothesis". Only the GRUs have an encoder for each.

        Example:
            vectors = diin_tf.load("runs/gru").encode(["A dog runs.", "A cat sleeps."])
        """
        return self.backend.network_tools("encode").encode(sentences, side)

    def export(self, folder: str | Path, format: str = "saved_model", int8: bool = False) -> None:
        """Writes the model with its present weights, as `diin export` does.

        Args:
            folder: A new or empty folder.
            format: "saved_model" for TensorFlow, or "onnx" for ONNX Runtime.
            int8: With "onnx", compute in 8-bit integers: smaller and faster, and slightly rounded.

        Example:
            model.export("served", format="onnx", int8=True)
        """
        self.backend.export(Path(folder).expanduser(), format, int8)

    @property
    def digest(self) -> str:
        """Changes when the answers do. Each use reads all the weights."""
        rest = self.labels, self.temperature, self.featuriser.fingerprint()
        return key_of(self.weights_digest, *rest)

    @property
    def weights_digest(self) -> str:
        return key_of([hashlib.sha256(part).hexdigest() for part in self.backend.weight_bytes()])

    def probabilities(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        """(pairs, labels), calibrated."""
        return softmax(self.backend.logits(pairs, features), self.temperature)

    def judge(self, pairs: Iterable[Pair]) -> Iterator[Judgement]:
        for block in self.score(pairs, "crop", block_size=_FEW_PAIRS):
            yield from map(Judgement, block.probabilities, block.features["mostly_unknown"])

    def count_tokens(self, plain: str) -> int:
        return self.featuriser.count_tokens(Sentence(plain, is_plain=True))

    def max_premise_tokens(self, plain_hypothesis: str) -> int:
        return self.featuriser.max_premise_tokens(Sentence(plain_hypothesis, is_plain=True))

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        return self.backend.word_statistics(words)

    def answer_evaluation(self, file: PairFile, threshold: float | None) -> AnswerEvaluation | None:
        """None for a file of plain pairs."""
        if holds_answers(file.source, file.reading):
            answers = read_answers(file.source, file.reading, labelled=True)
            return AnswerEvaluation(self, answers, str(file.source), threshold)
        if threshold is not None:
            raise UserError(f"a threshold is for labelled answers, and {file.source} holds pairs")
        return None

    def evaluation(self, file: PairFile, long_premise: LongPremise | None = None) -> Evaluation:
        def score(pairs: Iterable[Pair]) -> Iterator[Scored]:
            return self.score(pairs, long_premise)

        return Evaluation(file, self.labels, score, self.drops_unknown_words)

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
        self,
        pairs: Iterable[Pair],
        long_premise: LongPremise | None = None,
        block_size: int | None = None,
    ) -> Iterator[Scored]:
        """In blocks, so that memory does not grow."""
        long_premise = self.long_premise if long_premise is None else long_premise
        if long_premise not in ("crop", "split"):
            raise UserError(f"long_premise is crop or split, not {long_premise!r}")
        splitter = Splitter(self)

        def prepared(block: list[Pair]) -> Callable[[], Scored]:
            if long_premise == "crop":
                return self._prepared(block)
            parts = list(map(splitter.parts, block))
            finish = self._prepared([pair for part in parts for pair in part.pairs])
            return lambda: splitter.combined(block, parts, finish())

        jobs = map(prepared, in_blocks(pairs, block_size or self.backend.block_size))
        yield from (
            _overlapped(jobs) if self.backend.overlaps_featurising else (job() for job in jobs)
        )

    def _prepared(self, pairs: list[Pair]) -> Callable[[], Scored]:
        """Featurises now, and returns the rest of the work."""
        unknown = np.array(list(map(self.featuriser.is_mostly_unknown, pairs)))
        features = self.featuriser(pairs) | {"mostly_unknown": unknown}
        # A network finds nothing wrong with such text, and so calls it entailed.
        is_empty = np.array([_is_empty(pair.hypothesis) for pair in pairs])
        if self.featuriser.clean_text:
            is_empty |= [_is_empty(pair.premise) for pair in pairs]
        is_unread = unknown & self.featuriser.clean_text

        def finish() -> Scored:
            probabilities, labels = self.probabilities(pairs, features), self.labels
            probabilities[is_unread] = probabilities[is_unread] @ withholding(labels, ENTAILMENT)
            neither = withholding(labels, ENTAILMENT, CONTRADICTION)
            probabilities[is_empty] = probabilities[is_empty] @ neither
            return Scored(pairs, probabilities, features)

        return finish


def _is_empty(sentence: Sentence) -> bool:
    return not sentence.text if sentence.is_plain else says_nothing(sentence.text)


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
