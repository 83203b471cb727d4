"""Parts a text into claims, and what is skipped. Between them they hold every visible word."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from diin_data.documents import Document, Sentence
from diin_tf.checking.outputs import Skipped
from diin_tf.checking.statements import SURE, SURE_OF_ALL, states_nothing

STATES_NOTHING = "states nothing"
# Their structure shows that they are no claims. Keys and headers are read with what they name.
_NO_CLAIMS = ("code", "thinking", "links", "struck out", "hidden", "table header", "key")
_PROSE = ("text", "list item")
# "Can you tell me ...?" asks for more than a yes.
_YES_OR_NO_QUESTION = re.compile(
    r"(?i)(?:^|[.?!,] )(?!(?:can|could|would|will) you\b)"
    r"(?:is|are|am|was|were|do|does|did|ha(?:s|ve)|can|could|may|must|should|will|would) [^.?]*\?"
)
_YES_OR_NO = re.compile(r"(?i)(?:yes|yep|no|nope|sure|of course|absolutely|certainly|definitely)\b")
_LONGEST_REPLY = 5  # words
_TAG = re.compile(r"<[^<>]*>|&\w+;|\x1b\[[\d;]*\w|\\[nrt]")


class Claim(NamedTuple):
    """A sentence to judge. It is never rewritten; its context says how to understand it."""

    sentence: Sentence
    question: str = ""
    before: Sentence | None = None


def claims_of(document: Document, question: str = "") -> tuple[list[Claim], list[Skipped]]:
    reasons = [_reason_to_skip(sentence, SURE) for sentence in document.sentences]
    if all(reasons):  # then a heading heads nothing, and may be the answer
        reasons = [_reason_to_skip(_as_text(s), SURE_OF_ALL) for s in document.sentences]
    if reasons[:1] == [STATES_NOTHING] and answers_yes_or_no(document.sentences[0], question):
        reasons[0] = None
    claims, skipped, before = [], [], None
    for sentence, reason in zip(document.sentences, reasons, strict=True):
        if reason:
            skipped.append(skipped_part(document.text, sentence.start, sentence.end, reason))
        else:
            leans = sentence.kind in _PROSE and before not in sentence.context
            claims.append(Claim(sentence, question, before if leans else None))
        is_needed = not reason or sentence.text.endswith("?")
        before = sentence if sentence.kind in _PROSE and is_needed else None
    return claims, sorted([*skipped, *_markup(document)], key=lambda part: part["start"])


def each_sentence(document: Document) -> list[Claim]:
    return [Claim(sentence) for sentence in document.said if sentence.kind != "table header"]


def skipped_part(text: str, start: int, end: int, reason: str) -> Skipped:
    return {"start": start, "end": end, "text": text[start:end], "reason": reason}


def _reason_to_skip(sentence: Sentence, sure: float) -> str | None:
    if sentence.kind in _NO_CLAIMS:
        return sentence.kind
    if sentence.kind != "table row" and states_nothing(sentence.text, sentence.kind, sure):
        return STATES_NOTHING
    return None


def _as_text(sentence: Sentence) -> Sentence:
    """With a stop, since a bare name is more often a title than an answer."""
    return (
        replace(sentence, text=sentence.closed, kind="text")
        if sentence.kind in ("heading", "text")
        else sentence
    )


def answers_yes_or_no(sentence: Sentence, question: str) -> bool:
    """After "May dogs come?", "Of course!" is the answer, and no courtesy."""
    is_reply = sentence.text.count(" ") < _LONGEST_REPLY and _YES_OR_NO.match(sentence.text)
    return bool(is_reply and _YES_OR_NO_QUESTION.search(question[-500:]))


def _markup(document: Document) -> Iterator[Skipped]:
    """The letters and digits between the sentences, such as a list's numbers."""
    text, sentences = document.text, document.sentences
    starts, ends = [0, *(s.end for s in sentences)], [*(s.start for s in sentences), len(text)]
    for start, end in zip(starts, ends, strict=True):
        if any(map(str.isalnum, _TAG.sub("", gap := text[start:end]))):
            first = end - len(gap.lstrip())
            yield skipped_part(text, first, first + len(gap.strip()), "markup")
