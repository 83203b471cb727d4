"""Has a model judge each claim, and gives it a verdict."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from diin_data.documents import Document
from diin_data.progress import log, progress_bar
from diin_data.reading.pairs import Pair
from diin_tf.checking import outputs
from diin_tf.checking.cases import Case
from diin_tf.checking.citations import Bibliography, Cited
from diin_tf.checking.claims import Claim, skipped_part
from diin_tf.checking.evidence import EvidenceIndex, Passage, premise_of
from diin_tf.checking.model import Judgement, Model, entailment_column
from diin_tf.checking.pairing import ClaimPair, claim_pairs, pair_with
from diin_tf.checking.quoting import quoted, unmatched_words
from diin_tf.checking.result import CheckResult
from diin_tf.checking.terms import shared_words
from diin_tf.checking.verdicts import CONTRADICTION, ENTAILMENT, deciding_row
from diin_tf.errors import UserError

_INDEXES_REMEMBERED = 8  # a log's rows often share their sources
_SLOW_TO_INDEX = 1_000_000  # characters
_RIVAL_SHARE, _MOST_RIVALS = 0.4, 3  # of the best passage's relevance; sources
_LEAST_SHARED_WORDS = 0.5  # of a claim, with evidence that contradicts it
_OTHER_LANGUAGE = (
    "the model cannot read most of the text or its sources; for another language than its own,"
    " use a model of many, such as hub:MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
)


@dataclass
class _Asked:
    """The pairs that a model is given for one claim."""

    claim: Claim
    parts: list[ClaimPair]
    citations: list[tuple[str, Cited, list[Pair]]] = field(default_factory=list)
    # Where several sources speak of it: the best passage of each, read alone.
    rivals: list[tuple[Passage, Pair]] = field(default_factory=list)

    def pairs(self) -> Iterator[Pair]:
        yield from (part.pair for part in self.parts)
        yield from (pair for _, _, pairs in self.citations for pair in pairs)
        yield from (pair for _, pair in self.rivals)


@dataclass
class _Waiting:
    case: Case
    index: EvidenceIndex | None
    asked: list[_Asked] = field(default_factory=list)
    judged: dict[Pair, Judgement | None] = field(default_factory=dict)
    open_pairs: int = 0


def check_cases(
    model: Model, cases: Iterable[Case], threshold: float | None = None, by_source: bool = True
) -> Iterator[CheckResult]:
    """In order. Claims of several cases share a batch, and memory does not grow with the cases.

    Without `by_source` no source is read alone. That changes no verdict, but checks no citation.
    """
    entailment_column(model.labels, "check")
    threshold = model.threshold if threshold is None else threshold
    if (
        isinstance(threshold, bool)
        or not isinstance(threshold, int | float)
        or not 0 <= threshold <= 1
    ):
        raise UserError(f"the threshold is a number from 0 to 1, not {threshold!r:.40}")
    waiting: deque[_Waiting] = deque()
    sent: deque[tuple[_Waiting, Pair]] = deque()

    @lru_cache(_INDEXES_REMEMBERED)
    def index_of(*sources: Document) -> EvidenceIndex:
        if (size := sum(len(source.text) for source in sources)) > _SLOW_TO_INDEX:
            log.info(f"Indexing {size:,} characters of sources")
        return EvidenceIndex(sources, model)

    def pairs() -> Iterator[Pair]:
        for case in cases:
            entry = _Waiting(case, index_of(*case.sources.values()) if case.claims else None)
            waiting.append(entry)
            for asked in _questions(model, entry, by_source):
                new = [pair for pair in dict.fromkeys(asked.pairs()) if pair not in entry.judged]
                entry.judged |= dict.fromkeys(new)
                entry.open_pairs += len(new)
                entry.asked.append(asked)
                bar.update()
                sent.extend((entry, pair) for pair in new)
                yield from new

    def finished() -> Iterator[CheckResult]:
        while waiting and not (first := waiting[0]).open_pairs:
            if len(first.asked) < len(first.case.claims):
                return
            yield _Verdicts(model, waiting.popleft(), threshold).result()

    total = sum(len(case.claims) for case in cases) if isinstance(cases, Sequence) else None
    with progress_bar("Checking", total=total, unit=" claims") as bar:
        for judgement in model.judge(pairs()):
            entry, pair = sent.popleft()
            entry.judged[pair] = judgement
            entry.open_pairs -= 1
            yield from finished()
    yield from finished()


def _questions(model: Model, entry: _Waiting, by_source: bool) -> Iterator[_Asked]:
    if (index := entry.index) is None:
        return
    numbers = {name: number for number, name in enumerate(entry.case.sources)}
    bibliography = Bibliography(entry.case.sources)
    for claim in entry.case.claims:
        asked = _Asked(claim, claim_pairs(model, index, claim))
        for mark in claim.sentence.marks if by_source else ():
            for cited in bibliography.cited(mark.text):
                number = None if cited.source is None else numbers[cited.source]
                alone = [] if number is None else claim_pairs(model, index, claim, number)
                asked.citations.append((mark.text, cited, [part.pair for part in alone]))
        if by_source and len(asked.parts) == 1:
            asked.rivals = _rivals(index, claim, asked.parts[0])
        yield asked


def _rivals(index: EvidenceIndex, claim: Claim, part: ClaimPair) -> list[tuple[Passage, Pair]]:
    if part.search is None or len(index.sources) < 2:
        return []
    scores, best = part.search.scores, dict[int, int]()
    close = np.flatnonzero(scores > _RIVAL_SHARE * scores.max())
    for number in close[np.argsort(-scores[close], kind="stable")].tolist():
        best.setdefault(index.passages[number].source, number)
    hypothesis, text = part.pair.hypothesis.text, claim.sentence.text
    likeliest = list(best.values())[:_MOST_RIVALS] if len(best) > 1 else []
    return [
        (index.passages[n], pair_with(index.in_context(n), hypothesis, text)) for n in likeliest
    ]


class _Verdicts:
    def __init__(self, model: Model, entry: _Waiting, threshold: float) -> None:
        self._model, self._entry, self._threshold = model, entry, float(threshold)
        self._judged = {pair: found for pair, found in entry.judged.items() if found}

    def result(self) -> CheckResult:
        case, index = self._entry.case, self._entry.index
        unread = [self._judged[asked.parts[0].pair].is_unread for asked in self._entry.asked]
        problem = _OTHER_LANGUAGE if 2 * sum(unread) > len(unread) else case.problem
        if problem or index is None:
            whole = [skipped_part(case.text, 0, len(case.text), "not checked")]
            skipped = whole * bool(case.text.strip()) if problem else case.skipped
            return CheckResult(case, [], skipped, self._threshold, self._model.name, problem)
        claims = [self._claim(asked, index) for asked in self._entry.asked]
        return CheckResult(case, claims, case.skipped, self._threshold, self._model.name)

    def _probabilities(self, pair: Pair) -> dict[str, float]:
        return dict(zip(self._model.labels, self._judged[pair].probabilities.tolist(), strict=True))

    def _verdict(self, pair: Pair, claim: Claim, evidence: Sequence[Passage]) -> outputs.Verdict:
        probabilities = self._probabilities(pair)
        if probabilities[ENTAILMENT] >= self._threshold and pair.premise.text:
            return "supported"
        if max(probabilities, key=probabilities.__getitem__) != CONTRADICTION:
            return "unsupported"
        # SNLI teaches that a text about something else contradicts.
        closest = [
            p._replace(sentence=s) for p in evidence[:2] for s in (p.sentence, *p.sentence.context)
        ]
        is_fragment = claim.sentence.text.count(" ") < 2 and claim.question
        words = claim.question if is_fragment else claim.sentence.text
        is_about_it = shared_words(words, premise_of(closest)) >= _LEAST_SHARED_WORDS
        return "contradicted" if is_about_it else "unsupported"

    def _claim(self, asked: _Asked, index: EvidenceIndex) -> outputs.Claim:
        case, claim = self._entry.case, asked.claim
        rows = np.array([self._judged[part.pair].probabilities for part in asked.parts])
        verdicts = [self._verdict(part.pair, claim, part.evidence) for part in asked.parts]
        failing = [n for n, verdict in enumerate(verdicts) if verdict != "supported"]
        among = failing or list(range(len(verdicts)))
        deciding = among[deciding_row(rows[among], self._model.labels)]
        verdict, sentence = verdicts[deciding], claim.sentence

        stances = {p: self._verdict(pair, claim, [p]) for p, pair in asked.rivals}
        for_it, against = (
            [p for p in stances if stances[p] == v][:1] for v in ("supported", "contradicted")
        )
        if for_it and against:
            first = for_it + against if verdict == "supported" else against + for_it
        else:
            first = {"supported": for_it, "contradicted": against}.get(verdict, [])
        read = [
            *first,
            *(p for part in (asked.parts[deciding], *asked.parts) for p in part.evidence),
        ]
        evidence = [quoted(case, passage) for passage in dict.fromkeys(read)]
        for quote, passage in zip(evidence, first if for_it and against else (), strict=False):
            quote["stance"] = "supports" if passage in for_it else "contradicts"
        return {
            "text": case.text[sentence.start : sentence.end],
            "start": sentence.start,
            "end": sentence.end,
            "verdict": verdict,
            "probabilities": self._probabilities(asked.parts[deciding].pair),
            "evidence": evidence,
            "citations": [self._citation(claim, *citation) for citation in asked.citations],
            "unmatched": list(unmatched_words(case.text, sentence, index.words)),
        }

    def _citation(
        self, claim: Claim, mark: str, cited: Cited, pairs: list[Pair]
    ) -> outputs.Citation:
        if cited.source is None:
            return {"mark": mark, "source": None, "supports": None if cited.may_exist else False}
        supports = all(self._verdict(pair, claim, []) == "supported" for pair in pairs)
        return {"mark": mark, "source": cited.source, "supports": supports}
