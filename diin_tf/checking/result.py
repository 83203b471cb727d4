"""What `check` returns."""

from dataclasses import dataclass, field
from typing import Literal

from diin_tf.checking.cases import Case
from diin_tf.checking.outputs import Claim, Skipped, Unread, Verdict
from diin_tf.checking.report import drawing
from diin_tf.checking.verdicts import ENTAILMENT

_KEYS = "id score verdict problem text question threshold model claims skipped unread".split()


@dataclass(frozen=True)
class CheckResult:
    """Each claim of a text, with its verdict and its evidence. It draws itself in a notebook.

    Attributes:
        claims: Dicts of `text`, `start`, `end`, `verdict`, `probabilities`, `evidence`,
            `citations` and `unmatched`.
        skipped: What was not judged: dicts of `text`, `start`, `end` and `reason`.
        unread: Source files that were left out, if any: dicts of `source` and `reason`.
        score, verdict: Those of the whole text.
        problem: Why the text could not be checked, if so.
        text, question, threshold, model: What was used.

    Example:
        result = model.check("The pool is heated. It is free.", "We have a heated pool.")
        doubtful = [claim["text"] for claim in result.claims if claim["verdict"] != "supported"]
    """

    case: Case = field(repr=False, compare=False)
    claims: list[Claim]
    skipped: list[Skipped] = field(repr=False)
    threshold: float = field(repr=False)
    model: str = field(repr=False)
    problem: str | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        return self.case.text

    @property
    def question(self) -> str | None:
        return self.case.question or None

    @property
    def id(self) -> str | None:
        return self.case.id

    @property
    def unread(self) -> list[Unread] | None:
        return [{"source": name, "reason": why} for name, why in self.case.unread.items()] or None

    @property
    def score(self) -> float:
        """The lowest probability of entailment among the claims. A problem scores 0."""
        scores = (claim["probabilities"][ENTAILMENT] for claim in self.claims)
        return 0.0 if self.problem else min(scores, default=1.0)

    @property
    def verdict(self) -> Verdict | Literal["no claims"]:
        """Contradicted if any claim is, and supported only if each is."""
        verdicts = {claim["verdict"] for claim in self.claims}
        if "contradicted" in verdicts:
            return "contradicted"
        if self.problem or "unsupported" in verdicts:
            return "unsupported"
        return "supported" if verdicts else "no claims"

    def to_dict(self) -> dict[str, object]:
        """The line that `diin check --format json` prints."""
        return {name: value for name in _KEYS if (value := getattr(self, name)) is not None}

    def to_html(self) -> str:
        """The page that `diin check --format html` prints."""
        return drawing.page(self)

    def _repr_html_(self) -> str:
        return drawing.fragment(self)
