"""Counts a log's results, and decides its gate."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING

from diin_tf.checking.report.wording import (
    CLAIM_MARKS,
    MARKS,
    NOT_CHECKED,
    outcome,
    wrong_citations,
)
from diin_tf.checking.scoring import wilson_interval

if TYPE_CHECKING:
    from diin_tf.checking.result import CheckResult

NO_VALUE = "(none)"
_UNIX_TIMES = range(1_420_070_400, 2_208_988_800)  # 2015 to 2039; other numbers are no times


@dataclass
class Counts:
    answers: Counter[str] = field(default_factory=Counter)  # by outcome
    claims: Counter[str] = field(default_factory=Counter)  # by verdict
    skipped: int = 0
    wrong_citations: int = 0
    failing: int = 0

    def add(self, result: CheckResult, fails: bool) -> None:
        self.answers[outcome(result)] += 1
        self.claims.update(claim["verdict"] for claim in result.claims)
        self.skipped += len(result.skipped)
        self.wrong_citations += sum(1 for _ in wrong_citations(result))
        self.failing += fails

    @property
    def failing_share(self) -> float:
        return self.failing / self.answers.total()

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.failing, self.answers.total())

    def to_dict(self) -> dict[str, object]:
        return {
            "rows": self.answers.total(),
            "answers": {name: self.answers[name] for name in MARKS},
            "claims": {name: self.claims[name] for name in CLAIM_MARKS},
            "skipped": self.skipped,
            "wrong_citations": self.wrong_citations,
            "failing": self.failing,
            "failing_share": self.failing_share,
            "interval": self.interval,
        }


class Summary:
    """It has a gate if `max_failing`, the share of the answers that may fail, is given."""

    def __init__(
        self, by: str | None = None, check_citations: bool = False, max_failing: float | None = None
    ) -> None:
        self.by, self.check_citations, self.max_failing = by, check_citations, max_failing
        self.model, self.threshold = "", 0.0
        self.whole = Counts()
        self._groups = defaultdict[str, Counts](Counts)

    def counting(self, results: Iterable[CheckResult]) -> Iterator[CheckResult]:
        for result in results:
            self.model, self.threshold = result.model, result.threshold
            self.whole.add(result, fails := self.fails(result))
            if self.by:
                self._groups[self.group_of(result)].add(result, fails)
            yield result

    def fails(self, result: CheckResult) -> bool:
        if outcome(result) in ("contradicted", "unsupported", NOT_CHECKED):
            return True
        cited = (citation for claim in result.claims for citation in claim["citations"])
        return self.check_citations and not all(citation["supports"] for citation in cited)

    def group_of(self, result: CheckResult) -> str:
        return _group_name(result.case.fields.get(self.by, "")) if self.by else NO_VALUE

    @property
    def groups(self) -> dict[str, Counts]:
        return {name: self._groups[name] for name in sorted(self._groups, key=_order)}

    @property
    def days(self) -> dict[date, Counts]:
        """The groups that are days."""
        return {day: counts for name, counts in self.groups.items() if (day := _day(name))}

    @property
    def gate_failure(self) -> str | None:
        """Why the gate fails, if there is one and it does."""
        if self.max_failing is None:
            return None
        if self.whole.failing_share > self.max_failing:
            allowed = f"at most {self.max_failing * 100:g}%" if self.max_failing else "none"
            counted = f"{self.whole.failing:,} of {self.whole.answers.total():,}"
            return f"{counted} failed, and {allowed} may"
        return None if self.whole.claims else "no answer had a claim"

    def to_dict(self) -> dict[str, object]:
        found = {"model": self.model, "threshold": self.threshold} | self.whole.to_dict()
        found["check_citations"] = self.check_citations
        if self.max_failing is not None:
            found |= {"max_failing": self.max_failing, "passes": not self.gate_failure}
        if self.by:
            groups = {name: counts.to_dict() for name, counts in self.groups.items()}
            found |= {"by": self.by, "groups": groups}
        return found


def _group_name(text: str) -> str:
    """A time gives its day: as written, or in UTC if it is a number."""
    if day := _day(text):
        return str(day)
    with suppress(ValueError, OverflowError):
        for unit in (1, 10**3, 10**6, 10**9):
            if (seconds := int(float(text) / unit)) in _UNIX_TIMES:
                return str(datetime.fromtimestamp(seconds, UTC).date())
    return text or NO_VALUE


def _day(text: str) -> date | None:
    with suppress(ValueError):
        if text[4:5] == "-":  # Python would read any eight digits as a date
            return datetime.fromisoformat(text).date()
    return None


def _order(name: str) -> tuple[bool, int, str]:
    """Whole numbers go by their value."""
    return name == NO_VALUE, len(name) * name.isdecimal(), name
