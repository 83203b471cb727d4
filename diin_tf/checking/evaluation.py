"""Scores a model on labelled answers, which it judges exactly as `check` does."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator

from typing_extensions import TypedDict

from diin_data.reading.answers import Answer
from diin_tf.checking.cases import Case
from diin_tf.checking.judging import check_cases
from diin_tf.checking.labelled import is_marked, source_key
from diin_tf.checking.model import Model
from diin_tf.checking.result import CheckResult
from diin_tf.checking.scoring import Scored, Scores, scores_of
from diin_tf.checking.verdicts import ENTAILMENT
from diin_tf.errors import UserError


class AnswerScores(TypedDict):
    file: str
    model: str
    threshold: float
    answers: Scores
    claims: Scores | None  # where there are spans
    unlabelled: int
    problems: int  # they score 0, as in `check`
    no_claims: int
    marked_but_skipped: int  # unsupported sentences that were not judged; each is a miss


class AnswerEvaluation:
    """Go through `mistakes` to the end; then `summary` is complete."""

    def __init__(
        self, model: Model, answers: Iterable[Answer], name: str, threshold: float | None = None
    ) -> None:
        self._model, self._rows, self._name = model, answers, name
        self.threshold = model.threshold if threshold is None else threshold
        self.answers: list[Scored] = []
        self.claims: list[Scored] = []
        self._counts: Counter[str] = Counter()
        self._has_spans = False

    def mistakes(self) -> Iterator[tuple[Answer, CheckResult]]:
        waiting: deque[Answer] = deque()

        def cases() -> Iterator[Case]:
            for answer in self._rows:
                self._counts["unlabelled"] += answer.is_supported is None
                if answer.is_supported is not None:
                    waiting.append(answer)
                    yield Case.of_row(answer)

        for result in check_cases(self._model, cases(), self.threshold, by_source=False):
            self._count(answer := waiting.popleft(), result)
            if (result.score >= self.threshold) != answer.is_supported:
                yield answer, result

    def run(self) -> "AnswerEvaluation":
        deque(self.mistakes(), maxlen=0)
        return self

    def summary(self) -> AnswerScores:
        check_both_classes([item.is_supported for item in self.answers], self._name)
        answers = scores_of(self.answers, self.threshold)
        assert answers
        return {
            "file": self._name,
            "model": self._model.name,
            "threshold": self.threshold,
            "answers": answers,
            "claims": scores_of(self.claims, self.threshold) if self._has_spans else None,
            "unlabelled": self._counts["unlabelled"],
            "problems": self._counts["problems"],
            "no_claims": self._counts["no_claims"],
            "marked_but_skipped": self._counts["marked_but_skipped"],
        }

    def _count(self, answer: Answer, result: CheckResult) -> None:
        source = source_key(answer)
        self.answers.append(Scored(result.score, bool(answer.is_supported), source))
        self._counts["problems"] += bool(result.problem)
        self._counts["no_claims"] += result.verdict == "no claims"
        self._has_spans |= bool(answer.spans)
        if result.problem or (answer.spans is None and not answer.is_supported):
            return
        for claim in result.claims:
            is_supported = not is_marked(answer, claim["start"], claim["end"])
            self.claims.append(Scored(claim["probabilities"][ENTAILMENT], is_supported, source))
        for part in result.skipped:
            if part["reason"] != "markup" and is_marked(answer, part["start"], part["end"]):
                self._counts["marked_but_skipped"] += 1
                self.claims.append(Scored(1.0, False, source))


def check_both_classes(labels: list[bool], name: str) -> None:
    if not labels:
        raise UserError(f"{name} holds no labelled answers")
    if len(set(labels)) == 1:
        kind = "supported" if labels[0] else "unsupported"
        raise UserError(
            f"all {len(labels):,} labelled answers of {name}, from the first row to the last, are"
            f" {kind}; both supported and unsupported ones are needed"
        )
