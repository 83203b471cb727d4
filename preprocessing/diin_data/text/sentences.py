"""Cuts a text into sentences, each with its exact place in the text as it was given."""

import re
from collections.abc import Iterator, Sequence

import sentencex

from diin_data.text.blocks import Span, blocks
from diin_data.text.cleaning import plain_character, says_nothing
from diin_data.text.markup import CITATION, INLINE_TAG, LINK_TARGET, SUPERSCRIPTS

_UNCUT = ("code", "table header", "table row")
# Most hypotheses, and many premises: nothing in them can end a sentence or start a block.
_ONE_SENTENCE = re.compile(r"[A-Za-z]{1,99} [A-Za-z0-9 ,'-]*[A-Za-z0-9][.!?]?")
_NOTE = rf"{CITATION}|\]{LINK_TARGET}|<sup>[^<>]*</sup>|{SUPERSCRIPTS}"
# sentencex takes an apostrophe or an inch mark for a quote, and cuts nothing inside a quote.
_NO_QUOTE = r"""(?<![A-Za-z])'|'(?![A-Za-z])|(?<=\s\d)"|(?<=\s\d\d)"|``"""
_MARKUP = re.compile(rf"{_NOTE}|{INLINE_TAG}|&nbsp;|[*_~\[\]\r\n]|{_NO_QUOTE}")
# It also cuts at every stop before a capital: right for "late.The", wrong for "ASP.NET".
_ADDRESS = r"(?<!\S)(?=\S*(?:://|www\.|\w@\w))\S*\w"
_INNER_STOP = r"(?<=\w{3})\.(?=[A-Z]{2})"
_WHOLE = re.compile(rf"(?<!\w)`[^`]+`|{_ADDRESS}|{_INNER_STOP}")
_CLOSING = re.compile(rf"""(?:[*_~]+(?![\w*~])|['"]|</\w+>| ?(?:{_NOTE})|\])*""")
_CONTINUED = re.compile(r"""[!?]["')]*\s+[a-z]""")  # as in: "Why?" she said


def sentence_spans(text: str) -> list[Span]:
    """The sentences, in order, each with the kind of block that it lies in. It takes linear time.

    A heading or a list item ends a sentence, and a line that only wraps does not. A table's row
    and a line of code are one span each. A span starts after its list mark, and includes its
    inline markup and citation marks. Spans without a letter or digit are left out.
    """
    if _ONE_SENTENCE.fullmatch(text):
        return [Span(0, len(text))]
    plain, places = _plain_copy(text)
    spans = []
    for start, end, kind in blocks(plain):
        block = plain[start:end]
        cuts = [0, *(() if kind in _UNCUT else _cuts(block)), len(block)]
        for left, right in zip(cuts, cuts[1:], strict=False):
            if not says_nothing(sentence := block[left:right]):
                first = start + right - len(sentence.lstrip())
                last = start + left + len(sentence.rstrip()) - 1
                spans.append(Span(places[first], places[last] + 1, kind))
    return spans


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end, _ in sentence_spans(text)]


def _plain_copy(text: str) -> tuple[str, Sequence[int]]:
    """The visible characters in their usual spelling, and the place of each in the text."""
    if text.isascii() and "\t" not in text:
        return text, range(len(text))
    plain = [c if c == "\r" else plain_character(c)[:1] for c in text]
    return "".join(plain), [place for place, character in enumerate(plain) if character]


def _cuts(block: str) -> Iterator[int]:
    """Where each sentence but the last ends. sentencex reads a copy with its markup blanked out."""
    masked = _MARKUP.sub(lambda found: " " * len(found[0]), block)
    masked = _WHOLE.sub(lambda found: re.sub("[.!?]", "x", found[0]), masked)
    last = 0
    for sentence in sentencex.get_sentence_boundaries("en", masked)[:-1]:
        end = sentence["start_index"] + len(sentence["text"].rstrip())
        stop = end - 1 - (masked[end - 1] in '")')
        if end > last and not _CONTINUED.match(masked, stop):
            closing = _CLOSING.match(block, end)
            yield (last := closing.end() if closing else end)
