"""Has a model judge each claim against its evidence."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from diin_data.progress import log, progress_bar
from diin_data.reading.pairs import Pair
from diin_tf.checking.cases import Case
from diin_tf.checking.parts import Part, parts_of
from diin_tf.checking.result import CheckResult, Claim, Evidence, Verdict
from diin_tf.inference.evidence import EvidenceIndex
from diin_tf.inference.model import Model, entailment_column
from diin_tf.inference.results import prediction
from diin_tf.inference.verdicts import CONTRADICTION, ENTAILMENT, deciding_row, withholding

_INDEXES_REMEMBERED = 8  # a log's rows often share their sources
_SLOW_TO_INDEX = 1_000_000  # characters
_BLOCK_SIZE = 32  # pairs; few enough for the progress to move
_VERDICTS: dict[str, Verdict] = {ENTAILMENT: "supported", CONTRADICTION: "contradicted"}


def check_cases(model: Model, cases: Iterable[Case]) -> Iterator[CheckResult]:
    """In order. Claims of several cases share a batch, and memory does not grow with the cases."""
    entailment_column(model, "check")
    total = sum(len(case.claims) for case in cases) if isinstance(cases, Sequence) else None
    waiting: deque[tuple[Case, list[list[Part]]]] = deque()
    rows: deque[np.ndarray] = deque()

    @lru_cache(_INDEXES_REMEMBERED)
    def index_of(sources: tuple[str, ...]) -> EvidenceIndex:
        if (size := sum(map(len, sources))) > _SLOW_TO_INDEX:
            log.info(f"Indexing {size:,} characters of sources")
        return model.index(sources)

    def pairs() -> Iterator[Pair]:
        for case in cases:
            index = index_of(tuple(case.sources.values()))
            waiting.append((case, parts := list[list[Part]]()))
            names = list(case.sources)
            for claim in case.claims:
                parts.append(parts_of(model, index, names, claim))
                yield from (part.pair for part in parts[-1])

    def finished() -> Iterator[CheckResult]:
        while waiting:
            case, parts = waiting[0]
            if len(parts) < len(case.claims) or len(rows) < sum(map(len, parts)):
                return
            waiting.popleft()
            yield _result(model, case, parts, rows)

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


def _result(
    model: Model, case: Case, parts: list[list[Part]], rows: deque[np.ndarray]
) -> CheckResult:
    """It takes its parts' rows from the front of `rows`."""
    claims, labels = [], model.labels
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
        quotes = _likeliest_source(model, own[deciding]) if verdict == "supported" else []
        quotes += (quote for part in (own[deciding], *own) for quote in part.evidence)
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


def _likeliest_source(model: Model, part: Part) -> list[Evidence]:
    """The rival that supports the claim best on its own, if any does."""
    if not part.rivals:
        return []
    quotes, pairs = zip(*part.rivals, strict=True)
    (block,) = model.score(pairs, "crop")
    support = block.probabilities[:, model.labels.index(ENTAILMENT)]
    return [quotes[support.argmax()]] if support.max() > 0.5 else []
