"""The bodies of requests and answers, which `/openapi.json` describes."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag
from typing_extensions import TypedDict

from diin_tf.checking.result import Claim, Verdict
from diin_tf.inference.classifying import TEMPLATE, Classification
from diin_tf.inference.results import Result
from diin_tf.serve import limits

_Hypothesis = Annotated[str, Field(max_length=limits.MOST_HYPOTHESIS_CHARACTERS)]
_Name = Annotated[str, Field(max_length=limits.MOST_NAME_CHARACTERS)]
_FEW_ENOUGH = Field(max_length=limits.MOST_PAIRS)
_SHAPES: dict[type, str] = {str: "string", list: "list", dict: "object"}


def _shape(value: object) -> str | None:
    return _SHAPES.get(type(value))


_Sources = Annotated[
    Annotated[str, Tag("string")]
    | Annotated[list[str], _FEW_ENOUGH, Tag("list")]
    | Annotated[dict[_Name, str], _FEW_ENOUGH, Tag("object")],
    Discriminator(
        _shape,
        custom_error_type="sources_type",
        custom_error_message="Input should be a string, a list of strings or an object of them",
    ),
]


class _Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")  # a misspelt option must not pass


class TextPair(TypedDict):
    """Other keys, such as an id, are ignored."""

    __pydantic_config__ = ConfigDict(extra="ignore")  # type: ignore[misc]

    premise: str
    hypothesis: _Hypothesis


class PredictRequest(_Request):
    pairs: Annotated[list[TextPair], _FEW_ENOUGH]


class CheckRequest(_Request):
    text: _Hypothesis
    sources: _Sources = Field(description="One text, a list of texts, or texts by their names.")
    format: Literal["json", "html"] = Field("json", description="html draws it, for a page.")


class ClassifyRequest(_Request):
    texts: Annotated[list[str], _FEW_ENOUGH]
    labels: Annotated[list[_Name], Field(max_length=limits.MOST_LABELS)]
    template: _Name = Field(TEMPLATE, description="What a text with the label {} entails.")
    multi_label: bool = Field(False, description="Whether each label is judged on its own.")


class PredictAnswer(BaseModel):
    results: list[Result]


class CheckAnswer(BaseModel):
    score: float = Field(description="How likely it is that the whole text is supported.")
    verdict: Verdict
    text: str
    claims: list[Claim]


class ClassifyAnswer(BaseModel):
    results: list[Classification]


class Health(BaseModel):
    """If the server has a key, only a caller with it gets `model` and `labels`."""

    version: str
    model: str | None = None
    labels: list[str] | None = None


class Refusal(BaseModel):
    detail: str
