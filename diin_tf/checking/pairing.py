"""What a model reads for a claim: the evidence, the claim's context, and the claim."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from diin_data.reading.pairs import Pair, Sentence
from diin_data.text.words import PRONOUN
from diin_tf.checking.claims import Claim, answers_yes_or_no
from diin_tf.checking.evidence import EvidenceIndex, Passage, Query, Search, premise_of
from diin_tf.checking.model import Reader
from diin_tf.checking.statements import states_nothing
from diin_tf.checking.values import in_the_style_of

QUESTION_END, CONTEXT_END = " « ", " » "
_LONGEST_QUESTION, _LONGEST_CONTEXT = 60, 40  # words; the latter of each sentence
_LONGEST_FRAGMENT, _LONGEST_LABEL = 4, 3  # words
_LEANED_ON, _NEARBY = 0.5, 0.12  # the weights of the context's words in the search


class ClaimPair(NamedTuple):
    """For a claim, or for a piece of one that is longer than the model reads."""

    pair: Pair
    evidence: list[Passage]  # the most relevant first
    search: Search | None  # none is needed where the sources are one short sentence


def claim_pairs(
    model: Reader, index: EvidenceIndex, claim: Claim, source: int | None = None
) -> list[ClaimPair]:
    """Against all the sources, or one. The claim is supported only if each of its pairs is."""
    if model.reads_context:
        pieces = _pieces(model, _marked_context(claim), _unmarked(claim.sentence.text))
    else:
        pieces = _pieces(model, _leading_words(claim), claim.sentence.text)
    return [_pair(model, index, claim, *piece, source) for piece in pieces]


def pair_with(evidence: Sequence[Passage], hypothesis: str, claim: str) -> Pair:
    premise = in_the_style_of(claim)(premise_of(evidence))
    return Pair(Sentence(premise, is_plain=True), Sentence(hypothesis, is_plain=True))


def _pair(
    model: Reader, index: EvidenceIndex, claim: Claim, context: str, text: str, source: int | None
) -> ClaimPair:
    hypothesis, evidence, search = context + text, index.passages, None
    room = model.max_premise_tokens(hypothesis)
    is_read_whole = len(evidence) == 1 and model.count_tokens(evidence[0].sentence.text) <= room
    if evidence and not (is_read_whole and source in (None, evidence[0].source)):
        search = index.search(_query(claim, text))
        evidence = index.select(search, room, in_the_style_of(text), source)
    return ClaimPair(pair_with(evidence, hypothesis, text), evidence, search)


def _marked_context(claim: Claim) -> str:
    """As in "Where does it end? « Night trains. It leaves Vienna. » "."""
    sentence = claim.sentence
    above = [*sentence.headings[-2:], *sentence.nearest_lead_ins, *filter(None, [claim.before])]
    above.sort(key=lambda other: other.start)
    context = " ".join(_shortened(other.closed, _LONGEST_CONTEXT) for other in above)
    question = _shortened(claim.question, _LONGEST_QUESTION)
    marked = _unmarked(question) + QUESTION_END * bool(question) + _unmarked(context)
    return marked.rstrip() + CONTEXT_END if marked else ""


def _unmarked(text: str) -> str:
    """So that no text can pass its claim off as context."""
    return text.replace("«", '"').replace("»", '"')


def _leading_words(claim: Claim) -> str:
    """For a model that judges all that it is given: only what the claim cannot do without."""
    sentence, words = claim.sentence, []
    is_fragment = sentence.kind == "list item" and not sentence.has_stop
    for above in sentence.nearest_lead_ins or sentence.headings[-1:]:
        leads = above.text.endswith(":") or (is_fragment and not above.has_stop)
        is_label = is_fragment and above.text.count(" ") < _LONGEST_LABEL  # such as "Exclusions:"
        if leads and (is_label or not states_nothing(above.text)):
            words.append(above.closed)
    if claim.question and _answers_briefly(claim) and not words:
        words = [claim.question]
    return "".join(f"{_shortened(text, _LONGEST_CONTEXT)} " for text in words)


def _answers_briefly(claim: Claim) -> bool:
    sentence = claim.sentence
    if sentence.kind not in ("text", "heading", "list item"):
        return False
    if answers_yes_or_no(sentence, claim.question):
        return True
    words = sentence.text.count(" ") + 1
    leans = not claim.before and re.match(PRONOUN, sentence.text)
    return words <= (_LONGEST_FRAGMENT if leans or not sentence.has_stop else 2)


def _query(claim: Claim, text: str) -> Query:
    is_short = text.count(" ") < _LONGEST_FRAGMENT
    context = [(claim.question, _LEANED_ON if is_short else _NEARBY)]
    context += [
        (s.text, _LEANED_ON if is_short else 2 * _NEARBY) for s in claim.sentence.context[-2:]
    ]
    if claim.before and (is_short or re.match(PRONOUN, text)):
        context.append((claim.before.text, _LEANED_ON / 2))
    under = " ".join(above.text for above in claim.sentence.context[-1:])
    return Query(
        text, [(_shortened(words, _LONGEST_QUESTION), share) for words, share in context], under
    )


def _shortened(text: str, most: int) -> str:
    """Its first third and its end."""
    if len(text) <= 10 * most and text.count(" ") < most:
        return text
    words = re.findall(r"\S{1,20}", text)
    return " ".join(
        words if len(words) <= most else [*words[: most // 3], "...", *words[most // 3 - most :]]
    )


def _pieces(model: Reader, context: str, text: str) -> Iterator[tuple[str, str]]:
    """The model would crop a long hypothesis, and could support an end that it has not read."""
    room = model.max_premise_tokens(context + text)
    if len(text) < 2 or model.count_tokens(context + text) <= room:
        yield context, text
    elif context and model.count_tokens(context) > room // 2:
        yield from _pieces(model, context[len(context) // 3 :].partition(" ")[2], text)
    else:
        middle = len(text) // 2
        gaps = (re.compile(gap).search(text, middle, middle * 3 // 2) for gap in ("[,;] ", " "))
        cut = next((gap.end() for gap in gaps if gap), middle)
        for piece in filter(None, (text[:cut].strip(), text[cut:].strip())):
            yield from _pieces(model, context, piece)
