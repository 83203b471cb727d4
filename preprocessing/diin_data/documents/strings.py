"""Reads a string as a document: plain text, Markdown, HTML or a record."""

import re
from collections.abc import Iterable

from diin_data.documents.blocks import Block
from diin_data.documents.document import Document, Sentence, in_one_text
from diin_data.documents.marks import citation_marks
from diin_data.documents.markup import markup_blocks
from diin_data.documents.pages import without_page_breaks
from diin_data.documents.placed import Placed
from diin_data.documents.records import is_record, record_blocks
from diin_data.text.caching import text_cache

# Most sentences of a corpus are like this: nothing in them is markup, or ends a sentence.
_ONE_SENTENCE = re.compile(r"[A-Za-z]{1,99}(?:[A-Za-z0-9]|,? [A-Za-z0-9]|['-][a-z]){1,250}[.!?]?")
_WRAPPED = re.compile(r"\s*```(?:json|html)[ \r]*\n((?:(?!```).)*)```\s*", re.DOTALL)


def read_text(text: str, source_names: Iterable[str] = ()) -> Document:
    """A source's name in square brackets counts as a citation mark."""
    cited = tuple(name for name in source_names if f"[{name}]" in text)
    return (
        Document.of(text, _blocks(Placed.of(text)), marks=citation_marks(cited))
        if cited
        else _read(text)
    )


def read_source(text: str) -> Document:
    """As `read_text`, but form feeds part its pages, whose headers and footers are left out."""
    if "\f" not in text:
        return _read(text)
    return Document.of(text, _blocks(without_page_breaks(Placed.of(text))), has_pages=True)


def plain_text(text: str) -> str:
    """What the text says, on one line."""
    return text if _ONE_SENTENCE.fullmatch(text) else in_one_text(_read(text).said)


def says_nothing(text: str) -> bool:
    starts_with_a_word = text[:2].isascii() and text[:2].isalpha() and len(text) > 1
    return not starts_with_a_word and not _read(text).said


@text_cache(maxsize=256, longest=10_000)  # a premise usually comes with several hypotheses
def _read(text: str) -> Document:
    if _ONE_SENTENCE.fullmatch(text):
        return Document(text, [Sentence(text, 0, len(text))])
    return Document.of(text, _blocks(Placed.of(text)))


def _blocks(text: Placed) -> list[Block]:
    if wrapped := _WRAPPED.fullmatch(text.text):  # as a chat model hands over a whole document
        text = text[slice(*wrapped.span(1))]
    return list(record_blocks(text)) if is_record(text.text) else markup_blocks(text)
