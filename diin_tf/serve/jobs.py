"""What a request asks of the model, and how much work that is."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

from pydantic_core import to_json

from diin_data.reading.columns.cells import sentence_text, unprinted
from diin_data.reading.documents import document_of
from diin_data.reading.pairs import Pair, Sentence
from diin_data.reading.rows import DEEPEST_VALUE, is_too_deep
from diin_tf.checking.cases import Case, Sources
from diin_tf.checking.judging import check_cases
from diin_tf.checking.result import CheckResult
from diin_tf.errors import UserError
from diin_tf.inference.classifying import Classes, Classification
from diin_tf.inference.predictor import Predictor
from diin_tf.inference.results import Result
from diin_tf.serve import limits
from diin_tf.serve.schemas import CheckRequest, ClassifyRequest, PredictRequest, TextPair

# So many characters cost about as much as one more short pair.
_PREMISE_CHARACTERS, _HYPOTHESIS_CHARACTERS, _CLAIM_CHARACTERS = 200, 100, 20
_LEAST_WORK_OF_A_CHECK = 32
_BLOCK_PAIRS, _BLOCK_CHARACTERS = 256, 25_000
_TOO_DEEP = f"passages and records must not be nested over {DEEPEST_VALUE} levels deep"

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
    if (passages := sentence_text(text)) is None and is_too_deep(unprinted(text)):
        raise UserError(_TOO_DEEP)
    return Sentence((text if passages is None else passages).strip())


def checking(request: CheckRequest) -> Job[CheckRequest, CheckResult]:
    given = request.sources
    sources = [given] if isinstance(given, str) else given
    if any(map(is_too_deep, sources.values() if isinstance(sources, dict) else sources)):
        raise UserError(_TOO_DEEP)
    _limit_sources(size := _characters(request))
    if sum(map(len, request.documents.values())) > limits.MOST_DOCUMENT_BYTES:
        raise limits.too_large("the documents", limits.MOST_DOCUMENT_BYTES, "bytes")
    if request.documents:  # however small, they may unpack to the limit
        size = limits.MOST_SOURCE_CHARACTERS
    work = len(request.text) // _CLAIM_CHARACTERS + size // _PREMISE_CHARACTERS
    return Job(_check, [request], _LEAST_WORK_OF_A_CHECK + work, "check")


def _check(model: Predictor, requests: Sequence[CheckRequest]) -> list[CheckResult]:
    (request,) = requests  # a check is too large for a batch
    case = Case.of(request.text, _all_sources(request), request.question)
    if len(case.claims) > limits.MOST_PAIRS:
        raise limits.too_large("the text", limits.MOST_PAIRS, "claims")
    return list(check_cases(model, [case], request.threshold))


def _all_sources(request: CheckRequest) -> Sources:
    """Beside documents, listed sources are named "1", "2" and so on, as citations name them."""
    if not request.documents:
        return request.sources
    given = [request.sources] if isinstance(request.sources, str) else request.sources
    numbered = given if isinstance(given, dict) else {str(n): s for n, s in enumerate(given, 1)}
    sources: dict[str, object] = dict(numbered)
    size = _characters(request)
    for name, content in request.documents.items():
        if name in sources:
            raise UserError(f"a source and a document are both named {name!r:.100}")
        sources[name] = document = document_of(content, name)
        _limit_sources(size := size + len(document if isinstance(document, str) else document.text))
    return sources


def _characters(request: CheckRequest) -> int:
    return len(to_json(request.sources).decode())


def _limit_sources(characters: int) -> None:
    if characters > limits.MOST_SOURCE_CHARACTERS:
        raise limits.too_large("the sources", limits.MOST_SOURCE_CHARACTERS, "characters")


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
