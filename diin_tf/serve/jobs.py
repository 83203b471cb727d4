"""What a request asks of the model, and how much work that is."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

from diin_data.reading.columns.cells import sentence_text
from diin_data.reading.pairs import Pair, Sentence
from diin_tf.checking.cases import Case
from diin_tf.checking.judging import check_cases
from diin_tf.checking.result import CheckResult
from diin_tf.inference.classifying import Classes, Classification
from diin_tf.inference.predictor import Predictor
from diin_tf.inference.results import Result
from diin_tf.serve import limits
from diin_tf.serve.schemas import CheckRequest, ClassifyRequest, PredictRequest, TextPair

# So many characters cost about as much as one more short pair.
_PREMISE_CHARACTERS, _HYPOTHESIS_CHARACTERS, _CLAIM_CHARACTERS = 200, 100, 20
_LEAST_WORK_OF_A_CHECK = 32
_BLOCK_PAIRS, _BLOCK_CHARACTERS = 256, 25_000

Item = TypeVar("Item")
Output = TypeVar("Output")


class Job(NamedTuple, Generic[Item, Output]):
    answer: Callable[[Predictor, Sequence[Item]], list[Output]]  # gives one for each item
    items: Sequence[Item]
    work: int  # an estimate, in short pairs
    kind: Hashable  # jobs of one kind can be answered together


def predicting(request: PredictRequest) -> Job[TextPair, Result]:
    work = sum(
        1
        + len(pair["premise"]) // _PREMISE_CHARACTERS
        + len(pair["hypothesis"]) // _HYPOTHESIS_CHARACTERS
        for pair in request.pairs
    )
    return Job(_predict, request.pairs, max(work, 1), "predict")


def _predict(model: Predictor, items: Sequence[TextPair]) -> list[Result]:
    pairs = [Pair(_sentence(item["premise"]), _sentence(item["hypothesis"])) for item in items]
    # Each sentence of a hypothesis may become a row of the block's arrays.
    longest = max((len(pair.hypothesis.text) for pair in pairs), default=0)
    blocks = model.score(
        pairs, block_size=min(1 + _BLOCK_CHARACTERS // (1 + longest), _BLOCK_PAIRS)
    )
    return [result for block in blocks for result in block.results(model.labels)]


def _sentence(text: str) -> Sentence:
    """As `Predictor.predict` reads it, but without that method's search for files and headers."""
    passages = sentence_text(text)
    return Sentence((text if passages is None else passages).strip())


def checking(request: CheckRequest) -> Job[CheckRequest, CheckResult]:
    sources = request.sources
    texts = [*sources, *sources.values()] if isinstance(sources, dict) else sources
    size = len(texts) if isinstance(texts, str) else sum(map(len, texts))
    work = len(request.text) // _CLAIM_CHARACTERS + size // _PREMISE_CHARACTERS
    return Job(_check, [request], _LEAST_WORK_OF_A_CHECK + work, "check")


def _check(model: Predictor, requests: Sequence[CheckRequest]) -> list[CheckResult]:
    cases = [Case.of(request.text, request.sources) for request in requests]
    if any(len(case.claims) > limits.MOST_PAIRS for case in cases):
        raise limits.too_large("the text", limits.MOST_PAIRS, "claims")
    return list(check_cases(model, cases))


def classifying(request: ClassifyRequest) -> Job[str, Classification]:
    classes = Classes.of(request.labels, request.template, request.multi_label)
    texts, labels, template = request.texts, classes.labels, classes.template
    hypotheses = len(template) * len(labels) + template.count("{}") * sum(map(len, labels))
    pairs = len(texts) * len(labels)
    characters = sum(map(len, texts)) * len(labels) + max(len(texts), 1) * hypotheses
    if pairs > limits.MOST_CLASSIFIED_PAIRS:
        raise limits.too_large("texts times labels", limits.MOST_CLASSIFIED_PAIRS, "pairs")
    if characters > limits.MOST_CLASSIFIED_CHARACTERS:
        what = "the texts, counted once for each label,"
        raise limits.too_large(what, limits.MOST_CLASSIFIED_CHARACTERS, "characters")

    def classify(model: Predictor, items: Sequence[str]) -> list[Classification]:
        return list(classes.classify(model, items))

    return Job(classify, texts, max(pairs + characters // _PREMISE_CHARACTERS, 1), classes)
