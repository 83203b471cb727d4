"""What a model reads for a claim: each of its sentences, beside the evidence for it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from diin_data.reading.pairs import Pair, Sentence
from diin_data.text.cleaning import clean, clean_pair
from diin_tf.checking.claims import ClaimSpan
from diin_tf.checking.result import Evidence
from diin_tf.checking.topics import is_about, shared_words
from diin_tf.inference.evidence import EvidenceIndex, Passage, TokenBudget
from diin_tf.inference.model import Model

_CLEAR_SHARE = 0.75  # of a claim's words: a passage that has them is plainly its source
_MOST_RIVALS = 3


class Part(NamedTuple):
    """A sentence of a claim, or a piece of a long one."""

    pair: Pair
    evidence: list[Evidence]
    is_on_topic: bool
    # Where words leave its source in doubt: each likely source's best passage, to be read alone.
    rivals: list[tuple[Evidence, Pair]]


def parts_of(
    model: Model, index: EvidenceIndex, names: Sequence[int | str], claim: ClaimSpan
) -> list[Part]:
    pieces = (piece for hypothesis in claim.hypotheses for piece in _pieces(model, hypothesis))
    return [_part(model, index, names, piece) for piece in pieces]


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


def _part(model: Model, index: EvidenceIndex, names: Sequence[int | str], hypothesis: str) -> Part:
    def pair_with(passages: list[Passage]) -> Pair:
        texts = index.premise(passages), hypothesis
        premise, read = texts if model.featuriser.clean_text else clean_pair(*texts)
        return Pair(Sentence(premise), Sentence(read))

    def quoted(passage: Passage) -> Evidence:
        source, start, end, _ = passage
        return {"source": names[source], "start": start, "end": end, "text": index.text(passage)}

    passages = index.select(hypothesis, _budget(model, hypothesis))
    claim = clean(hypothesis)
    closest = clean(index.premise(index.in_context(passages[0]))) if passages else ""
    best: dict[int, Passage] = {}
    for passage in passages:
        best.setdefault(passage.source, passage)
    is_in_doubt = len(best) > 1 and shared_words(claim, closest) < _CLEAR_SHARE
    likely = list(best.values())[:_MOST_RIVALS] if is_in_doubt else []
    rivals = [(quoted(passage), pair_with(index.in_context(passage))) for passage in likely]
    return Part(pair_with(passages), list(map(quoted, passages)), is_about(claim, closest), rivals)
