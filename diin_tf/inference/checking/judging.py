"""Finds each claim's evidence, and has the model judge the claim against it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from diin_tf.inference.checking.cases import Case
from diin_tf.inference.checking.result import CheckResult, Claim, Evidence, Verdict
from diin_tf.inference.checking.topics import is_about
from diin_tf.inference.evidence import EvidenceIndex, Passage, TokenBudget
from diin_tf.inference.model import Model, entailment_column
from diin_tf.inference.results import prediction
from diin_tf.inference.verdicts import CONTRADICTION, ENTAILMENT, deciding_row, withholding
from preprocessing.progress import log, progress_bar
from preprocessing.reading.pairs import Pair, Sentence
from preprocessing.text.cleaning import clean, clean_pair

_INDEXES_REMEMBERED = 8  # a log's rows often share their sources
_BLOCK_SIZE = 128  # pairs; few enough for the progress to move
_VERDICTS: dict[str, Verdict] = {ENTAILMENT: "supported", CONTRADICTION: "contradicted"}


class _Part(NamedTuple):
    """A sentence of a claim, or a piece of a long one, with what the model reads beside it."""

    pair: Pair
    evidence: list[Evidence]
    is_on_topic: bool


def check_cases(model: Model, cases: Iterable[Case]) -> Iterator[CheckResult]:
    """In order. Claims of several cases share a batch, and memory does not grow with the cases."""
    entailment_column(model, "check")
    index_of = lru_cache(_INDEXES_REMEMBERED)(model.index)
    total = sum(len(case.claims) for case in cases) if isinstance(cases, Sequence) else None
    waiting: deque[tuple[Case, list[list[_Part]]]] = deque()
    rows: deque[np.ndarray] = deque()

    def pairs() -> Iterator[Pair]:
        for case in cases:
            index = index_of(tuple(case.sources.values()))
            waiting.append((case, parts := list[list[_Part]]()))
            names = list(case.sources)
            for claim in case.claims:
                pieces = (piece for text in claim.hypotheses for piece in _pieces(model, text))
                parts.append([_part(model, index, names, piece) for piece in pieces])
                yield from (part.pair for part in parts[-1])

    def finished() -> Iterator[CheckResult]:
        while waiting:
            case, parts = waiting[0]
            if len(parts) < len(case.claims) or len(rows) < sum(map(len, parts)):
                return
            waiting.popleft()
            yield _result(model.labels, case, parts, rows)

    unknown = 0
    with progress_bar("Checking", total=total, unit=" claims") as bar:
        for block in model.score(pairs(), "crop", block_size=_BLOCK_SIZE):
            rows.extend(block.probabilities)
            unknown += block.features["mostly_unknown"].sum()
            bar.update(len(block.pairs))
            yield from finished()
    yield from finished()
    if unknown:
        log.warning(f"sentences left unsupported, since the model lacks most words: {unknown:,}")


def _budget(model: Model, hypothesis: str) -> TokenBudget:
    budget = model.budget(hypothesis)
    if model.featuriser.clean_text:
        return budget
    return budget._replace(count=lambda sentence: budget.count(Sentence(clean(sentence.text))))


def _pieces(model: Model, hypothesis: str) -> Iterator[str]:
    """The model would crop a long sentence, and could then support an end that it has not read."""
    budget = _budget(model, hypothesis)
    if budget.count(Sentence(hypothesis)) <= budget.max_tokens or len(hypothesis) < 2:
        yield hypothesis
        return
    middle = len(hypothesis) // 2
    gaps = (re.compile(gap).search(hypothesis, middle, middle * 3 // 2) for gap in ("[,;] ", " "))
    cut = next((gap.end() for gap in gaps if gap), middle)
    yield from _pieces(model, hypothesis[:cut])
    yield from _pieces(model, hypothesis[cut:])


def _part(model: Model, index: EvidenceIndex, names: Sequence[int | str], hypothesis: str) -> _Part:
    passages = index.select(hypothesis, _budget(model, hypothesis))
    texts = index.premise(passages), hypothesis
    premise, read = texts if model.featuriser.clean_text else clean_pair(*texts)

    def quoted(passage: Passage) -> Evidence:
        source, start, end, _ = passage
        return {"source": names[source], "start": start, "end": end, "text": index.text(passage)}

    evidence = list(map(quoted, passages))
    closest = index.premise(index.in_context(passages[0])) if passages else ""
    is_on_topic = is_about(clean(hypothesis), clean(closest))
    return _Part(Pair(Sentence(premise), Sentence(read)), evidence, is_on_topic)


def _result(
    labels: Sequence[str], case: Case, parts: list[list[_Part]], rows: deque[np.ndarray]
) -> CheckResult:
    """It takes its parts' rows from the front of `rows`."""
    claims = []
    for (start, end, _), own in zip(case.claims, parts, strict=True):
        probabilities = np.array([rows.popleft() for _ in own])
        for row, part in zip(probabilities, own, strict=True):
            if not part.evidence:
                row[:] = row @ withholding(labels, ENTAILMENT)
            if not part.is_on_topic:  # SNLI teaches that such text contradicts
                row[:] = row @ withholding(labels, CONTRADICTION)
        deciding = deciding_row(probabilities, labels)
        answer = prediction(labels, probabilities[deciding])
        verdict = _VERDICTS.get(answer["label"], "unsupported")
        # A model without a neutral label has nowhere else to put its doubt.
        is_refuted_blindly = verdict == "contradicted" and not own[deciding].is_on_topic
        quotes = (quote for part in (own[deciding], *own) for quote in part.evidence)
        claims.append(
            Claim(
                text=case.text[start:end],
                start=start,
                end=end,
                verdict="unsupported" if is_refuted_blindly else verdict,
                probabilities=answer["probabilities"],
                evidence=list({(q["source"], q["start"], q["end"]): q for q in quotes}.values()),
            )
        )
    return CheckResult(case.text, claims, case.id, case.problem)
