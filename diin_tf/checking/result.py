"""What `check` returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

from typing_extensions import TypedDict

from diin_tf.checking.report import drawing
from diin_tf.inference.verdicts import ENTAILMENT

Verdict = Literal["supported", "contradicted", "unsupported"]


class Evidence(TypedDict):
    source: int | str
    start: int
    end: int
    text: str


class Claim(TypedDict):
    text: str
    start: int
    end: int
    verdict: Verdict
    probabilities: dict[str, float]
    evidence: list[Evidence]


@dataclass(frozen=True)
class CheckResult:
    """Each claim of a text, with its verdict and its evidence. It draws itself in a notebook.

    Attributes:
        text: The text that was checked.
        claims: Dicts of `text`, `start`, `end`, `verdict`, `probabilities` and `evidence`. That
            lists what the model read, most relevant first, as `source`, `start`, `end` and `text`.
        score, verdict: Those of the whole text.

    Example:
        result = model.check("The pool is heated. It is free.", "We have a heated pool.")
        doubtful = [claim["text"] for claim in result.claims if claim["verdict"] != "supported"]
    """

    text: str = field(repr=False)
    claims: list[Claim]
    # Only a log's row has these: its id, and what kept it from being checked.
    id: str | None = field(default=None, repr=False)
    problem: str | None = field(default=None, repr=False)

    @property
    def score(self) -> float:
        """How likely it is that the whole text is supported, from 0 to 1."""
        return min((claim["probabilities"][ENTAILMENT] for claim in self.claims), default=0.0)

    @property
    def verdict(self) -> Verdict:
        """Contradicted if any claim is, and supported only if there are claims and each is."""
        verdicts = {claim["verdict"] for claim in self.claims}
        if "contradicted" in verdicts:
            return "contradicted"
        return "supported" if verdicts == {"supported"} else "unsupported"

    def to_dict(self) -> dict[str, Any]:
        """The line that `diin check --format json` prints."""
        names = ("id", "score", "verdict", "problem", "text", "claims")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def to_html(self) -> str:
        """The page that `diin check --format html` prints."""
        return "".join(drawing.page([self.to_dict()]))

    def _repr_html_(self) -> str:
        return drawing.fragment(self.to_dict())
