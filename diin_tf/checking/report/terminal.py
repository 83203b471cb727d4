"""Results as lines for a terminal. None is wrapped, so a search of CI's log finds a whole claim."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import cast

from tabulate import tabulate

from diin_data.progress import printable
from diin_tf.checking.outputs import Claim
from diin_tf.checking.report import wording
from diin_tf.checking.report.summary import Counts, Summary
from diin_tf.checking.result import CheckResult

_COLOURS = {"supported": 32, "contradicted": 31, "unsupported": 33, wording.NOT_CHECKED: 31}
_INDENT = " " * 24


def result_lines(result: CheckResult, is_coloured: bool) -> Iterator[str]:
    def coloured(text: str, verdict: str) -> str:
        return f"\x1b[{_COLOURS[verdict]}m{text}\x1b[0m" if is_coloured else text

    def claim_lines(claim: Claim) -> Iterator[str]:
        verdict = claim["verdict"]
        support = wording.figure(claim["probabilities"]["entailment"], result.threshold)
        marked = coloured(f"{wording.MARKS[verdict]} {verdict:12}", verdict)
        yield f"{marked}  {support}  {_line(claim['text'])}"
        for quote in wording.main_quotes(claim):
            place = f"{wording.source_name(quote['source'])}, {wording.place(quote)}"
            yield _INDENT + _line(f"{place}: {wording.cut(quote['plain'])}")
        if words := [result.text[a:b] for a, b in wording.unmatched_runs(result.text, claim)]:
            yield f"{_INDENT}In no source: {_line(wording.cut(', '.join(words)))}"
        for citation in claim["citations"]:
            if not citation["supports"]:
                note = _line(wording.citation_note(citation))
                is_wrong = citation["supports"] is False
                yield _INDENT + (coloured(note, "contradicted") if is_wrong else note)

    if result.id is not None:
        yield f"Row {_line(wording.cut(result.id))}"
    if result.question:
        yield f"Question: {_line(wording.cut(result.question))}"
    for part in wording.parts(result):
        if "verdict" in part:
            yield from claim_lines(cast(Claim, part))
        else:
            yield f"{'- skipped':22}{_line(wording.cut(part['text']))}  ({part['reason']})"
    for unread in result.unread or ():
        yield f"{coloured('! Not read', 'unsupported')}: {_line(unread['reason'])}"
    if result.problem:
        yield f"{coloured('! Not checked', wording.NOT_CHECKED)}: {_line(result.problem)}"
    else:
        score = wording.figure(result.score, result.threshold)
        yield f"Score {score} (threshold {result.threshold:g}): {wording.tally(result)}"


def summary_lines(summary: Summary) -> Iterator[str]:
    whole = summary.whole
    yield f"Summary, by {_line(summary.model)} at threshold {summary.threshold:g}"
    yield f"Answers: {_listed(whole.answers, wording.MARKS)}"
    yield f"Claims: {_listed(whole.claims, wording.CLAIM_MARKS)}; parts skipped: {whole.skipped:,}"
    if whole.wrong_citations:
        yield f"Wrong citations: {whole.wrong_citations:,}"
    counted = f"{whole.failing:,} of {whole.answers.total():,}"
    yield f"Failing: {counted}, or {whole.failing_share:.1%} (95% interval {_interval(whole)})"
    if summary.by:
        headers = [_line(summary.by), "answers", *wording.MARKS, "failing", "95% interval"]
        rows = [
            [
                _line(wording.cut(name, 80)),
                f"{counts.answers.total():,}",
                *(f"{counts.answers[outcome]:,}" for outcome in wording.MARKS),
                f"{counts.failing_share:.1%}",
                _interval(counts),
            ]
            for name, counts in summary.groups.items()
        ]
        alignment = ["left"] + ["right"] * (len(headers) - 1)
        yield "\n" + tabulate(rows, headers, disable_numparse=True, colalign=alignment)


def _listed(counts: Counter[str], names: Iterable[str]) -> str:
    return ", ".join(f"{counts[name]:,} {name}" for name in names if counts[name]) or "none"


def _interval(counts: Counts) -> str:
    return "{:.1%} to {:.1%}".format(*counts.interval)


def _line(text: str) -> str:
    return printable(" ".join(text.split()))
