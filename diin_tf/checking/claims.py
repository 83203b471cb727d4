"""Cuts a text into claims: its sentences, list items and table rows that state something."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from diin_data.text.blocks import Kind
from diin_data.text.cleaning import clean
from diin_data.text.sentences import sentence_spans
from diin_data.text.tables import row_in_words
from diin_tf.checking.courtesies import is_courtesy, without_preamble
from diin_tf.checking.subjects import is_verb, subject_of, with_subject

_LONGEST_TITLE, _LONGEST_BOLD_TITLE, _LONGEST_FRAGMENT = 3, 6, 5  # words
_WITHIN_AN_ITEM = re.compile(r"[^\S\r\n]*(?:(?:\r\n?|\n)[ \t>]+)?")
_QUESTION = re.compile(r"""(?:"[^"]*\?"|.*\?[?!)]*)""", re.S)
_BOLD = re.compile(r"(?:\*\*|__|<b>|<strong>)[^*_<]+(?:\*\*|__|</b>|</strong>)\.?")
_ANNOUNCEMENT = re.compile(
    r"(?i)\b(?:here(?:'s| is| are)|below|summary|overview|notes|points|facts|details|findings"
    r"|takeaways|highlights|steps)\b"
)
_REFERENCES = re.compile(r"(?i)(?:sources?|references?|citations?)(?::|$)")
_REFERENCE = re.compile(
    r"(?i)\[\^?\d+\].*|\[[^\]]*\]\([^)]*\)\.?|.*(?:https?://\S+|\w\.(?:txt|md|html?|pdf|docx))\W*"
)


class ClaimSpan(NamedTuple):
    start: int
    end: int
    hypotheses: list[str]  # what the model judges: one for each sentence, yet to be cleaned


class _Sentence(NamedTuple):
    start: int
    end: int
    kind: Kind
    raw: str
    plain: str
    continues_item: bool
    indent: int | None  # None unless it is the first of its line


def claims_of(text: str) -> list[ClaimSpan]:
    """In order. A list item is one claim, however many sentences it has."""
    sentences, claims = list(_sentences(text)), list[ClaimSpan]()
    header = lead_in = before = subject = ""
    is_in_references = is_item_open = False
    for sentence, following in zip(sentences, [*sentences[1:], None], strict=False):
        plain, kind = sentence.plain, sentence.kind
        is_item_open &= sentence.continues_item
        lead_in = lead_in if kind == "list item" else ""
        header = sentence.raw if kind == "table header" else header if kind == "table row" else ""
        is_in_references |= bool(_REFERENCES.match(plain))
        if _is_title(sentence, following):
            is_in_references = bool(_REFERENCES.match(plain))
            is_name = plain.istitle() and not _ANNOUNCEMENT.search(plain)
            before, subject = "", plain.rstrip(".") if is_name and " " in plain else subject
            continue
        if kind in ("code", "table header") or (
            is_in_references and _REFERENCE.fullmatch(sentence.raw)
        ):
            continue
        if _QUESTION.fullmatch(plain) or is_courtesy(plain):
            continue
        stated = with_subject(without_preamble(plain), before, subject)
        before, subject = stated, subject_of(stated)
        if plain.endswith(":") and following:
            lead_in = "" if _ANNOUNCEMENT.search(plain) else stated
            if not lead_in or not _has_verb(plain) or not re.search(r"\d", plain):
                continue
        elif kind == "table row":
            stated = row_in_words(header, sentence.raw)
        elif lead_in and not sentence.continues_item and _is_fragment(plain):
            stated = f"{lead_in} {plain}"
        # Escaped, because the model's own cleaning would otherwise be a second one.
        hypothesis = sentence.raw if stated == plain else html.escape(stated, quote=False)
        if is_item_open:
            claims[-1].hypotheses.append(hypothesis)
            claims[-1] = claims[-1]._replace(end=sentence.end)
        else:
            claims.append(ClaimSpan(sentence.start, sentence.end, [hypothesis]))
        is_item_open = True
    return claims


def _sentences(text: str) -> Iterator[_Sentence]:
    last_end, last_kind = 0, None
    for start, end, kind in sentence_spans(text):
        gap, raw = text[last_end:start], text[start:end]
        continues = kind == last_kind == "list item" and bool(_WITHIN_AN_ITEM.fullmatch(gap))
        line = gap.rpartition("\n")[2]
        indent = len(line) - len(line.lstrip()) if "\n" in gap or not last_end else None
        yield _Sentence(start, end, kind, raw, clean(raw), continues, indent)
        last_end, last_kind = end, kind


def _is_title(sentence: _Sentence, following: _Sentence | None) -> bool:
    """A heading, or a few words without a verb that stand above their text as one does."""
    if sentence.kind not in ("text", "list item") or not following:
        return sentence.kind == "heading"
    plain, is_bold = sentence.plain, bool(_BOLD.fullmatch(sentence.raw))
    if sentence.indent is None or _has_verb(plain) or re.search(r"\d|:", plain):
        return False
    words = len(plain.split())
    if sentence.kind == "list item":
        is_parent = following.kind == "list item" and (following.indent or 0) > sentence.indent
        is_above = not sentence.continues_item and (following.continues_item or is_parent)
        return is_bold and is_above and words <= _LONGEST_TITLE
    is_above = following.kind != "text" or following.plain.endswith((".", ":"))
    is_short = words <= (_LONGEST_BOLD_TITLE if is_bold else _LONGEST_TITLE)
    return is_above and is_short and plain[-1:].isalpha()


def _has_verb(plain: str) -> bool:
    return any(map(is_verb, re.findall(r"[\w']+", plain)))


def _is_fragment(plain: str) -> bool:
    """Whether a list item says nothing without its lead-in, as "a heated pool" does."""
    if plain[:1].islower():
        return True
    return len(plain.split()) <= _LONGEST_FRAGMENT and not _has_verb(" ".join(plain.split()[2:]))
