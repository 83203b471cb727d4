"""The rule `split`: a pair is read as `check` reads it, and gets one answer from its claims'."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from diin_data.documents import Sentence, read_source, read_text
from diin_data.reading.pairs import Pair
from diin_tf.checking.claims import Claim, claims_of, each_sentence
from diin_tf.checking.evidence import EvidenceIndex, Passage, in_order
from diin_tf.checking.model import Model
from diin_tf.checking.pairing import claim_pairs
from diin_tf.checking.verdicts import ENTAILMENT, deciding_row
from diin_tf.inference.results import Scored

_PREMISES_REMEMBERED = 8  # a premise usually comes with several hypotheses
_COMBINED: dict[str, np.ufunc] = {
    "cropped": np.logical_or,
    "mostly_unknown": np.logical_or,
    "all_known": np.logical_and,
    "tokens": np.add,
    "unknown_tokens": np.add,
}


class Parts(NamedTuple):
    pairs: list[Pair]  # each claim of the hypothesis, with its evidence
    evidence: str  # all of it, as it was given


class Splitter:
    """It indexes each premise once for all its hypotheses."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._index = lru_cache(_PREMISES_REMEMBERED)(
            lambda premise: EvidenceIndex([read_source(premise)], model)
        )

    def parts(self, pair: Pair) -> Parts:
        index = self._index(pair.premise.text)
        parts = [p for c in self._claims(pair) for p in claim_pairs(self._model, index, c)]
        if ENTAILMENT not in self._model.labels:  # nothing says how its pieces' answers combine
            parts = [parts[0]._replace(pair=replace(parts[0].pair, hypothesis=pair.hypothesis))]
        read = list({passage: None for part in parts for passage in part.evidence})
        evidence = pair.premise.text if set(read) == set(index.passages) else _quoted(pair, read)
        return Parts([_with_parses(part.pair, pair) for part in parts], evidence)

    def _claims(self, pair: Pair) -> list[Claim]:
        """Unlike `check`, it also judges a hypothesis that only asks or greets."""
        document = read_text(pair.hypothesis.text)
        claims = each_sentence(document)
        if len(claims) > 1 and ENTAILMENT in self._model.labels:
            return claims_of(document)[0] or claims
        if len(claims) == 1:
            return claims
        return [Claim(Sentence(" ".join(claim.sentence.closed for claim in claims), 0, 0))]

    def combined(self, pairs: list[Pair], parts: list[Parts], scored: Scored) -> Scored:
        """`scored` has a row for each part. The result has one for each pair."""
        starts, labels = np.cumsum([0, *(len(part.pairs) for part in parts)]), self._model.labels
        rows = [
            start + deciding_row(scored.probabilities[start:end], labels)
            if end > start + 1
            else start
            for start, end in pairwise(starts)
        ]
        features = {
            name: combine.reduceat(scored.features[name], starts[:-1])
            for name, combine in _COMBINED.items()
            if name in scored.features
        }
        deciding = [scored.pairs[row] for row in rows]
        evidence = [part.evidence for part in parts]
        return Scored(pairs, scored.probabilities[rows], features, evidence, deciding)


def _with_parses(part: Pair, whole: Pair) -> Pair:
    """A side that is read as it was given keeps its parse."""
    sides = {side: getattr(part, side) for side in ("premise", "hypothesis")}
    return replace(
        whole, **{s: own for s, own in sides.items() if own.text != getattr(whole, s).text}
    )


def _quoted(pair: Pair, passages: Sequence[Passage]) -> str:
    """In order, with a blank line after a passage that has no stop."""
    texts = (pair.premise.text[p.sentence.start : p.sentence.end] for p in in_order(passages))
    return "".join(text + (" " if text[-1:] in ".!?" else "\n\n") for text in texts).rstrip()
