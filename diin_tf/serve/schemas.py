"""The bodies of requests and answers, which `/openapi.json` describes."""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, JsonValue, Tag
from typing_extensions import TypedDict

from diin_tf.checking.outputs import Claim, Skipped, Verdict
from diin_tf.inference.classifying import TEMPLATE, Classification
from diin_tf.inference.results import Result
from diin_tf.serve import limits

_Hypothesis = Annotated[str, Field(max_length=limits.MOST_HYPOTHESIS_CHARACTERS)]
_Name = Annotated[str, Field(max_length=limits.MOST_NAME_CHARACTERS)]
_FEW_ENOUGH = Field(max_length=limits.MOST_PAIRS)
_SHAPES: dict[type, str] = {str: "string", list: "list", dict: "object"}


def _shape(value: object) -> str | None:
    return _SHAPES.get(type(value))


def _one_of(shapes: str) -> Discriminator:
    message = f"Input should be {shapes}"
    return Discriminator(_shape, custom_error_type="shape", custom_error_message=message)


_Source = Annotated[
    Annotated[str, Tag("string")] | Annotated[dict[str, JsonValue], Tag("object")],
    _one_of("a string or a record"),
]
_Sources = Annotated[
    Annotated[str, Tag("string")]
    | Annotated[list[_Source], _FEW_ENOUGH, Tag("list")]
    | Annotated[dict[_Name, _Source], _FEW_ENOUGH, Tag("object")],
    _one_of("a string, a list of sources or an object of them"),
]


class RequestBody(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")  # a misspelt option must not pass
    most_bytes: ClassVar[int] = limits.MOST_BODY_BYTES


class TextPair(TypedDict):
    """Other keys, such as an id, are ignored."""

    __pydantic_config__ = ConfigDict(extra="ignore")  # type: ignore[misc]

    premise: str
    hypothesis: _Hypothesis


class PredictRequest(RequestBody):
    pairs: Annotated[list[TextPair], _FEW_ENOUGH]


class CheckRequest(RequestBody):
    model_config = ConfigDict(val_json_bytes="base64")
    most_bytes: ClassVar[int] = limits.MOST_BODY_BYTES + limits.MOST_DOCUMENT_BYTES * 4 // 3

    text: _Hypothesis
    sources: _Sources = Field([], description="A text, or texts and records: listed, or by name.")
    documents: Annotated[dict[_Name, bytes], _FEW_ENOUGH] = Field(
        {}, description="Files in base64 by their names, whose suffixes tell their formats."
    )
    question: _Hypothesis | None = Field(None, description="What the text answers.")
    threshold: float | None = Field(None, ge=0, le=1, description="The support that a claim needs.")
    format: Literal["json", "html"] = Field("json", description="html draws it, for a page.")


class ClassifyRequest(RequestBody):
    texts: Annotated[list[str], _FEW_ENOUGH]
    labels: Annotated[list[_Name], Field(max_length=limits.MOST_LABELS)]
    template: _Name = Field(TEMPLATE, description="What a text with the label {} entails.")
    multi_label: bool = Field(False, description="Whether each label is judged on its own.")


class PredictAnswer(BaseModel):
    results: list[Result]


class CheckAnswer(BaseModel):
    score: float = Field(description="How likely it is that the whole text is supported.")
    verdict: Verdict | Literal["no claims"]
    problem: str | None = Field(None, description="Why the text could not be checked, if so.")
    text: str
    question: str | None = None
    threshold: float
    model: str
    claims: list[Claim]
    skipped: list[Skipped]


class ClassifyAnswer(BaseModel):
    results: list[Classification]


class Health(BaseModel):
    """If the server has a key, only a caller with it gets `model` and `labels`."""

    version: str
    model: str | None = None
    labels: list[str] | None = None


class Refusal(BaseModel):
    detail: str
