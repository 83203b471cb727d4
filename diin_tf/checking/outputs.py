"""The parts of a result, as they stand in its JSON."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict  # on Python 3.11, pydantic describes only this one

Verdict = Literal["supported", "contradicted", "unsupported"]
SourceName = int | str


class Span(TypedDict):
    start: int
    end: int


class Skipped(Span):
    text: str
    reason: str


class Unread(TypedDict):
    source: str
    reason: str  # a sentence that names the file


class Evidence(Span):
    source: SourceName
    text: str
    line: int
    page: NotRequired[int]
    plain: str  # without markup
    context: list[str]  # the headings and lead-ins above it
    cells: list[list[str]]  # of a table's row: each column's name, and the value
    stance: NotRequired[Literal["supports", "contradicts"]]  # where the sources disagree


class Citation(TypedDict):
    mark: str
    source: SourceName | None
    supports: bool | None


class Claim(Span):
    text: str
    verdict: Verdict
    probabilities: dict[str, float]
    evidence: list[Evidence]
    citations: list[Citation]
    unmatched: list[Span]
