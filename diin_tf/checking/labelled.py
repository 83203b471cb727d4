"""What a labelled answer says of each of its claims, and the pairs that a model learns from it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from diin_data.files import key_of
from diin_data.reading.answers import Answer
from diin_data.reading.labels import NOT_ENTAILED
from diin_data.reading.pairs import Pair
from diin_tf.checking.claims import Claim
from diin_tf.checking.evidence import EvidenceIndex
from diin_tf.checking.model import Reader
from diin_tf.checking.pairing import claim_pairs


def source_key(answer: Answer) -> str:
    """The same for answers with the same sources, which must stay on one side of any split."""
    return key_of(sorted(answer.sources.values()))


def is_marked(answer: Answer, start: int, end: int) -> bool:
    """Whether a letter or digit of this part of the answer is marked as unsupported."""
    overlaps = (answer.text[max(start, a) : min(end, b)] for a, b in answer.spans or ())
    return any(character.isalnum() for overlap in overlaps for character in overlap)


def claim_labels(answer: Answer, claims: Sequence[Claim]) -> list[bool | None]:
    """Whether each is supported, as far as the answer's label and spans tell."""
    if answer.spans is None:
        return [answer.is_supported if answer.is_supported or len(claims) == 1 else None] * len(
            claims
        )

    def label(claim: Claim) -> bool | None:
        if is_marked(answer, claim.sentence.start, claim.sentence.end):
            return False
        # Under a false lead-in, such as a negated one, an item is neither right nor marked.
        lead_ins = (above for above in claim.sentence.context if not above.has_stop)
        return None if any(is_marked(answer, s.start, s.end) for s in lead_ins) else True

    return list(map(label, claims))


def training_pairs(
    reader: Reader, index: EvidenceIndex, claim: Claim, is_supported: bool, entailment: int = 0
) -> Iterator[Pair]:
    """What `check` would read. A false claim in pieces gives none: any piece may be true."""
    parts = claim_pairs(reader, index, claim)
    for part in parts if is_supported or len(parts) == 1 else ():
        yield replace(part.pair, label=entailment if is_supported else NOT_ENTAILED)
